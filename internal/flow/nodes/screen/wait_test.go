package screen_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestWaitVerifiesOrMisses(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.open(apps.NotesID)
		for params, satisfied := range map[string]bool{
			`"selector": "no NOTES"`: true, `"selector": "new_note", "mode": "id"`: true, `"selector": "button", "mode": "class"`: true,
			`"selector": "Save", "wait_for": "disappear"`: true, `"selector": "Notes", "wait_for": "disappear"`: false,
			`"selector": "new_note"`: false, `"selector": "", "wait_for": "disappear"`: false,
		} {
			run := b.Nodes(`ACTION_WAIT_FOR_ELEMENT {"timeout": 0, "output_var": "ok", ` + params + "}").Want(fmt.Sprintf(`{"ok": %t, "element_found": null}`, satisfied))
			if verdict := run.Verdict(true); verdict.Verified != satisfied || (verdict.Status == task.Succeeded) != satisfied {
				t.Errorf("%s gave %+v", params, verdict)
			}
		}
	})
}

func TestWaitSeesASpinnerGo(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.show(`class="android.widget.ProgressBar" bounds="[0,0][100,100]"`)
	b.Nodes(`ACTION_WAIT_FOR_ELEMENT {"selector": "progressbar", "mode": "class"}`).Want(`{"element_found": true}`)
	time.AfterFunc(200*time.Millisecond, func() { b.show(`text="Done" bounds="[0,0][100,100]"`) })
	b.Nodes(`ACTION_WAIT_FOR_ELEMENT {"selector": "progressbar", "mode": "class", "wait_for": "disappear"}`,
		`ACTION_READ_SCREEN {"output_var": "text"}`).Want(`{"element_found": true, "text": "Done", "screen_data": false}`)
}

func TestFailedDumpIsNoAbsence(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.Phone.Unplug()
	if halt := b.Flow(flowtest.Chain(`ACTION_WAIT_FOR_ELEMENT {"selector": "x", "wait_for": "disappear"}`)).Halt; !errors.Is(halt, adapters.ErrUnreachable) {
		t.Errorf("the wait ended with %v", halt)
	}
}

func TestFindAndRead(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.show(`text="Go" content-desc="Go on" class="a.Button" resource-id="app:id/next" clickable="true" bounds="[10,20][30,40]"`,
		`text="End" content-desc="End" bounds="[0,1500][100,1600]"`)
	b.Nodes(`ACTION_FIND_ELEMENT {"selector": "app:id/next", "output_var": "e"}`).Want(`{"element_found": true, "element_bounds": "10,20,30,40", "element_text": "Go", "element_clickable": true,
		"e": {"found": true, "bounds": "10,20,30,40", "text": "Go", "clickable": true, "contentDescription": "Go on", "className": "a.Button", "packageName": "app"}}`)
	b.Nodes(`ACTION_FIND_ELEMENT {"selector": "end", "search_mode": "class"}`).Want(`{"element_text": "End"}`)
	b.Nodes(`ACTION_FIND_ELEMENT {"selector": "Go", "region": "bottom", "timeout_ms": 50, "output_var": "e"}`).
		Want(`{"element_found": false, "element_bounds": "", "element_text": "", "element_clickable": false, "e": {"found": false}, "element_error": null}`)
	if run := b.Nodes(`ACTION_FIND_ELEMENT {"selector": "Go", "region": "0,0,1"}`).Want(`{"element_found": false}`); run.Variables["element_error"].IsNull() {
		t.Error("a malformed region set no error")
	}
	b.Nodes(`ACTION_READ_SCREEN {"keyword": "go ON", "output_var": "text"}`).Want(`{"screen_data": true, "text": "Go\nGo on\nEnd"}`)
}

func TestAssertScreen(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		b.open(apps.NotesID)
		for params, failure := range map[string]string{
			`"id": "empty", "no_text": "Save", "package": "` + apps.NotesID + `"`: "",
			`"regex": "^New", "exact": "New note"`:                                "",
			`"text": "no note"`:                                                   `"New note", "No notes yet"`,
			`"text": "Notes", "no_text": "yet"`:                                   `but saw "No notes yet"`,
			`"package": "other"`:                                                  "but saw " + apps.NotesID,
			`"text": "New note", "checked": false`:                                "has no switch",
			`"text": "Notes", "checked": "maybe"`:                                 "true or false",
			`"no_text": "${unset}"`:                                               "not set",
			`"text": "", "id": "empty"`:                                           "is empty",
			`"regex": "("`:                                                        "cannot be checked",
			`"label": "x"`:                                                        "no condition",
		} {
			verdict := b.Nodes(`ACTION_ASSERT_SCREEN {"timeout_ms": 0, ` + params + "}").Verdict(true)
			if verdict.Verified != (failure == "") || failure != "" && !strings.Contains(verdict.Failure.Message, failure) {
				t.Errorf("%s gave %+v, %v", params, verdict, verdict.Failure)
			}
		}
	})
}

func TestAssertScreenIsNotFooledWhileLoading(t *testing.T) {
	b := newBench(t, adapters.Android)
	b.show(`text="Basket" bounds="[0,200][100,300]"`, `class="android.widget.ProgressBar" bounds="[0,0][100,100]"`)
	time.AfterFunc(300*time.Millisecond, func() { b.show(`text="Out of stock" bounds="[0,0][100,100]"`) })
	verdict := b.Nodes(`ACTION_ASSERT_SCREEN {"no_text": "Out of stock", "timeout_ms": 2000}`).Verdict(false)
	if verdict.Failure == nil || verdict.Failure.Reason != "EXPECTATION_UNMET" || len(verdict.Evidence) != 1 {
		t.Errorf("the verdict is %+v", verdict)
	}
}
