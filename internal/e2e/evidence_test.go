package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	_ "image/jpeg"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

// on returns the fleet for a subtest.
func (f *fleet) on(t *testing.T) *fleet {
	own, m := *f, *f.machine
	m.t, own.machine = t, &m
	return &own
}

func (f *fleet) submitSpec(spec task.Spec) string {
	f.t.Helper()
	return must(f.api.Submit(f.t.Context(), spec, ""))(f.t).ID
}

// evidence downloads a task's artifacts, by kind and by name. The last screen is the "screenshot".
func (f *fleet) evidence(id string) (listed []task.Artifact, content map[string]string) {
	f.t.Helper()
	folder, content := f.t.TempDir(), map[string]string{}
	listed = decode[[]task.Artifact](f.ctl("artifacts", "--json", "-o", folder, id).wantExit(0))
	for _, artifact := range listed {
		data := string(must(os.ReadFile(filepath.Join(folder, artifact.Name)))(f.t))
		if content[artifact.Name] = data; int64(len(data)) != artifact.Bytes {
			f.t.Errorf("%s has %d bytes, and is listed with %d", artifact.Name, len(data), artifact.Bytes)
		}
		if artifact.Step == 0 {
			content[artifact.Kind] = data
		}
	}
	return listed, content
}

func wantKinds(t *testing.T, listed []task.Artifact, want ...string) {
	t.Helper()
	var kinds []string
	for _, artifact := range listed {
		if artifact.Step == 0 {
			kinds = append(kinds, artifact.Kind)
		}
	}
	if slices.Sort(kinds); !slices.Equal(kinds, want) {
		t.Errorf("the artifacts are %+v, want the kinds %v", listed, want)
	}
}

func shopOf(phone *sim.Phone) string {
	if phone.Platform() == "android" {
		return apps.ShopID
	}
	return apps.HarmonyShopID
}

// awaitStep returns once a flow has visited a node.
func (f *fleet) awaitStep(id string) {
	f.t.Helper()
	eventually(f.t, "a step", func() bool {
		return slices.ContainsFunc(must(f.api.Events(f.t.Context(), id, 0))(f.t), func(e task.Event) bool { return e.Type == task.NodeVisited })
	})
}

func TestEvidenceIsKeptHoweverATaskEnds(t *testing.T) {
	t.Parallel()
	all, phones := startBoth(t, newMachine(t))
	all.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	for _, phone := range phones {
		t.Run(phone.Platform(), func(t *testing.T) {
			t.Parallel()
			f := all.on(t)
			picturesOfAGoal(t, f, phone)
			evidenceOfTasksCutShort(t, f, phone)
			evidenceHoldsNoSecret(t, f, phone)
		})
	}
}

func picturesOfAGoal(t *testing.T, f *fleet, phone *sim.Phone) {
	ended := f.finish(0, "--device", phone.Serial(), "--screenshots", "steps", "--video", batteryGoal)
	listed, content := f.evidence(ended.ID)
	if phone.Platform() == "android" {
		wantKinds(t, listed, "screenshot", "tree", "video")
		wantContains(t, content["video"], "ftyp", "moov")
	} else { // the simulated phone has no recorder
		wantKinds(t, listed, "screenshot", "tree")
		wantContains(t, strings.Join(ended.Warnings, "\n"), "video")
	}
	var tree adapters.Screen
	if err := json.Unmarshal([]byte(content["tree"]), &tree); err != nil || tree.Package != phone.State().Package {
		t.Errorf("the tree is of %q (%v), and the phone shows %s", tree.Package, err, phone.State().Package)
	}
	record := slices.DeleteFunc(phone.Record(), func(in sim.Input) bool { return in.Kind != "tap" })
	tap, step := record[len(record)-1], listed[ended.Steps-1]
	picture, format, err := image.DecodeConfig(strings.NewReader(content[step.Name]))
	if err != nil || format != "jpeg" || step.Step != ended.Steps || step.Target == nil || picture.Width >= tree.Bounds.Right {
		t.Fatalf("the last step is %+v, a %s of %+v: %v", step, format, picture, err)
	}
	finger := image.Pt(tap.X, tap.Y).Mul(picture.Width).Div(phone.Handset().Spec().Width)
	if !finger.In(image.Rect(step.Target[0], step.Target[1], step.Target[2], step.Target[3])) {
		t.Errorf("the phone was touched at %v of the picture, outside the target %v", finger, *step.Target)
	}
	if !slices.ContainsFunc(must(f.api.Events(t.Context(), ended.ID, 0))(t), func(e task.Event) bool {
		return len(e.Considered) > 0 && e.Considered[0].Chosen && e.Considered[0].Move == e.Message
	}) {
		t.Error("no event holds the moves that were weighed")
	}

	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, f.at.URL+"/v1/tasks/"+ended.ID+"/artifacts/tree.json", nil))(t)
	request.Header.Set("Authorization", "Bearer "+f.token())
	response := must(http.DefaultClient.Do(request))(t) //nolint:bodyclose // It is closed below; must hides that from the linter.
	defer func() { _ = response.Body.Close() }()
	if header := response.Header; header.Get("Content-Type") != "application/json" || header.Get("X-Content-Type-Options") != "nosniff" ||
		!bytes.Equal(must(io.ReadAll(response.Body))(t), []byte(content["tree"])) {
		t.Errorf("the tree is served with %v", header)
	}
	for _, name := range []string{"log.txt", "*", ">", "../tree.json"} {
		if _, err := f.api.Artifact(t.Context(), ended.ID, name); err == nil || !strings.Contains(err.Error(), "has no artifact") {
			t.Errorf("fetching %q: %v", name, err)
		}
	}
}

