package e2e

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

const releasesDir = "testdata/releases"

// A release is what a version of Phonefleet showed of the data that it left in its fixture.
type release struct {
	// Shown holds the JSON that fleetctl printed, by its arguments.
	Shown map[string]string `json:"shown"`
	// Open tasks had not ended. Evidenced has artifacts.
	Open      []string `json:"open"`
	Evidenced string   `json:"evidenced"`
	Token     string   `json:"token"`
}

// Users have data like that of these fixtures, so a released one is never edited or removed.
func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	t.Parallel()
	fixtures := must(filepath.Glob(filepath.Join(releasesDir, "*.zip")))(t)
	if len(fixtures) == 0 {
		t.Fatal("no release has a fixture")
	}
	for _, fixture := range fixtures {
		for _, from := range []string{"directory", "backup"} {
			t.Run(filepath.Base(fixture)+"/"+from, func(t *testing.T) {
				t.Parallel()
				openRelease(t, fixture, from == "backup")
			})
		}
	}
}

func openRelease(t *testing.T, fixture string, restored bool) {
	m := newMachine(t, "FLEET_RETENTION=0")
	archive, files := must(zip.OpenReader(fixture))(t), filepath.Join(m.home, "release")
	defer func() { _ = archive.Close() }()
	var then release
	if err := os.CopyFS(files, archive); err != nil {
		t.Fatal(err)
	} else if err := json.Unmarshal([]byte(textOfFile(t, files, "release.json")), &then); err != nil {
		t.Fatal(err)
	}
	if restored {
		m.run("fleetd", "restore", filepath.Join(files, "backup.gz")).wantExit(0)
	} else if err := os.Rename(filepath.Join(files, "server"), m.dataDir); err != nil {
		t.Fatal(err)
	}
	f := m.startFleet("serve")
	for args, shown := range then.Shown {
		now := f.ctl(append(strings.Fields(args), "--json")...).wantExit(0).stdout.String()
		if lost := lostFrom(jsonLines(t, shown), jsonLines(t, now)); lost != "" {
			t.Errorf("fleetctl %s: %s", args, lost)
		}
	}
	if listed, _ := f.evidence(then.Evidenced); len(listed) == 0 {
		t.Error("the artifacts are gone")
	}

	rack := startRack(t, sim.Options{Android: 2})
	newMachine(t).start("fleethost", "--data-dir", filepath.Join(files, "host"), "--server", f.at.URL, "--adb-server", rack.ADBServer()).awaitReady()
	for _, id := range then.Open {
		// Its clocks may have run out by now. Either way only its own workflow, replayed, can end it without a warning of termination.
		f.ctl("cancel", id)
		f.ctl("watch", id)
		ended := f.task(id)
		if !ended.Status.Final() || ended.Failure != nil && ended.Failure.Category == task.AgentBug || strings.Contains(fmt.Sprint(ended.Warnings), "terminated") {
			t.Errorf("%s is %s: %v %q", id, ended.Status, ended.Failure, ended.Warnings)
		}
	}
	user, phone := f.holding(then.Token), rack.Phones()[0]
	wantReplayed(t, user.finish(0, "--device", phone.Serial(), "--replay", "only", batteryGoal))
	user.finish(0, "--device", phone.Serial(), "--secret", "password=SHOP_PASSWORD", f.write("stored.yaml", shopApp+"\nflow: sign-in\ninstall: [{build: shop}]"))
	if account := phone.State().Account; account != "qa" {
		t.Errorf("with the stored flow, build and secret, %q is signed in", account)
	}
}

func jsonLines(t *testing.T, text string) (values []any) {
	t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value any
		if err := decoder.Decode(&value); err == io.EOF {
			return values
		} else if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
}

// lostFrom says where now differs from then, other than by new fields and by those that follow the clock or a port.
func lostFrom(then, now any) string {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			if lost := lostFrom(value, fields[name]); lost != "" && name != "temporal_ui" && name != "next" {
				return "." + name + lost
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(then) {
			return fmt.Sprintf(" had %d items and has %d", len(then), len(items))
		}
		for i, item := range then {
			if lost := lostFrom(item, items[i]); lost != "" {
				return fmt.Sprintf("[%d]%s", i, lost)
			}
		}
	default:
		if then != now {
			return fmt.Sprintf(" was %v and is %v", then, now)
		}
	}
	return ""
}
