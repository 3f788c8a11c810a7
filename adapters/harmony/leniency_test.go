package harmony

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

func answering(t *testing.T, timeout time.Duration, reply func(line string) string) *device {
	t.Helper()
	client := hdc.Client{Timeout: timeout, Address: serveHDC(t, reply)}
	return newDevice(client.Target("usb"), timeout, &turns{})
}

func TestALostAnswerDoesNotCostTheIdentity(t *testing.T) {
	t.Parallel()
	udid := strings.Repeat("0A", 32)
	for _, first := range []string{"", "error: failed to get udid\n", "[Fail]busy\r\n"} {
		var asked atomic.Bool
		phone := scriptedPhone{replies: showing(page(testApp))}
		phone.replies["bm get"] = "udid of current device is :\n" + udid + "\n"
		info, err := answering(t, patience, func(line string) string {
			if strings.HasPrefix(line, "bm get") && !asked.Swap(true) {
				return first
			}
			return phone.reply(line)
		}).Describe(t.Context())
		if err != nil || info.HardwareID != udid {
			t.Errorf("after %q, Describe = %+v, %v", first, info, err)
		}
	}
}

func TestAHangingProbeMattersOnlyIfEverythingHangs(t *testing.T) {
	t.Parallel()
	for _, hanging := range []string{"atm", "param", ""} {
		t.Run(hanging, func(t *testing.T) {
			t.Parallel()
			phone := scriptedPhone{replies: showing(page(testApp))}
			_, err := answering(t, time.Second, func(line string) string {
				if strings.HasPrefix(line, hanging) {
					<-t.Context().Done()
				}
				return phone.reply(line)
			}).Describe(t.Context())
			if hanging == "" {
				wantError(t, err, adapters.ErrUnreachable)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestSuccessTextOutweighsNoise(t *testing.T) {
	t.Parallel()
	const noise = "[W] window visibility listener missing\n[W] com.vendor.x is not installed\naa: not found\n"
	phone := scripted(t, map[string]string{"aa start": noise + "start ability successfully.\n", "aa force-stop": noise + "force stop process successfully.\n"})
	do(t, phone, adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: testApp, Entry: "E"}}, adapters.Action{Kind: adapters.StopApp, App: adapters.App{ID: testApp}})
}

func TestTypingPassesOnlyIfTheTextIsSeenToArrive(t *testing.T) {
	t.Parallel()
	input := func(attributes string) string { return node("TextInput", line1, attributes) }
	box := func(attributes string) string { return node("TextInput", "[900,100][990,200]", attributes) }
	focused, failing := input("focused=true"), ""
	for name, tc := range map[string]struct {
		action                 adapters.Action
		before, after, problem string
		kinds                  []error
	}{
		"signs lost":        {action: typing("-1.50 €😀"), before: focused, after: input("focused=true|text=150"), problem: "does not show"},
		"no focus":          {action: typing("hi"), before: input("focused=false"), problem: "no field has the focus", kinds: []error{adapters.ErrNotPerformed}},
		"focus lost":        {action: typing("hi"), before: focused, after: input("focused=false"), problem: "does not show"},
		"focus not told":    {action: typing("hi"), before: input(""), after: input(""), problem: "does not show"},
		"unreadable":        {action: typing("hi"), before: focused, after: failing, problem: "could not be read back"},
		"unreadable, clear": {action: adapters.Action{Kind: adapters.ClearText}, before: focused, after: failing, problem: "could not be read back"},
		"first dump fails":  {action: typing("hi"), before: failing, after: input("focused=true|text=hi")},
		"boxes of a code":   {action: typing("12"), before: focused + "," + box(""), after: input("text=1") + "," + box("focused=true|text=2")},
		"next page":         {action: typing("12"), before: focused, after: node("Text", line1, "text=Welcome")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var sent atomic.Bool
			phone := scriptedPhone{replies: showing("")}
			err := answering(t, patience, func(line string) string {
				shown := tc.before
				if strings.HasPrefix(line, "uitest uiInput") || sent.Load() {
					sent.Store(true)
					shown = tc.after
				}
				if strings.HasPrefix(line, "cat") && shown != failing {
					return page(testApp, shown)
				}
				return phone.reply(line)
			}).Perform(t.Context(), tc.action)
			if tc.problem != "" {
				wantError(t, err, tc.kinds...)
				wantMention(t, err, tc.problem)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestOnlyALinkOnACableHasAUSBPort(t *testing.T) {
	t.Parallel()
	var phones roster
	links := phones.update([]hdc.Entry{{Key: "FMR01", Transport: "USB", State: hdc.Connected}, {Key: "wifi", Transport: "TCP", State: hdc.Connected}}, (&driver{}).attach)
	wantLines(t, []string{links[0].USB, links[1].USB}, "usb", "")
}
