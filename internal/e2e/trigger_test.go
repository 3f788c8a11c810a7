package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func (f *fleet) enable(name, source string, saveFlags ...string) {
	f.t.Helper()
	f.ctl(append([]string{"flow", "save", name, f.write(name+".json", source)}, saveFlags...)...).wantExit(0)
	f.ctl("flow", "enable", name).wantExit(0)
}

// runsOf returns a stored flow's tasks, oldest first.
func (f *fleet) runsOf(name string) []task.Task {
	f.t.Helper()
	all := must(f.api.List(f.t.Context(), wire.Filter{Limit: wire.MaxListLimit}))(f.t)
	slices.Reverse(all)
	return slices.DeleteFunc(all, func(run task.Task) bool { return run.Spec.Flow.Name != name })
}

func (f *fleet) awaitRuns(name string, count int) (runs []task.Task) {
	f.t.Helper()
	eventually(f.t, fmt.Sprintf("%d runs of %s", count, name), func() bool {
		runs = f.runsOf(name)
		return len(runs) >= count
	})
	return runs
}

// provoke repeats an event until it starts a run, since what happened before watching began is no event.
func (f *fleet) provoke(name string, event func()) task.Task {
	f.t.Helper()
	before, last := len(f.runsOf(name)), time.Time{}
	eventually(f.t, "an event to start "+name, func() bool {
		if time.Since(last) > time.Second {
			last = time.Now()
			event()
		}
		return len(f.runsOf(name)) > before
	})
	return f.runsOf(name)[before]
}

func (f *fleet) schedules() (found []*client.ScheduleDescription) {
	f.t.Helper()
	backends := f.backends()
	defer backends.Close()
	schedules := backends.Temporal.ScheduleClient()
	for listed := must(schedules.List(f.t.Context(), client.ScheduleListOptions{}))(f.t); listed.HasNext(); {
		if described, err := schedules.GetHandle(f.t.Context(), must(listed.Next())(f.t).ID).Describe(f.t.Context()); err == nil {
			found = append(found, described)
		}
	}
	return found
}

func TestTimersFireWithNoClientAndThroughACrash(t *testing.T) {
	t.Parallel()
	f, _ := startDev(t, 1)
	ann := f.holding(f.createToken("ann", access.Submitter))
	ann.enable("tick", setting(`{"type": "timer", "interval_ms": 2000}`, "${trigger_type} ${trigger_workflow_id}"))
	first := f.end(f.awaitRuns("tick", 1)[0].ID, 0)
	if wantOut(t, first, "timer tick"); first.SubmittedBy != "ann" {
		t.Errorf("the task was submitted by %q, want the token that enabled it", first.SubmittedBy)
	}
	f.fleetd.kill()
	f.restart()
	f.awaitRuns("tick", len(f.runsOf("tick"))+2)

	f.ctl("token", "revoke", "ann").wantExit(0)
	eventually(t, "a refusal of the revoked token", func() bool {
		return strings.Contains(must(f.api.Flow(t.Context(), "tick"))(t).Latest[0].Outcome, "revoked")
	})
	f.ctl("flow", "disable", "tick").wantExit(0)

	f.ctl("flow", "save", "morning", f.write("morning.json", setting(`{"type": "timer", "at": "7：30", "days": "周日"}`, "x"))).wantExit(0)
	if own := decode[wire.StoredFlow](f.ctl("flow", "enable", "--json", "morning").wantExit(0)); own.TimeZone != "GMT" {
		t.Errorf("the time zone is %q, want the simulated phone's", own.TimeZone)
	}
	f.ctl("flow", "disable", "morning").wantExit(0)
	f.ctl("flow", "enable", "morning", "--time-zone", "Mars/Base").wantRefusal(2, "not a time zone")
	f.ctl("flow", "enable", "morning", "--time-zone", "Asia/Shanghai").wantExit(0)
	var left []*client.ScheduleDescription
	eventually(t, "one schedule to be left", func() bool { left = f.schedules(); return len(left) == 1 })
	if next := left[0].Info.NextActionTimes[0].UTC().Format("Mon 15:04"); next != "Sat 23:30" {
		t.Errorf("Sunday 7:30 in Shanghai is due on %s UTC", next)
	}
	f.ctl("flow", "delete", "morning").wantExit(0)
	if left = f.schedules(); len(left) > 0 {
		t.Errorf("a schedule outlived its flow: %+v", left[0])
	}

	f.enable("now", setting(`{"type": "timer", "interval_ms": 86400000, "fire_immediately": true}`, "x"))
	f.awaitRuns("now", 1)
	f.ctl("flow", "save", "clip", f.write("clip.json", setting(`{"type": "clipboard"}`, "x"))).wantExit(0)
	f.ctl("flow", "enable", "clip").wantRefusal(2, "clipboard trigger is not supported")
}

