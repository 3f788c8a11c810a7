package harmony_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/harmony"
)

func TestTypingAppendsAndSelectAllClears(t *testing.T) {
	p := newPhone(t)
	p.run(startNotes, started)
	p.tap("id", "new_note")
	const text = "-n 'a' \"b\" $(c) `d` %s <&>\n中文🙂"
	p.fill("note_body", text)
	p.run("uitest uiInput text x; uitest uiInput keyEvent 2047 2017; uitest uiInput keyEvent 2001")
	equal(t, "field", p.State().Fields["note_body"], text+"xA1")
	equal(t, "dumped text", p.locate("type", "TextArea").Attributes["text"], text+"xA1")
	p.run("uitest uiInput keyEvent 2072 2017; uitest uiInput keyEvent 2055")
	equal(t, "cleared field", p.State().Fields["note_body"], "")
	p.run("uitest uiInput keyEvent 2072 2038")
	equal(t, "clipboard", p.State().Fields["note_body"], text)

	p.Stage("text-not-entered", 1)
	p.fill("note_title", "lost")
	p.Stage("text-garbled", 1)
	p.fill("note_title", "a中")
	equal(t, "title", p.State().Fields["note_title"], "a?")
}

func TestBadInputIsRefusedAndDoesNothing(t *testing.T) {
	p := newPhone(t)
	p.Stage("old-tools", 0)
	for args, message := range map[string]string{
		"":                    "Missing parameter.",
		"tap 1 1":             "Invalid parameters.",
		"text a":              "Invalid parameters.",
		"click 1":             "The number of parameters is incorrect.",
		"inputText 1 1 a b":   "The number of parameters is incorrect.",
		"click 0 5":           "Please confirm that the coordinate values are correct.",
		"swipe 5 5 5 -5":      "Please confirm that the coordinate values are correct.",
		"swipe 5 5 5 900 199": "Invalid parameters.",
		"keyEvent 1 2 3 4":    "Too many parameters.",
		"keyEvent BACK":       "Invalid parameters.",
	} {
		p.want(1, "uitest uiInput "+args, message+"\n", "USAGE")
	}
	p.Stage("injection-fails", 1)
	p.run("uitest uiInput click 5 5", "Cannot connect")
	equal(t, "inputs", len(p.Record()), 0)
}

func TestTapsThatAreLostAnswerNoError(t *testing.T) {
	p := newPhone(t)
	at := p.centre("text", "Settings")
	p.run("uitest uiInput click 90000 90000", noError)
	p.Stage("screen-sleeps", 1)
	p.run("uitest uiInput click "+at, noError)
	equal(t, "app in front", p.State().Package, "com.ohos.sceneboard")
	p.run("hidumper -s PowerManagerService -a -s", "Current State: SLEEP", "\nState: AWAKE")
	p.run("hidumper -s RenderService -a screen", "powerstatus=POWER_STATUS_OFF", "render size: 1260x2720")
	p.want(1, "uitest dumpLayout -p "+dumpFile, "DumpLayout failed:Get window nodes failed")
	equal(t, "file after a failed dump", p.run("cat "+dumpFile), "")
	p.run("power-shell wakeup; uitest uiInput click "+at, "WakeupDevice is called\n")
	equal(t, "app in front", p.State().Package, "com.huawei.hmos.settings")
}

func TestStubbornListScrollsOnlyForAFlingInsideTheEdges(t *testing.T) {
	p := newPhone(t)
	p.signIn()
	p.Stage("list-ignores-swipe", 0)
	p.run("uitest uiInput swipe 600 2000 600 500 2000; uitest uiInput fling 600 2000 600 10 2000")
	p.locate("id", "scan")
	p.run("uitest uiInput fling 600 2000 600 50 2000", noError)
	if p.dump().find("id", "scan") != nil {
		t.Error("the fling did not scroll")
	}
}

func TestOverlappingUITestStallsUnlessTheFirstWasKilled(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			spec := harmony.Spec("a")
			spec.Latency.Dump = time.Second
			p := bootPhone(t, spec)
			first, kill := context.WithCancel(t.Context())
			defer kill()
			go func() { _, _, _ = p.try(first, "uitest dumpLayout") }()
			synctest.Wait()
			if killed {
				kill()
			}
			second, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			_, _, err := p.try(second, "uitest dumpLayout")
			equal(t, "second dump stalled", errors.Is(err, context.DeadlineExceeded), !killed)
			p.dump()
		})
	}
}

// The clock here is synctest's, so nothing is really waited for.
func TestTimePassesOnThePhone(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		spec := harmony.Spec("a")
		spec.Latency = handset.Latency{Command: time.Second, Input: time.Second, Boot: 40 * time.Second}
		p, began := bootPhone(t, spec), time.Now()
		p.run("uitest uiInput swipe 600 2100 600 100 1000", noError)
		equal(t, "time of a swipe", time.Since(began), 4*time.Second)
		clock := func() string { return p.locate("type", "TextClock").Children[0].Attributes["text"] }
		if before := clock(); clock() == before {
			t.Errorf("the clock stays at %s", before)
		}

		bootID, uptime := p.run("cat /proc/sys/kernel/random/boot_id"), p.system.Uptime()
		if out, _, err := p.try(t.Context(), "reboot; echo survived"); err == nil || out != "" {
			t.Errorf("reboot = %q, %v; want the line cut off", out, err)
		}
		equal(t, "away", uptime.Err() != nil && p.system.Uptime().Err() != nil, true)
		time.Sleep(spec.Latency.Boot)
		equal(t, "back", p.system.Uptime().Err(), nil)
		p.want(1, "uitest dumpLayout", "Get window nodes failed")
		p.run("hidumper -s RenderService -a screen", "render size: 0x0")
		time.Sleep(spec.Latency.Boot)
		p.dump()
		equal(t, "same boot id", p.run("cat /proc/sys/kernel/random/boot_id") == bootID, false)
	})
}
