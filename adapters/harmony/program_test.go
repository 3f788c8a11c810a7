package harmony

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
)

// TestWithTheHDCProgram builds the stand-in once for all that needs it.
func TestWithTheHDCProgram(t *testing.T) {
	t.Parallel()
	program := hdctest.CLI(t)
	for name, test := range map[string]func(*testing.T, *rig){
		"apps are installed":                appsAreInstalled,
		"a failed install is not finished":  failedInstallIsNotFinished,
		"files go both ways":                filesGoBothWays,
		"a damaged picture is copied again": damagedPictureIsCopiedAgain,
		"a dead server is started":          func(t *testing.T, r *rig) { deadServerIsStarted(t, r, program) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, Options{HDCPath: program}))
		})
	}
}

func hostFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func installing(t *testing.T, id, label string, names ...string) adapters.Action {
	t.Helper()
	action := adapters.Action{Kind: adapters.Install}
	for _, name := range names {
		action.Files = append(action.Files, hostFile(t, name, sim.Package(id, label)))
	}
	return action
}

func appsAreInstalled(t *testing.T, r *rig) {
	lists := func(want adapters.App) bool {
		listed, err := r.Apps(t.Context())
		return err == nil && slices.ContainsFunc(listed, func(app adapters.App) bool { return app.ID == want.ID && app.Label == want.Label })
	}
	for label, names := range map[string][]string{"One": {"my $app.hap"}, "Bare": {"build-17"}, "Parts": {"entry.hap", "feature.hap"}} {
		if do(t, r, installing(t, testApp, label, names...), on(adapters.Launch, testApp)); r.phone.State().Package != testApp || !lists(adapters.App{ID: testApp, Label: label}) {
			t.Errorf("after installing %q, %s is in front or the label is old", names, r.phone.State().Package)
		}
	}
	service := adapters.App{ID: "com.example.service"}
	do(t, r, installing(t, service.ID, "", "service.hap"))
	wantError(t, r.try(on(adapters.Launch, service.ID)), adapters.ErrUnsupported, adapters.ErrNotPerformed)
	if lists(service) || r.scratchFiles() != "" {
		t.Errorf("the service is still listed, or %q was left behind", r.scratchFiles())
	}
}

func failedInstallIsNotFinished(t *testing.T, r *rig) {
	for fault, mentions := range map[string][]string{"install-unsigned": {"9568320", "sign the app"}, "install-older-sdk": {"9568297", "API level"}} {
		for _, name := range []string{"install bundle successfully.hap", "bare"} {
			r.stage(fault, 1)
			err := r.try(installing(t, testApp, "App", name))
			wantError(t, err, adapters.ErrUnsupported, adapters.ErrNotPerformed)
			wantMention(t, err, mentions[0])
			wantMention(t, err, mentions[1])
		}
	}
	wantError(t, r.try(adapters.Action{Kind: adapters.Install, Files: []string{hostFile(t, "a.hap", []byte("corrupt"))}}), adapters.ErrUnsupported, adapters.ErrNotPerformed)
	wantError(t, r.try(adapters.Action{Kind: adapters.Install, Files: []string{filepath.Join(t.TempDir(), "none.hap")}}), os.ErrNotExist, adapters.ErrNotPerformed)
	if slices.Contains(r.phone.State().Installed, testApp) {
		t.Error("a refused install was tried again")
	}
}

func filesGoBothWays(t *testing.T, r *rig) {
	const path = "/data/local/tmp/it's $(a) 文件"
	content := []byte("[Fail]\x00\r\n\xff\n")
	push := adapters.Action{Kind: adapters.PushFile, Files: []string{hostFile(t, "-a b", content)}, Text: path}
	r.stage("transfer-stops", 1)
	wantError(t, r.try(push))
	do(t, r, push)
	var pulled bytes.Buffer
	if err := r.ReadFile(t.Context(), path, &pulled); err != nil || !bytes.Equal(pulled.Bytes(), content) {
		t.Errorf("ReadFile = %q, %v, want %q", &pulled, err, content)
	}
	remove := adapters.Action{Kind: adapters.Remove, Text: path}
	do(t, r, remove, remove)
	wantError(t, r.ReadFile(t.Context(), path, &pulled))
	wantMention(t, r.try(adapters.Action{Kind: adapters.Remove, Text: "/data/local/tmp"}), "still there")
}

func damagedPictureIsCopiedAgain(t *testing.T, r *rig) {
	r.stage("newlines-mangled", 0)
	if _, err := r.Screenshot(t.Context()); err != nil || r.scratchFiles() != "" {
		t.Errorf("Screenshot = %v, and left %q", err, r.scratchFiles())
	}
}

func deadServerIsStarted(t *testing.T, r *rig, program string) {
	install := installing(t, testApp, "App", "a.hap")
	r.stage("server-down", 0)
	wantError(t, r.try(install), adapters.ErrUnreachable, adapters.ErrNotPerformed)
	if !r.phone.Handset().Staged("server-down") {
		t.Error("an install started a server")
	}
	watch(t, r.rack, Options{HDCPath: program, StartServer: true}).described(r.phone.Serial())
}
