package android

import (
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func TestTheServerMakesWayForAnInstrumentation(t *testing.T) {
	options := withAppium(t)
	options.Backends = map[string]string{"*": appiumBackend}
	b := newBench(t, options, nil)
	b.describe()
	if err := b.phone.Handset().Install(t.Context(), handset.Package{ID: notesApp + ".test", Tests: []handset.Test{{Class: "Notes", Method: "opens"}}}); err != nil {
		t.Fatal(err)
	}
	result, err := b.device.(adapters.Shell).Shell(t.Context(), "am instrument -r -w "+notesApp+".test/androidx.test.runner.AndroidJUnitRunner", 0)
	if err != nil || !strings.Contains(result.Stdout, "OK (1 ") || b.count(handset.KindTest) != 1 {
		t.Errorf("the tests printed %+v, %v", result, err)
	}
	b.observe()
	b.wantBackend(appiumBackend, "")
}
