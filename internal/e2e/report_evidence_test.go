package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/report"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestReportShowsTheEvidenceThatTheServerKept(t *testing.T) {
	t.Parallel()
	f, _ := startDev(t, 1)
	goal := func(expected string) task.Spec {
		return task.Spec{
			Goal: "Sign in and add the blue mug to the basket", App: map[string]string{"android": apps.ShopID},
			Inputs: map[string]task.InputValue{"user": {Value: "qa@example.com"}, "password": {Value: apps.ShopPassword}},
			Expect: []task.Check{{Text: expected}}, Within: 1, NoQuestions: true, Allow: []task.Risk{task.Credentials}, Fixture: task.Fixture{Screenshots: task.EveryStep},
		}
	}
	none := 0
	spec := run.Spec{Name: "shop", BlameBudget: &none, Files: []string{"suite.yaml"}, Cases: []run.Case{{Name: "basket", Task: goal("<i>Basket (9)</i>")}}}
	ended, dir := f.endRun(f.startRun(spec), task.Failed), t.TempDir()
	if err := report.Write(t.Context(), f.api, ended, filepath.Join(dir, "junit.xml"), dir); err != nil {
		t.Fatal(err)
	}
	page, junit := string(must(os.ReadFile(filepath.Join(dir, "index.html")))(t)), string(must(os.ReadFile(filepath.Join(dir, "junit.xml")))(t))
	wantContains(t, page, "&lt;i&gt;Basket (9)", "Step 1", "The touched area", "Last screen", "Last UI tree", "fleetctl submit suite.yaml", ended.TemporalUI)
	wantContains(t, junit, `failures="1"`, ".png]]")
	if strings.Contains(page+junit, "Missing:") {
		t.Errorf("evidence is missing:\n%s\n%s", junit, page)
	}
}
