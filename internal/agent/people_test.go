package agent_test

import (
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/task"
)

type attendedPhone struct {
	*fakePhone
	reply func(task.Question) string
}

func (p attendedPhone) answer(question task.Question) string { return p.reply(question) }

func TestAMissingInputIsAskedForOnce(t *testing.T) {
	turn := agent.Turn{Goal: "Open Contact us, type ${topic} into Subject and type \"About ${topic}\" into Message", App: fakeApp}
	if r := run(t, openShop(), local.New(), turn); r.reason() != "INPUT_MISSING" {
		t.Errorf("with nobody to ask: %v", r)
	}
	p := openShop()
	turn.CanAsk = true
	r := run(t, attendedPhone{p, func(task.Question) string { return "mugs" }}, local.New(), turn)
	if !r.verified() || len(r.asked) != 1 || r.asked[0].Type != task.TextQuestion || p.root.find("Message").text != "About mugs" {
		t.Errorf("asked %v after %v", r.asked, r)
	}
	turn.Goal = "Open Profile and type ${password}"
	if r := run(t, openShop(), local.New(), turn); r.reason() != "INPUT_MISSING" || len(r.asked) > 0 {
		t.Errorf("a password was asked for: %v", r)
	}
}

func TestAGivenInputDoesNotHideAMissingOne(t *testing.T) {
	p := newPhone(layouts[0], menu("Kiosk", field("Remark")))
	p.inApp = true
	turn := agent.Turn{Goal: "Type the topic into ${field}", App: fakeApp, Inputs: map[string]task.InputValue{"topic": {Value: "mugs"}}}
	if r := run(t, p, local.New(), turn); r.reason() != "INPUT_MISSING" || len(r.moves) > 0 {
		t.Errorf("with nobody to ask: %v", r)
	}
	turn.CanAsk = true
	if r := run(t, attendedPhone{p, func(task.Question) string { return "Remark" }}, local.New(), turn); !r.verified() || len(r.asked) != 1 {
		t.Errorf("asked %v after %v", r.asked, r)
	}
}

func TestAPersonSaysWhichButton(t *testing.T) {
	second := button("Archive", "")
	p := newPhone(layouts[0], menu("Notes", header("Milk"), button("Archive", ""), header("Eggs"), second))
	r := run(t, attendedPhone{p, func(q task.Question) string { return q.Options[1] }}, local.New(), agent.Turn{Goal: "Open Notes and tap Archive", CanAsk: true})
	if !r.verified() || len(r.asked) != 1 || second.fired != 1 || changed(nil, p.root) != "Archive" {
		t.Errorf("asked %v after %v", r.asked, r)
	}
}

func TestACaptchaIsHandedOverOnce(t *testing.T) {
	for solved, reason := range map[bool]string{true: "NOT_FOUND", false: "PERSON_NEEDED"} {
		p := openShop()
		p.notice = "Please verify that you are human"
		r := run(t, attendedPhone{p, func(task.Question) string {
			if solved {
				p.notice = ""
			}
			return "approve"
		}}, local.New(), agent.Turn{Goal: "Open Blue mug and tap Wishlist", App: fakeApp, CanAsk: true})
		if r.reason() != reason || len(r.asked) != 1 || r.asked[0].Type != task.Handoff {
			t.Errorf("solved %t: asked %v after %v", solved, r.asked, r)
		}
	}
}

func TestASecretStaysInTheTasksApp(t *testing.T) {
	inputs := map[string]task.InputValue{"code": {Secret: "RIGHT"}}
	for front, reason := range map[string]string{fakeApp: "", "org.example.other": "SECRET_OUTSIDE_APP"} {
		p := openShop()
		r := run(t, filteredPhone{p, func(screen *adapters.Screen) {
			for i, e := range screen.Elements {
				if e.Role == adapters.RoleField && p.title() == "Contact us" {
					screen.Package = front
				}
				if e.Text == secrets["RIGHT"] {
					screen.Elements[i].Text = task.SecretMask("code")
				}
			}
		}}, local.New(), agent.Turn{Goal: "Open Contact us and type ${code} into Message", App: fakeApp, Inputs: inputs})
		if r.reason() != reason || r.verified() != (reason == "") || (p.root.find("Message").text == secrets["RIGHT"]) != (reason == "") {
			t.Errorf("in %s: %v", front, r)
		}
	}
}

func TestASecretApprovesNoOtherButton(t *testing.T) {
	p := newPhone(layouts[0], menu("Kiosk", field("Password"), button("Change password", ""), button("OK", "")))
	p.inApp = true
	for _, name := range []string{"Change password", "OK"} {
		r := run(t, p, local.New(), agent.Turn{Goal: "Type the password and tap " + name, App: fakeApp, Inputs: account("RIGHT")})
		if r.reason() != "RISK_NOT_ALLOWED" || changed(nil, p.root) != "" || p.root.find("Password").text != secrets["RIGHT"] {
			t.Errorf("%s: %v", name, r)
		}
	}
}

func TestTheOperatorsRiskWordsAndTheBudgetsHold(t *testing.T) {
	p := openShop()
	words := map[task.Risk][]string{task.Money: {"add to basket"}}
	r := run(t, p, local.New(), agent.Turn{Goal: "Open Blue mug and tap Add to basket", App: fakeApp, RiskWords: words})
	if r.reason() != "RISK_NOT_ALLOWED" || changed(nil, p.root) != "" || r.Considered[0].Gate != "RISK_NOT_ALLOWED" || !r.Considered[0].Chosen {
		t.Errorf("considered %+v after %v", r.Considered, r)
	}
	for reason, turn := range map[string]agent.Turn{"MAX_MODEL_CALLS": {CallsLeft: -1}, "MAX_STEPS": {StepsLeft: -1}} {
		turn.Goal, turn.App, turn.Screen = "Open Basket", fakeApp, openShop().observe()
		if d, err := agent.Decide(t.Context(), local.New(), turn); err != nil || d.Failure == nil || d.Failure.Category != task.StepLimit || d.Failure.Reason != reason {
			t.Errorf("want %s: %+v, %v", reason, d, err)
		}
	}
}

func TestMemoryFromBeforeInputsStillLoads(t *testing.T) {
	const stored = `{"format":1,"todo":[{"kind":"open","name":"Basket"}],"progress":{"moves":1},"app":"org.example.prefs","atlas":{}}`
	if r := run(t, openShop(), local.New(), agent.Turn{Goal: "Open Basket", App: fakeApp, Memory: []byte(stored)}); !r.verified() {
		t.Error(r)
	}
}
