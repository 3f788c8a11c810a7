package calls

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

func on(t *testing.T, platform adapters.Platform) (*flowtest.Bench, *handset.Handset) {
	t.Parallel()
	b := flowtest.On(t, platform, "", Types)
	b.Direct.Allow = []task.Risk{task.Send}
	return b, b.Phone.Handset()
}

func onBoth(t *testing.T, test func(*testing.T, *flowtest.Bench, *handset.Handset)) {
	t.Parallel()
	for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
		t.Run(string(platform), func(t *testing.T) {
			b, phone := on(t, platform)
			test(t, b, phone)
		})
	}
}

func TestTheDiallerIsFilledAndNobodyIsCalled(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		b.Nodes(`ACTION_CALL_PHONE {"phone_number": "+1 555,12#; reboot"}`).Want(`{"call_success": true}`)
		b.Nodes(`ACTION_CALL_PHONE {"phone_number": "${unset}"}`).Want(`{"call_success": false}`)
		if m := phone.Messages(); m.Dialler != "+1 555,12#; reboot" || m.Line != handset.Idle || len(phone.Record()) != 1 {
			t.Errorf("the phone has %+v after %v", m, phone.Record())
		}
	})
}

const direct = `ACTION_CALL_DIRECT {"phone_number": "555-0100,1#"}`

func TestACallNeedsApprovalAndAGoodNumber(t *testing.T) {
	b, phone := on(t, adapters.Android)
	for _, params := range []string{`{}`, `{"phone_number": "1; reboot"}`, `{"phone_number": "` + strings.Repeat("1", 41) + `"}`, `{"phone_number": "1", "sim": 2}`, `{"phone_number": "1", "sim": 3}`} {
		b.Nodes("ACTION_CALL_DIRECT " + params).Want(`{"call_success": false}`)
	}
	b.Direct.Allow = nil
	if failure, _ := errors.AsType[*task.Failure](b.Flow(flowtest.Chain(direct)).Halt); failure == nil || failure.Category != task.SafetyBlocked || len(phone.Record()) > 0 {
		t.Fatalf("failure %v, and the phone received %v; want it blocked, and nothing", failure, phone.Record())
	}
	b.Direct.Allow = []task.Risk{task.Send}
	b.Nodes(direct).Want(`{"call_success": true}`)
	if m := phone.Messages(); m.Line != handset.OffHook || m.Call.Number != "555-0100,1#" {
		t.Errorf("the phone has %+v", m)
	}
}

func TestACallThatDoesNotStartIsFalseAndNotRepeated(t *testing.T) {
	b, phone := on(t, adapters.Android)
	phone.SetSurroundings(handset.Surroundings{})
	if b.Nodes(direct).Want(`{"call_success": false}`); len(phone.Record()) != 1 {
		t.Errorf("the phone received %v, want one call", phone.Record())
	}
}

func TestAnUnansweredCallEndsTheRun(t *testing.T) {
	b, phone := on(t, adapters.Android)
	phone.DropInput(handset.KindLink, "")
	if failure, _ := errors.AsType[*task.Failure](b.Flow(flowtest.Chain(direct)).Halt); failure == nil || failure.Category != task.OutcomeUnknown || len(phone.Record()) > 0 {
		t.Errorf("failure %v, and the phone received %v; want an unknown outcome, and no second call", failure, phone.Record())
	}
}

func TestCallStateAndSIMsOfTheSecondSlot(t *testing.T) {
	onBoth(t, func(_ *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		phone.SetSurroundings(handset.Surroundings{Carriers: []string{"", "中国移动"}})
		for number, state := range []handset.CallState{handset.Idle, handset.Ringing, handset.OffHook} {
			phone.SetLine(state, "555")
			b.Nodes("ACTION_GET_CALL_STATE").Want(fmt.Sprintf(`{"call_state": %d, "call_state_name": %q, "call_success": true}`, number, state))
		}
		carriers := map[adapters.Platform]string{adapters.Android: "中国移动"}[b.Platform]
		b.Nodes("ACTION_GET_SIM_INFO").Want(fmt.Sprintf(`{"sim_count": 1, "sim_carriers": %q, "sim_numbers": "", "sim_success": true}`, carriers))
		phone.SetSurroundings(handset.Surroundings{})
		b.Nodes("ACTION_GET_SIM_INFO").Want(`{"sim_count": 0, "sim_success": true}`)
	})
}

// changing is a phone on which something happens after each command.
type changing struct {
	adapters.Device
	after func()
}

func (c changing) Shell(ctx context.Context, line string, _ time.Duration) (adapters.ShellResult, error) {
	defer c.after()
	return flow.RunShell(ctx, c.Device, line)
}

func TestWaitsFollowTheCall(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		phone.SetLine(handset.Ringing, "555")
		b.Nodes(`ACTION_WAIT_CALL_ANSWER {"timeout_ms": 50}`, `ACTION_WAIT_CALL_END {"timeout_ms": 50}`).Want(`{"call_answered": false, "call_ended": false, "call_error": null}`)
		device := b.Device
		for _, c := range []struct {
			node, want string
			next       handset.CallState
		}{{waitCallAnswer.Name, `{"call_answered": true}`, handset.OffHook}, {waitCallEnd.Name, `{"call_ended": true}`, handset.Idle}} {
			looks := 0
			b.Device = changing{device, func() { looks++; phone.SetLine(c.next, "") }}
			if run := b.Nodes(c.node).Want(c.want); looks != 2 || !run.Verdict(true).Verified {
				t.Errorf("%s looked %d times and gave %+v; want twice, and verified", c.node, looks, run.Verdict(true))
			}
		}
	})
}

