package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/task"
)

// payTask signs in, fills the basket and taps Pay, which needs approval.
func (m *machine) payTask() string {
	return m.write("pay.yaml", shopApp+`
allow: [credentials]
subtasks:
  - goal: Type "qa" into User name, type "`+apps.ShopPassword+`" into Password and tap Sign in
    expect: Scan a code
  - Tap Blue mug and tap Add to basket
  - Tap Basket and tap Pay
expect: Order placed
`)
}

// awaitQuestion returns the task's open question, once it is another than the one before.
func (f *fleet) awaitQuestion(id, before string) task.Question {
	f.t.Helper()
	var now task.Task
	eventually(f.t, "a question", func() bool {
		if now = f.task(id); now.Status.Final() {
			f.t.Fatalf("the task ended without asking: %s %v", now.Status, now.Failure)
		}
		return now.Status == task.WaitingForUser && now.Question.ID != before
	})
	return *now.Question
}

func wantPayments(t *testing.T, phone *sim.Phone, want int) {
	t.Helper()
	if got := phone.State().Payments; got != want {
		t.Errorf("%s paid %d times, want %d", phone.Serial(), got, want)
	}
}

func TestApprovalSurvivesARestartAndPaysOnce(t *testing.T) {
	t.Parallel()
	const hookSecret = "a secret of some length"
	var deliveries atomic.Int32
	signed := make(chan struct{}, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte(hookSecret))
		mac.Write([]byte(r.Header.Get("Webhook-Id") + "." + r.Header.Get("Webhook-Timestamp") + "." + string(body)))
		if deliveries.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		} else if r.Header.Get("Webhook-Signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) && strings.Contains(string(body), `"risk":"money"`) {
			signed <- struct{}{}
		}
	}))
	defer hook.Close()
	m := newMachine(t, "FLEET_WEBHOOK_URL="+hook.URL, "FLEET_WEBHOOK_SECRET="+hookSecret)
	f, phones := startBoth(t, m)

	for _, phone := range phones {
		id := f.submit("--platform", phone.Platform(), m.payTask())
		question := f.awaitQuestion(id, "")
		wantContains(t, string(question.Type)+question.Prompt, "approval", "Pay", "money")
		await(t, "the signed webhook", signed)
		picture := filepath.Join(m.home, "screen")
		f.ctl("get", "--screenshot", picture, id).wantExit(0)
		wantContains(t, http.DetectContentType(must(os.ReadFile(picture))(t)), "image/")

		f.ctl("answer", id, "perhaps").wantRefusal(2, "still waits", "approve or deny")
		f.ctl("approve", id+".q9-9").wantRefusal(2, "closed", question.ID)
		if err := f.backends().Temporal.SignalWorkflow(t.Context(), id, "", task.RepliedSignal, question.ID); err != nil {
			t.Fatal(err)
		}
		f.fleetd.kill()
		f.restart()
		if again := f.awaitQuestion(id, ""); again.ID != question.ID || f.awaitPhone(f.task(id).Device, devicepool.Leased).Holder != id {
			t.Errorf("after the restart it asks %+v", again)
		}
		wantPayments(t, phone, 0)

		f.ctl("approve", question.ID).wantExit(0)
		f.ctl("approve", question.ID).wantRefusal(2, "no open question")
		if ended := f.end(id, 0); !ended.Verified || len(ended.Replies) != 1 || !strings.Contains(ended.Replies[0].By, "admin") {
			t.Errorf("verified %t, with the replies %+v", ended.Verified, ended.Replies)
		}
		wantPayments(t, phone, 1)
	}
}

func TestApprovalDoesNotCarryOverToAChangedScreen(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	show := func(total string) {
		if err := phones[0].SetScreen([]byte(`<?xml version="1.0"?><hierarchy><node package="com.example.till" bounds="[0,0][1080,2400]">
			<node class="android.widget.TextView" package="com.example.till" text="Total: ` + total + `" enabled="true" bounds="[0,300][1080,400]"/>
			<node class="android.widget.Button" package="com.example.till" text="Pay" clickable="true" enabled="true" bounds="[0,2000][1080,2200]"/>
			</node></hierarchy>`)); err != nil {
			t.Fatal(err)
		}
	}
	show("9")
	id := f.submit("Tap Pay")
	first := f.awaitQuestion(id, "")
	show("900")
	f.ctl("approve", id).wantExit(0)
	f.awaitQuestion(id, first.ID)
	f.ctl("deny", id).wantExit(0)
	wantFailure(t, f.end(id, 1), task.SafetyBlocked, "DENIED", "--allow money")
	if inputs := phones[0].Record(); len(inputs) > 0 {
		t.Errorf("the phone got %+v", inputs)
	}
}

func TestSilenceIsANoAndDoesNotUseUpTheTasksTime(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_APPROVAL_TIMEOUT=22s")
	wantFailure(t, f.finish(1, "--timeout", "20s", eraseGoal), task.SafetyBlocked, "QUESTION_EXPIRED")
	wantTaps(t, phones[0], eraseRow, 0)
	wantContains(t, f.run("fleetd", "run", "--sim", "1", eraseGoal).wantExit(1).stdout.String(), "destruction", "nobody can be asked")
}

func TestSubtaskMustBeVerifiedBeforeTheNext(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	file := f.write("two.yaml", "within: 100ms\nsubtasks:\n- {goal: "+batteryGoal+", expect: Nuclear}\n- "+switchGoal)
	wantFailure(t, f.finish(1, file), task.CheckFailed, "subtask 1 of 2", "Nuclear")
	wantTaps(t, phones[0], switchLabel, 0)
}

func TestMissingInputIsAskedFor(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	id := f.submit(f.write("note.yaml", "app: com.example.notes\ngoal: Tap New note and type ${title} into Title"))
	if question := f.awaitQuestion(id, ""); question.Type != task.TextQuestion {
		t.Fatalf("it asks %+v", question)
	}
	f.ctl("approve", id).wantRefusal(2, "no approval")
	f.ctl("answer", id, " ").wantRefusal(2, "1 to 240")
	f.ctl("answer", id, " Shopping $(list) ").wantExit(0)
	if f.end(id, 0); phones[0].State().Fields["note_title"] != "Shopping $(list)" {
		t.Errorf("the fields hold %v", phones[0].State().Fields)
	}
}
