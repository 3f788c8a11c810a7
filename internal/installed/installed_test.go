package installed

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A script is a phone that knows only some command lines.
type script struct {
	adapters.Device
	answers map[string]string
}

func (s script) Shell(_ context.Context, line string, _ time.Duration) (adapters.ShellResult, error) {
	if answer, known := s.answers[line]; known {
		return adapters.ShellResult{Stdout: strings.ReplaceAll(answer, "\n", "\r\n")}, nil
	}
	return adapters.ShellResult{Stderr: "/system/bin/sh: inaccessible or not found\n", ExitCode: 127}, nil
}

func android(answers map[string]string) Phone {
	return Phone{script{answers: answers}, adapters.Android}
}

func TestOnlyRuntimePermissionsAreListed(t *testing.T) {
	app, _ := android(map[string]string{"dumpsys package a.b": `Packages:
  Package [a.b] (1):
    versionCode=3 minSdk=21
    lastUpdateTime=2024-05-01 10:00:00
    requested permissions:
      android.permission.INTERNET
      android.permission.READ_SMS: restricted=true
      android.permission.CAMERA
    install permissions:
      android.permission.INTERNET: granted=true
    User 0: installed=true
      runtime permissions:
        android.permission.CAMERA: granted=true, flags=[ USER_SET ]
    User 10: installed=false
      runtime permissions:
        android.permission.CAMERA: granted=false
`}).App(t.Context(), "a.b")
	want := map[string]bool{"android.permission.CAMERA": true, "android.permission.READ_SMS": false}
	if !app.Present || !strings.Contains(app.Stamp, "10:00:00") || !maps.Equal(app.Permissions, want) {
		t.Errorf("got %+v", app)
	}
}

func TestTheUserInFrontIsRead(t *testing.T) {
	const report = `Packages:
  Package [a.b] (1):
    User 0: installed=true
      runtime permissions:
        android.permission.CAMERA: granted=true
    User 10: installed=true
      runtime permissions:
        android.permission.CAMERA: granted=false
    User 11: installed=false
`
	for user, want := range map[string]struct{ present, held bool }{"0": {true, true}, "10": {true, false}, "11": {}} {
		app, err := android(map[string]string{"dumpsys package a.b": report, "am get-current-user": user + "\n"}).App(t.Context(), "a.b")
		if app.Present != want.present || app.Permissions["android.permission.CAMERA"] != want.held || err != nil {
			t.Errorf("user %s: got %+v, %v", user, app, err)
		}
	}
}

func TestSilenceIsNotAbsence(t *testing.T) {
	for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
		phone := Phone{script{}, platform}
		if app, err := phone.App(t.Context(), "a.b"); app.Present || app.Absent || err != nil {
			t.Errorf("%s: got %+v, %v", platform, app, err)
		}
		change, err := phone.Compare(t.Context(), task.Settings{Animations: new(false), Permissions: task.GrantPermissions}, "a.b")
		if !change.To.Empty() || len(change.Problems) != 2 || err != nil {
			t.Errorf("%s: got %+v, %v", platform, change, err)
		}
	}
}

func TestChecksumsComeWholeOrNotAtAll(t *testing.T) {
	a, b := strings.Repeat("a", 64), strings.Repeat("b", 64)
	for report, want := range map[string][]string{
		b + "  /x/base.apk\n" + a + "  /x/split.apk\n":                    {a, b},
		b + "  /x/base.apk\nsha256sum: /x/split.apk: Permission denied\n": nil,
	} {
		phone := android(map[string]string{"pm path a.b": "package:/x/base.apk\npackage:/x/split.apk\n", "sha256sum /x/base.apk /x/split.apk": report})
		if got, _ := phone.Checksums(t.Context(), "a.b"); !slices.Equal(got, want) {
			t.Errorf("got %q from %q", got, report)
		}
	}
}

func TestRealBundleReport(t *testing.T) {
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS does not name the folder of real phones' output")
	}
	report, err := os.ReadFile(filepath.Join(corpus, "harmonyos/bm/dump-n-app-two-modules.txt"))
	if app := parseBundle(string(report)); err != nil || app.Stamp != "1 1784268748181" || !app.Permissions["ohos.permission.INTERNET"] {
		t.Errorf("got %+v, %v", app, err)
	}
}
