package e2e

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
)

func (f *fleet) workflowsURL() string { return f.at.UI + "/api/v1/namespaces/phonefleet/workflows" }

// pressInUI sends what the UI's cancel or terminate button sends.
func (f *fleet) pressInUI(id, button string) {
	t := f.t
	t.Helper()
	browser := &http.Client{Jar: must(cookiejar.New(nil))(t)}
	page, err := browser.Get(f.at.UI + "/api/v1/settings")
	if err != nil {
		t.Fatal(err)
	}
	_ = page.Body.Close()
	request := must(http.NewRequest(http.MethodPost, f.workflowsURL()+"/"+id+"/"+button, strings.NewReader(`{"reason":"by hand"}`)))(t)
	for _, cookie := range browser.Jar.Cookies(request.URL) {
		request.Header.Set("X-CSRF-Token", cookie.Value)
	}
	response, err := browser.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Fatalf("%s in the UI: %s", button, response.Status)
	}
}

func TestTemporalUIFindsAndExplainsATask(t *testing.T) {
	t.Parallel()
	f, _ := startDev(t, 2)
	wanted, other := f.finish(0, "--device", "sim-02", batteryGoal), f.finish(0, "--device", "sim-01", batteryGoal)

	var found string
	eventually(t, "the search to find the task", func() bool {
		_, found = get(t.Context(), t, f.workflowsURL()+"?query="+url.QueryEscape(`Phone="sim-02" AND TaskStatus="succeeded"`), "")
		return strings.Contains(found, wanted.ID)
	})
	if strings.Contains(found, other.ID) {
		t.Errorf("the search for sim-02 found a task of sim-01: %s", found)
	}

	_, page := get(t.Context(), t, f.workflowsURL()+"/"+wanted.ID+"/history", "")
	var answer struct {
		History struct {
			Events []struct {
				UserMetadata                         struct{ Summary struct{ Data string } }
				ActivityTaskScheduledEventAttributes struct{ ActivityType struct{ Name string } }
			}
		}
	}
	if err := json.Unmarshal([]byte(page), &answer); err != nil {
		t.Fatal(err)
	}
	var shown strings.Builder
	for _, event := range answer.History.Events {
		summary := must(base64.StdEncoding.DecodeString(event.UserMetadata.Summary.Data))(t)
		shown.WriteString(event.ActivityTaskScheduledEventAttributes.ActivityType.Name + " " + string(summary) + "\n")
	}
	wantContains(t, shown.String(), batteryGoal, `Observe "`, `Decide "Step 1`, `Act "Step 2: Tap \"Battery\""`, `Verify "Step 2`)
}

func TestEveryWayOfStoppingFreesThePhone(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_COMMAND_TIMEOUT=2m")
	phone := phones[0]
	for _, stop := range []func(id string){
		func(id string) { f.ctl("cancel", id).wantExit(0) },
		func(id string) { f.pressInUI(id, "cancel") },
		func(id string) { f.pressInUI(id, "terminate") },
	} {
		running, release := holdTap(t, phone, "Display", func() string { return f.submit(switchGoal) })
		queued := f.submit(switchGoal)
		f.awaitReason(queued, "1 leased")
		stop(queued)
		f.end(queued, 6)
		stop(running)
		if ended := f.end(running, 6); !ended.ChangedPhone {
			t.Error("a task that tapped is reported not to have changed the phone")
		}

		next := f.submit(batteryGoal)
		f.awaitReason(next, "nothing is in flight")
		release()
		f.end(next, 0)
		f.awaitPhone("sim-01", devicepool.Ready)
		wantTaps(t, phone, switchLabel, 0)
	}
}

func TestResetWorkflowCannotAct(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_COMMAND_TIMEOUT=2m")
	temporal := f.backends().Temporal
	id, release := holdTap(t, phones[0], "Display", func() string { return f.submit(switchGoal) })

	var lastTurn int64
	for history := temporal.GetWorkflowHistory(t.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); history.HasNext(); {
		if event := must(history.Next())(t); event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			lastTurn = event.GetEventId()
		}
	}
	must(temporal.ResetWorkflowExecution(t.Context(), &workflowservice.ResetWorkflowExecutionRequest{
		Namespace: task.Namespace, WorkflowExecution: &common.WorkflowExecution{WorkflowId: id}, WorkflowTaskFinishEventId: lastTurn,
	}))(t)
	wantFailure(t, f.end(id, 1), task.UnsupportedTask, "WORKFLOW_RESET")
	release()
	f.awaitPhone("sim-01", devicepool.Ready)
	wantTaps(t, phones[0], "Display", 1)
	wantTaps(t, phones[0], switchLabel, 0)
}

func TestTimeoutEndsATaskOnASlowPhone(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_COMMAND_TIMEOUT=2m")
	_, release := phones[0].HoldReply("", "")
	wantFailure(t, f.finish(1, "--timeout", "1s", batteryGoal), task.Timeout, "--timeout")
	release()
	f.awaitPhone("sim-01", devicepool.Ready)
	wantTaps(t, phones[0], "Battery", 0)
}
