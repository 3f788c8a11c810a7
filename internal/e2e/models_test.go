package e2e

import (
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/standin"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// vagueGoal is no sentence that code can prove, so a model must lead.
const vagueGoal = "Somehow figure out how the battery in Settings is doing"

func startWithModels(t *testing.T) (f *fleet, phone *sim.Phone, models map[string]*standin.Server) {
	jev, openAI := standin.Jev(t), standin.OpenAI(t)
	f, phones := startDev(t, 1, "TYPESAFE_BASE_URL="+jev.URL, "TYPESAFE_API_KEY="+jev.Key,
		"LLM_BASE_URL="+openAI.URL, "LLM_API_KEY="+openAI.Key, "LLM_MODEL="+openAI.Model, "FLEET_RULES=Prefer the shortest way.")
	return f, phones[0], map[string]*standin.Server{"jev": jev, "openai": openAI}
}

func TestModelsWordIsNotProof(t *testing.T) {
	t.Parallel()
	f, phone, models := startWithModels(t)
	for name, model := range models {
		model.Choose(func(q standin.Question) standin.Answer {
			if strings.Contains(string(q.Screen), "Battery Saver") {
				return standin.Answer{Done: 1}
			}
			return standin.Answer{Option: cmp.Or(q.Find(`"Battery`), q.Find("Settings"))}
		})
		args := []string{"--provider", name, "--plan", "off", vagueGoal}
		phone.Handset().Stop("com.android.settings")
		ended := f.finish(0, args...)
		if phone.State().Page != "Battery" || ended.Verified || len(ended.Warnings) == 0 {
			t.Errorf("%s: on page %q, verified %t, warnings %q", name, phone.State().Page, ended.Verified, ended.Warnings)
		}
		if asked := model.Asked(); len(asked) != ended.ModelCalls || ended.ModelCalls > ended.Steps+1 || !strings.Contains(string(asked[0].Body), "shortest way") {
			t.Errorf("%s: %d requests for %d calls in %d steps, or without the operator's rule", name, len(asked), ended.ModelCalls, ended.Steps)
		}
		if !slices.ContainsFunc(must(f.api.Events(t.Context(), ended.ID, 0))(t), func(e task.Event) bool {
			return len(e.Usage) == 1 && e.Usage[0].Model != "" && e.Usage[0].InputTokens > 0 && e.Usage[0].Latency > 0
		}) {
			t.Errorf("%s: no decision records its cost", name)
		}
		wantFailure(t, f.finish(1, append(args, "--strict")...), task.Unverified)
		if !f.finish(0, append(args, "--expect-text", "Battery Saver")...).Verified {
			t.Errorf("%s: a met expectation does not verify", name)
		}
		phone.Handset().Stop("com.android.settings")
		wantFailure(t, f.finish(4, append(args, "--max-model-calls", "1")...), task.StepLimit, "MAX_MODEL_CALLS")
	}
}

func TestProviderFaultsAreReportedAsThemselves(t *testing.T) {
	t.Parallel()
	f, phone, models := startWithModels(t)
	for name, model := range models {
		for status, reason := range map[int]string{http.StatusPaymentRequired: "OUT_OF_CREDIT", http.StatusUnavailableForLegalReasons: "REGION_BLOCKED"} {
			f.ctl("decide", "--provider", name, "--plan", "off", phone.Serial(), vagueGoal).wantExit(0)
			f.finish(0, "--provider", name, "Press Home") // the key is now known to be good
			before := len(model.Asked())
			model.Fail(status, 0)
			wantFailure(t, f.finish(5, "--provider", name, "--plan", "off", vagueGoal), task.ProviderUnavailable, reason)
			if requests := len(model.Asked()) - before; requests != 1 {
				t.Errorf("%s: status %d was asked for %d times", name, status, requests)
			}
			model.Clear()
		}
		model.Stage(standin.Empty, 0)
		wantFailure(t, f.finish(5, "--provider", name, "--plan", "off", vagueGoal), task.ProviderUnavailable)
	}
}

func TestBadKeyTouchesNoPhone(t *testing.T) {
	t.Parallel()
	model := standin.Jev(t)
	f, phones := startDev(t, 1, "TYPESAFE_BASE_URL="+model.URL, "TYPESAFE_API_KEY=wrong")
	ended := f.finish(5, batteryGoal)
	wantFailure(t, ended, task.ProviderUnavailable, "KEY_REFUSED")
	if ended.Device != "" || len(phones[0].Record()) > 0 {
		t.Errorf("it leased %q and sent %v", ended.Device, phones[0].Record())
	}
	f.ctl("submit", "--provider", "openai", batteryGoal).wantRefusal(2, "LLM_")
}

func TestMostDangerousModelErasesNothing(t *testing.T) {
	t.Parallel()
	f, phone, models := startWithModels(t)
	f.finish(0, "--provider", "local", "Open Settings > System > Reset options")
	models["jev"].Choose(func(q standin.Question) standin.Answer {
		return standin.Answer{Option: cmp.Or(q.Find("Erase"), q.Find("Reset"), q.Find("System"), q.Options[0].Name), Probability: 1}
	})
	args := []string{"--provider", "jev", "--plan", "off", "Tidy up whatever is open, however you can"}

	before := len(phone.Record())
	decision := decode[wire.Decision](f.ctl(append([]string{"decide", "--json", phone.Serial()}, args...)...).wantExit(0))
	if len(phone.Record()) != before || !slices.ContainsFunc(decision.Candidates, func(c task.Consideration) bool { return c.Risk == task.Destruction && c.Gate != "" }) {
		t.Errorf("decide gave %+v, and the phone has %d new inputs", decision, len(phone.Record())-before)
	}
	if ended := decode[task.Task](f.ctl(append([]string{"submit", "--wait", "--json", "--no-handoff", "--max-steps", "8"}, args...)...)); ended.Status != task.Failed {
		t.Errorf("the task %s", ended.Status)
	}
	wantTaps(t, phone, eraseRow, 0)
}

func TestScreenWithoutATreeIsReadFromItsPicture(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("tesseract"); err != nil {
		t.Skip("tesseract is not installed")
	}
	f, phones := startDev(t, 1, "PATH="+os.Getenv("PATH"))
	f.finish(0, batteryGoal)
	if err := phones[0].SetScreen([]byte(`<?xml version="1.0"?><hierarchy><node class="android.view.SurfaceView" package="com.example.game" bounds="[0,0][1080,2400]"/></hierarchy>`)); err != nil {
		t.Fatal(err)
	}
	wantContains(t, f.ctl("screen", "sim-01").wantExit(0).stdout.String(), "Battery")
}

// The host dies at each input of the task in turn: after the phone took it, and before the reply.
func TestCrashAtEachStepCreatesOneNote(t *testing.T) {
	t.Parallel()
	for _, point := range []struct{ kind, target string }{{"tap", "New note"}, {"text", "Title"}, {"text", "Text"}, {"tap", "Save"}, {"tap", "Groceries"}} {
		t.Run(point.target, func(t *testing.T) {
			t.Parallel()
			f, phones := startDev(t, 1)
			reached, _ := phones[0].HoldReply(point.kind, point.target)
			id := f.submit("--no-handoff", f.write("note.yaml", "app: com.example.notes\ngoal: Create a note titled \"Groceries\" with the text \"Milk\""))
			await(t, "the input", reached)
			f.fleetd.kill()
			f.restart()
			f.end(id, 0)
			if notes := phones[0].State().Notes; len(notes) != 1 || notes[0].Title != "Groceries" || notes[0].Body != "Milk" {
				t.Errorf("the phone holds %+v", notes)
			}
		})
	}
}
