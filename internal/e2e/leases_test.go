package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A person has a token of their own, for fleetctl and the API.
func (f *fleet) person(name string, role access.Role, flags ...string) *fleet {
	token := f.createToken(name, role, flags...)
	person := f.holding(token)
	person.api = client.New(config.Config{DataDir: f.dataDir, Token: token})
	return person
}

func (f *fleet) detachedLease(args ...string) wire.Lease {
	f.t.Helper()
	return decode[wire.Lease](f.ctl(append([]string{"lease", "--detach", "--json"}, args...)...).wantExit(0))
}

func (f *fleet) control(id string, command wire.Command, want wire.CommandOutcome) wire.CommandResult {
	f.t.Helper()
	result := must(f.api.Control(f.t.Context(), id, command))(f.t)
	if result.Outcome != want {
		f.t.Fatalf("%s %v: %+v, want %s", command.Type, command.Variables, result, want)
	}
	return result
}

func (f *fleet) wantNoControl(id string, command wire.Command, words ...string) {
	f.t.Helper()
	wantContains(f.t, fmt.Sprint(errorOf(f.api.Control(f.t.Context(), id, command))), words...)
}

func again(command wire.Command, after wire.CommandResult, approve bool) wire.Command {
	command.Key, command.Approve = after.Key, approve
	return command
}

func TestHandControlPassesTheGate(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	phone, bot, ann := phones[0], f.person("bot", access.Submitter), f.person("ann", access.Approver)
	show := func(total string) {
		if err := phone.SetScreen([]byte(`<?xml version="1.0"?><hierarchy><node package="com.example.till" bounds="[0,0][1080,2400]">
			<node class="android.widget.TextView" package="com.example.till" text="Total: ` + total + `" enabled="true" bounds="[0,300][1080,400]"/>
			<node class="android.widget.Button" package="com.example.till" text="Pay" clickable="true" enabled="true" bounds="[0,2000][1080,2200]"/>
			</node></hierarchy>`)); err != nil {
			t.Fatal(err)
		}
	}
	wantInputs := func(want int) {
		t.Helper()
		if got := phone.Record(); len(got) != want {
			t.Fatalf("the phone got %+v, want %d inputs", got, want)
		}
	}
	show("9")
	id, pay := bot.detachedLease().ID, wire.TapAt(500, 2100)
	waiting := f.submit(batteryGoal)
	f.awaitReason(waiting, "leased")
	f.ctl("cancel", waiting).wantExit(0)

	ann.wantNoControl(id, pay, "bot has leased")
	bot.wantNoControl(id, wire.Command{Type: "ACTION_SHELL", Params: json.RawMessage(`{"command": "input tap 500 2100"}`)}, "dangerous")
	bot.wantNoControl(id, wire.Command{Type: "ACTION_CLICK"}, "target")
	bot.wantNoControl(id, wire.Command{Type: "ACTION_CLICK", Params: json.RawMessage(`[1]`)}, "JSON object")
	bot.wantNoControl(id, wire.Command{Type: "ACTION_RUN_GOAL"}, "in a flow")
	bot.ctl("shell", id, "input tap 500 2100").wantRefusal(2, "--tunnel")
	wantContains(t, bot.control(id, wire.TapOn("Absent"), wire.CommandFailed).Message, "nothing matches")

	asked := bot.control(id, pay, wire.CommandNeedsApproval)
	bot.wantNoControl(id, again(pay, asked, true), "may not approve")
	ann.ctl("deny", id).wantExit(0)
	wantContains(t, bot.control(id, again(pay, asked, false), wire.CommandFailed).Message, "said no")

	asked = bot.control(id, pay, wire.CommandNeedsApproval)
	ann.ctl("approve", asked.Question.ID).wantExit(0)
	show("900")
	asked = bot.control(id, again(pay, asked, false), wire.CommandNeedsApproval)
	wantInputs(0)

	// The host dies with the tap unanswered. The lease survives, and the repeat sends nothing.
	ann.ctl("approve", asked.Question.ID).wantExit(0)
	reached, release := phone.HoldReply("tap", "")
	defer release()
	go func() { _, _ = bot.api.Control(t.Context(), id, again(pay, asked, false)) }()
	await(t, "the tap", reached)
	f.fleetd.kill()
	release()
	f.restart()
	f.awaitPhone(f.task(id).Device, devicepool.Leased)
	var repeated wire.CommandResult
	eventually(t, "the host's return", func() bool {
		repeated, _ = bot.api.Control(t.Context(), id, again(pay, asked, false))
		return repeated.Outcome != ""
	})
	if repeated.Failure == nil || repeated.Failure.Category != task.OutcomeUnknown {
		t.Errorf("the repeat gave %+v", repeated)
	}
	bot.control(id, pay, wire.CommandNeedsApproval)
	wantInputs(1)

	back := wire.PressKey("back")
	pressed := bot.control(id, back, wire.CommandDone)
	if repeat := bot.control(id, again(back, pressed, false), wire.CommandDone); repeat.Message != pressed.Message || f.task(id).Question != nil {
		t.Errorf("the repeat says %q after %q, and the lease asks %v", repeat.Message, pressed.Message, f.task(id).Question)
	}
	wantInputs(2)
	bot.ctl("lease", "release", id).wantExit(0)
	bot.ctl("lease", "release", id).wantExit(0)
	bot.wantNoControl(id, back, "has ended")
	wantContains(t, f.ctl("events", id).stdout.String(), "Handed to bot for 30m", "bot: Press Back")
	wantInputs(2)
}