func evidenceOfTasksCutShort(t *testing.T, f *fleet, phone *sim.Phone) {
	waits := f.chain("waits-"+phone.Serial(), tapNode("id:username"), `ACTION_CLICK {"target": "No such button", "timeout_ms": 60000}`)
	phone.Handset().WriteLog("I", "Shop", "said before the task")
	time.Sleep(2 * time.Millisecond)
	id := f.submit("--device", phone.Serial(), "--app", shopOf(phone), "--timeout", "6s", waits)
	f.awaitStep(id)
	phone.Handset().WriteLog("I", "Shop", "said during the task")
	if err := phone.Handset().Crash(shopOf(phone), handset.Exception, "the basket is null"); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, f.end(id, 1), task.AppCrashed, "the basket is null")
	listed, content := f.evidence(id)
	wantKinds(t, listed, "crash", "log", "screenshot", "tree")
	wantContains(t, content["crash"], "the basket is null")
	if wantContains(t, content["log"], "said during the task"); strings.Contains(content["log"], "said before the task") {
		t.Errorf("the log holds an earlier line:\n%s", content["log"])
	}

	id = f.submit("--device", phone.Serial(), "--app", shopOf(phone), "--video", waits)
	f.awaitStep(id)
	f.ctl("cancel", id).wantExit(0)
	cancelled := f.end(id, 6)
	// A busy machine may miss the moment that a cancelled task is given, and must then say so.
	if _, content = f.evidence(id); content["tree"] == "" && len(cancelled.Warnings) == 0 {
		t.Errorf("the cancelled task kept no tree, and does not say so: %+v", cancelled)
	}
	t.Logf("cancelled: %d artifacts by name and kind, %q", len(content), cancelled.Warnings)
}

func evidenceHoldsNoSecret(t *testing.T, f *fleet, phone *sim.Phone) {
	name := "secret-" + phone.Serial()
	f.chain(name, tapNode("id:username"), `ACTION_INPUT_TEXT {"text": "${password}"}`, tapNode("id:sign_in"))
	file := f.write(name+".yaml", shopApp+"flow: "+name+".json\ninputs: {password: {secret: SHOP_PASSWORD}}")
	id, release := holdTap(t, phone, "Sign in", func() string {
		return f.submit("--device", phone.Serial(), "--screenshots", "steps", "--video", "--allow", "credentials", file)
	})
	phone.Handset().WriteLog("D", "Shop", "signing in with "+apps.ShopPassword)
	if err := phone.Handset().Crash(shopOf(phone), handset.Exception, "no account has "+apps.ShopPassword); err != nil {
		t.Fatal(err)
	}
	release()
	ended := f.end(id, 1)
	wantContains(t, strings.Join(ended.Warnings, "\n"), "video is off")
	listed, content := f.evidence(id)
	wantKinds(t, listed, "crash", "log", "screenshot", "tree")
	wantContains(t, content["log"], "signing in with "+task.SecretMask("password"))
	wantContains(t, content["crash"], "no account has "+task.SecretMask("password"))
	for name, data := range content {
		if strings.Contains(data, apps.ShopPassword) {
			t.Errorf("the secret is in %s", name)
		}
	}
	steps := slices.DeleteFunc(listed, func(a task.Artifact) bool { return a.Step == 0 })
	if len(steps) != 3 || steps[0].Target == nil {
		t.Fatalf("the flow's pictures are %+v; %q", steps, ended.Warnings)
	}
	field := steps[0].Target
	for i, blank := range map[int]bool{0: false, 2: true} { // before the secret was typed, and after
		picture, _, err := image.Decode(strings.NewReader(content[steps[i].Name]))
		if err != nil {
			t.Fatal(err)
		}
		if red, _, _, _ := picture.At(field[2]-10, (field[1]+field[3])/2).RGBA(); red < 0x1000 != blank {
			t.Errorf("the field in %s has the red %#x, want blank %t", steps[i].Name, red, blank)
		}
	}

	next := f.finish(0, "--device", phone.Serial(), "--video", batteryGoal)
	wantContains(t, strings.Join(next.Warnings, "\n"), "earlier task's secret")
}
