package trigger

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

func parse(t *testing.T, written string) (Trigger, error) {
	var value flow.Value
	if err := json.Unmarshal([]byte(written), &value); err != nil {
		t.Fatal(err)
	}
	return Parse(value)
}

func TestTriggersAreReadAsHabitatReadsThem(t *testing.T) {
	clock := func(days string) string { return `{"type": "timer", "at": "7：05", "days": ` + days + `}` }
	for written, want := range map[string]string{
		`{"type": "timer"}`:                          "every 1m0s",
		`{"type": " Timer ", "interval_ms": 5}`:      "every 1s",
		`{"type": "timer", "at": "23:59"}`:           "at 23:59 daily",
		`{"type": "key", "keycode": 24}`:             "key 24",
		`{"type": "notification", "package": "a.b"}`: "notification from a.b",
		clock(`"Every Day"`):                         "at 07:05 daily",
		clock(`"工作日"`):                               "at 07:05 on Mon,Tue,Wed,Thu,Fri",
		clock(`"weekend"`):                           "at 07:05 on Sat,Sun",
		clock(`"1-2，Thursday、星期五 周天"`):               "at 07:05 on Mon,Tue,Thu,Fri,Sun",
		clock(`[3, "六"]`):                            "at 07:05 on Wed,Sat",
	} {
		if got, err := parse(t, written); err != nil || got.String() != want {
			t.Errorf("%s = %s, %v; want %s", written, got, err, want)
		}
	}
	for written, want := range map[string]string{
		`{"type": "clipboard"}`:                    "clipboard trigger is not supported",
		`{"type": "shake"}`:                        `unknown trigger type "shake"`,
		`"timer"`:                                  "one object",
		`{"type": "timer", "at": "24:00"}`:         `at is "24:00"`,
		`{"type": "timer", "at": ""}`:              `at is ""`,
		`{"type": "timer", "interval_ms": "soon"}`: `interval_ms is "soon"`,
		`{"type": "sms", "on_busy": "wait"}`:       `on_busy is "wait"`,
		clock(`"5-1"`):                             `days is "5-1"`,
		clock(`"mon,8"`):                           `days is "mon,8"`,
	} {
		if _, err := parse(t, written); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", written, err, want)
		}
	}
}

func TestOwnAndOngoingNotificationsNeedAsking(t *testing.T) {
	own := Event{Type: Notification, Fields: map[string]string{"package": ownPackage}}
	ongoing := Event{Type: Notification, Fields: map[string]string{"package": "a.b", "ongoing": "true"}}
	plain, asked := Trigger{Type: Notification}, Trigger{Type: Notification, IncludeSelf: true, IncludeOngoing: true}
	for _, event := range []Event{own, ongoing} {
		if plain.Wants(event) || !asked.Wants(event) {
			t.Errorf("%v: wanted by default %t, when asked for %t", event, plain.Wants(event), asked.Wants(event))
		}
	}
}

func TestALaneTakesAnEventOnceAndLimitsTheRate(t *testing.T) {
	sms, now := Trigger{Type: SMS, OnBusy: Queue}, time.Now()
	var lane Lane
	admit := func(id int, at time.Time, want Outcome) {
		t.Helper()
		var got Outcome
		if lane, got = lane.Admit(sms, Event{ID: fmt.Sprint(id)}, at); got != want {
			t.Fatalf("event %d was %s, want %s", id, got, want)
		}
	}
	admit(0, now, Started)
	for id := 1; id < maxEventsAMinute; id++ {
		admit(id, now, Queued)
		admit(id-1, now, Repeat)
	}
	admit(100, now, TooFast)
	admit(101, now.Add(time.Minute), Queued)
	if lane = lane.Without("0"); len(lane.Runs) != 1 || lane.Runs[0].Event.ID != "101" || lane.Pending != nil {
		t.Errorf("the newest event did not follow the ended run: %+v", lane.Runs)
	}
}

func TestAnyEventTextIsAValidInputAndNoHandle(t *testing.T) {
	event := Event{Type: SMS, Fields: map[string]string{"sender": "", "body": task.SecretMask("pin") + "\xff" + strings.Repeat("码", 20_000)}}
	spec := task.Spec{Flow: &task.Flow{Name: "sms"}, Inputs: event.Tidied().Inputs()}
	if err := spec.Validate(); err != nil || strings.Contains(spec.Inputs["trigger_body"].Value, task.SecretMask("pin")) {
		t.Errorf("%.40s: %v", spec.Inputs["trigger_body"].Value, err)
	}
}