func TestAHandoffIsDoneByHandAndItsPasswordIsNotStored(t *testing.T) {
	t.Parallel()
	const password = "Typed-${by}-hand-Zq7"
	f, phones := startBoth(t, newMachine(t))
	ci, ann := f.person("ci", access.Submitter), f.person("ann", access.Approver, "--tunnel")
	for _, phone := range phones {
		id := ci.submit("--device", phone.Serial(), f.write("sign-in.yaml", shopApp+"goal: Sign in\ninputs: {user: qa}\nexpect: Scan a code"))
		if question := f.awaitQuestion(id, ""); question.Type != task.Handoff {
			t.Fatalf("it asks %+v", question)
		}
		eventually(t, "the handoff among the leases", func() bool { // lists follow the records by a moment
			listed := must(ann.api.Leases(t.Context()))(t)
			return len(listed) == 1 && listed[0].Kind == wire.HandoffLease && listed[0].MayControl
		})
		ann.ctl("shell", id, "id").wantRefusal(2, "handoff")
		approving := func(command wire.Command) {
			command.Approve = true
			ann.control(id, command, wire.CommandDone)
		}
		approving(wire.TapOn("id:password"))
		typing := wire.TypeText(password)
		ann.control(id, again(typing, ci.control(id, typing, wire.CommandNeedsApproval), true), wire.CommandDone)
		if got := phone.State().Fields["password"]; got != password {
			t.Fatalf("%s holds %q", phone.Serial(), got)
		}
		approving(wire.Command{Type: "ACTION_INPUT_TEXT", Params: json.RawMessage(`{"target": "id:username", "text": "findable-user"}`)})
		approving(wire.Command{Type: "ACTION_INPUT_TEXT", Params: json.RawMessage(`{"target": "id:password", "text": "` + apps.ShopPassword + `"}`)})
		approving(wire.TapOn("id:sign_in"))
		ann.ctl("approve", id).wantExit(0)
		ann.wantNoControl(id, wire.PressKey("home"), "neither waits at a handoff")
		if ended := f.end(id, 0); !ended.Verified || phone.State().Account != "findable-user" {
			t.Errorf("verified %t, and signed in as %q", ended.Verified, phone.State().Account)
		}
	}
	f.fleetd.kill()
	stored := f.fleetd.String()
	if err := filepath.WalkDir(f.dataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			stored += string(must(os.ReadFile(path))(t))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(stored, password) || !strings.Contains(stored, "findable-user") {
		t.Errorf("the password is stored: %t; the user's name, which must be: %t", strings.Contains(stored, password), strings.Contains(stored, "findable-user"))
	}
}

func TestShellScreenshotAndHoldOnBothPlatforms(t *testing.T) {
	t.Parallel()
	f, phones := startBoth(t, newMachine(t, "FLEET_GRACE=3s"))
	dev := f.person("dev", access.Submitter, "--tunnel")
	for _, phone := range phones {
		ran := decode[adapters.ShellResult](dev.ctl("shell", "--json", phone.Serial(), "echo", "-n", "hello > /data/local/tmp/a; cat /data/local/tmp/a; exit 3").wantExit(3))
		if ran.Stdout != "hello" || string(must(phone.Files().Read("/data/local/tmp/a"))(t)) != "hello" {
			t.Errorf("%s answered %+v", phone.Serial(), ran)
		}
		picture := filepath.Join(f.home, "screen")
		dev.ctl("screenshot", phone.Serial(), picture).wantExit(0)
		wantContains(t, http.DetectContentType(must(os.ReadFile(picture))(t)), "image/")
	}

	phone := phones[0]
	id, release := holdTap(t, phone, "Battery", func() string {
		return dev.submit("--device", phone.Serial(), "--hold-on-failure", "5m", f.write("fails.yaml", "goal: "+batteryGoal+"\nexpect: Absent words\nwithin: 1ms"))
	})
	next := f.submit("--device", phone.Serial(), "--priority", "1000", f.write("passes.yaml", "hold_on_failure: 5m\ngoal: "+batteryGoal))
	f.awaitReason(next, "leased")
	release()
	failed := f.end(id, 1)
	dev.ctl("shell", id, "true").wantExit(0)
	dev.ctl("shell", phone.Serial(), "true").wantExit(0)
	if holder := f.awaitPhone(failed.Device, devicepool.Leased).Holder; holder != failed.Hold || f.task(next).Status != task.Queued || phone.State().Page != "Battery" {
		t.Errorf("%s has the phone, which shows %q, and the next task is %s; want the hold %q", holder, phone.State().Page, f.task(next).Status, failed.Hold)
	}
	f.person("ann", access.Approver).control(id, wire.PressKey("home"), wire.CommandDone)
	dev.ctl("lease", "release", id).wantExit(0)
	if passed := f.end(next, 0); passed.Hold != "" || passed.Spec.HoldOnFailure == 0 {
		t.Errorf("a success with hold_on_failure %s has the hold %q", passed.Spec.HoldOnFailure, passed.Hold)
	}

	dev.ctl("lease", "--for", "25h").wantRefusal(2, "24h")
	brief := dev.detachedLease("--device", phone.Serial(), "--for", "4s")
	extended := must(dev.api.ExtendLease(t.Context(), brief.ID, 5*time.Second))(t)
	lost := dev.lease("--device", phones[1].Serial())
	phones[1].Unplug()
	if ended := f.end(brief.ID, 0); !extended.ExpiresAt.After(brief.ExpiresAt) || ended.FinishedAt.Before(extended.ExpiresAt) {
		t.Errorf("extended from %s to %s, it ended at %s", brief.ExpiresAt, extended.ExpiresAt, ended.FinishedAt)
	}
	dev.ctl("lease", "extend", brief.ID, "--for", "1m").wantRefusal(2, "expired")
	f.awaitPhone(brief.Device, devicepool.Ready)
	wantContains(t, lost.fleetctl.wantExit(5).stderr.String(), "was lost")
}