func TestAnSMSOrAKeyStartsATaskOnThatPhone(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 2)
	second := phones[1].Handset()
	f.stdin = strings.NewReader("hunter2-secret")
	f.ctl("secret", "set", "PIN").wantExit(0)
	f.stdin = nil
	f.enable("sms", setting(`{"type": "sms"}`, "${trigger_sender}: ${trigger_body}"), "--secret", "pin=PIN")
	f.enable("key", setting(`{"type": "key", "keycode": 24}`, "${trigger_keycode}"), "--device", phones[1].Serial())

	ended := f.end(f.provoke("sms", func() { second.DeliverSMS(handset.SMS{Sender: "Bank", Body: "码 ${pin} ‹secret:pin›"}) }).ID, 0)
	if wantOut(t, ended, "Bank: 码 ${pin} ‹masked:pin›"); ended.Device != phones[1].Serial() {
		t.Errorf("the task ran on %s, and the message came to %s", ended.Device, phones[1].Serial())
	}
	// The phone's worker now knows the secret.
	var told string
	for !strings.Contains(told, "PIN") {
		told = f.provoke("sms", func() { second.DeliverSMS(handset.SMS{Sender: "Bank", Body: "PIN hunter2-secret"}) }).Spec.Inputs["trigger_body"].Value
	}
	if strings.Contains(told, "hunter2") {
		t.Errorf("a secret reached a task's inputs: %s", told)
	}

	wantOut(t, f.end(f.provoke("key", func() { second.PressButton("VOLUME_DOWN"); second.PressButton("VOLUME_UP") }).ID, 0), "24")
	if phones[0].Handset().ButtonWatchers() > 0 {
		t.Error("a phone that the flow does not select is watched for keys")
	}
}

func TestOverlapRulesHoldThroughACrash(t *testing.T) {
	t.Parallel()
	rack := startRack(t, sim.Options{Android: 1})
	f := newMachine(t).startFleet("serve")
	f.startHost("rack", rack)
	rules := map[string]string{
		"ignore": `"on_busy": "ignore"`, "queue": `"on_busy": "queue"`, "abort": `"on_busy": "abort_existing"`,
		"repeat": `"repeat": true, "max_concurrent": 2`, "disabled": `"on_busy": "queue"`,
	}
	for name, rule := range rules {
		f.enable(name, setting(`{"type": "notification", "package": "com.chat", `+rule+`}`, "${trigger_text}"))
	}
	f.enable("probe", setting(`{"type": "notification", "package": "com.probe", "on_busy": "abort_existing"}`, "x"))
	post := func(from, text string) {
		rack.Phones()[0].Handset().PostNotification(handset.Notification{Package: from, Tag: text, Title: "Title", Text: text, At: time.Now()})
	}
	// A host reports in order, so once a later event has been taken, so has this one.
	notify := func(text string) {
		post("com.chat", text)
		for seen := ""; seen != text; {
			seen = f.provoke("probe", func() { post("com.probe", text) }).Spec.Inputs["trigger_text"].Value
		}
	}
	f.provoke("probe", func() { post("com.probe", "begin") })

	// While this holds the phone, every run stays unfinished.
	blocker := f.submit("--priority", "9", f.write("block.json", `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_DELAY", "params": {"millis": 60000}, "next": "a"}}}`))
	eventually(t, "the phone to be taken", func() bool { return f.task(blocker).Status == task.Running })
	notify("1")
	notify("2")
	f.awaitRuns("abort", 2)
	f.fleetd.kill()
	f.restart()
	notify("3")
	f.awaitRuns("abort", 3)
	f.ctl("flow", "disable", "disabled").wantExit(0)
	f.ctl("cancel", blocker).wantExit(0)

	for name, want := range map[string]string{
		"ignore": "1 succeeded,", "queue": "1 succeeded,3 succeeded,", "abort": "1 cancelled,2 cancelled,3 succeeded,",
		"repeat": "1 succeeded,2 succeeded,", "disabled": "1 cancelled,",
	} {
		got := ""
		eventually(t, "the runs of "+name+" to end", func() bool {
			idle := len(must(f.api.Flow(t.Context(), name))(t).Running) == 0
			got = ""
			for _, run := range f.runsOf(name) {
				idle, got = idle && run.Status.Final(), got+fmt.Sprintf("%s %s,", run.Spec.Inputs["trigger_text"].Value, run.Status)
			}
			return idle
		})
		if got != want {
			t.Errorf("%s ran %q, want %q", name, got, want)
		}
	}
}