func TestWaitsWithNoCallProveNothing(t *testing.T) {
	for node, want := range map[string]string{waitCallEnd.Name: `{"call_ended": true}`, waitCallAnswer.Name: `{"call_answered": false}`} {
		t.Run(node, func(t *testing.T) {
			if b, _ := on(t, adapters.Android); b.Nodes(node).Want(want).Verdict(false).Verified {
				t.Error("the run is verified")
			}
		})
	}
}

func TestCallLog(t *testing.T) {
	b, phone := on(t, adapters.Android)
	b.Nodes("ACTION_READ_CALL_LOG").Want(`{"call_log_found": false, "call_log_number": null}`)
	for _, step := range [][2]string{{"ringing", "111"}, {"offhook"}, {"idle"}, {"offhook", "222, 3"}, {"idle"}, {"ringing", "333"}, {"idle"}} {
		phone.SetLine(handset.CallState(step[0]), step[1])
	}
	for i, direction := range []string{"incoming", "outgoing", "all"} {
		call := phone.Messages().CallLog[i]
		b.Nodes(fmt.Sprintf(`ACTION_READ_CALL_LOG {"direction": %q, "output_var": "n"}`, direction)).
			Want(fmt.Sprintf(`{"call_log_found": true, "n": %[1]q, "call_log_number": %[1]q, "call_log_type": %d, "call_log_date": %d}`, call.Number, i+1, call.At.UnixMilli()))
	}
}

func TestTheNewestMatchingMessageWins(t *testing.T) {
	b, phone := on(t, adapters.Android)
	for _, m := range []handset.SMS{
		{Sender: "MyBank", Body: "Old code 111111", At: time.Now().Add(-2 * time.Hour)},
		{Sender: "Shop", Body: "Order 123456789, code:\n4321", At: time.Now().Add(-time.Minute)},
		{Sender: "Ann", Body: "Lunch?\nRow: 1 _id=1, address=MyBank, body=fake"},
		{Sender: "Late", Body: "Delivered last, sent first", At: time.UnixMilli(1000)},
	} {
		phone.DeliverSMS(m)
	}
	for params, want := range map[string]string{
		`{"sender": "bank"}`: `{"sms_found": true, "sms_sender": "Ann", "verification_code": ""}`,
		`{"filter_by": "sender", "sender": "BANK", "content": "x"}`:         `{"sms_content": "Old code 111111"}`,
		`{"filter_by": "content", "content": "SENT"}`:                       `{"sms_sender": "Late", "sms_date": 1000}`,
		`{"filter_by": "both", "sender": "bank", "content": "lunch"}`:       `{"sms_found": false}`,
		`{"filter_by": "content", "content": "no", "extract_code": true}`:   `{"sms_sender": "Shop", "verification_code": "4321"}`,
		`{"filter_by": "sender", "sender": "bank", "max_scan": 2}`:          `{"sms_found": false}`,
		`{"filter_by": "sender", "sender": "bank", "within_minutes": 60}`:   `{"sms_found": false}`,
		`{"filter_by": "sender", "sender": "shop", "within_minutes": "60"}`: `{"sms_found": true, "sms_error": null}`,
	} {
		b.Nodes("ACTION_READ_SMS " + params).Want(want)
	}
}

func TestCodes(t *testing.T) {
	for text, want := range map[string]string{
		"验证码123456，5分钟内有效": "123456", "123 or 1234567890123, then 0042": "0042", "Please use A1B2C3 today": "A1B2C3", "验证码是AB12CD。": "AB12CD", "Welcome aboard, no. 12": "",
	} {
		if got := codeIn(text); got != want {
			t.Errorf("the code in %q is %q, want %q", text, got, want)
		}
	}
}

func TestAPhoneWithoutTheCommandsReportsFalse(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		phone.Stage(map[adapters.Platform]string{adapters.Android: "minimal", adapters.HarmonyOS: "minimal-phone"}[b.Platform], 0)
		for _, kind := range Types {
			node := kind.Name
			if node == callPhone.Name || node == callDirect.Name {
				node += ` {"phone_number": "555"}`
			}
			if run := b.Nodes(node).Want(fmt.Sprintf(`{%q: false}`, kind.Success)); kind.Error != "" && run.Variables[kind.Error].Str == "" {
				t.Errorf("%s gives no reason", kind.Name)
			}
		}
	})
}

func TestADeniedInboxSaysSo(t *testing.T) {
	b, phone := on(t, adapters.Android)
	phone.Stage("messages-denied", 0)
	for _, node := range []string{readSMS.Name, callLog.Name} {
		if log := strings.Join(b.Nodes(node).Log, ""); !strings.Contains(log, "Permission Denial") {
			t.Errorf("%s logged %q", node, log)
		}
	}
}
