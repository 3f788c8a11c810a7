package recording

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
)

// Mend keeps a recording's steps before the one that failed, and all of its checks, and adds the agent's way from there.
// A first recording is the mending of an empty one. The error says why the trail cannot be recorded.
func Mend(old Recording, from int, subject Subject, trail []Turn) (Recording, error) {
	w := &writer{Recording: old}
	w.Subject, w.Steps, w.Passwords = subject, slices.Clone(old.Steps[:from]), maps.Clone(old.Passwords)
	if err := w.survey(trail); err != nil {
		return Recording{}, err
	}
	for _, step := range w.Steps {
		if w.page = cmp.Or(step.Claim.Title, step.Page, w.page); step.Kind == backTo {
			w.page = step.Name
		}
	}
	parts := partsOf(trail)
	if len(trail) > 0 && trail[len(trail)-1].Answer != readings(parts) {
		return Recording{}, errors.New("a model chose its answer, or no label on the screen leads to it")
	}
	owed := old.allot(from, parts, true)
	for i, p := range parts {
		if err := w.addPart(p, owed[i]); err != nil {
			return Recording{}, errors.New(w.masked(err.Error()))
		}
	}
	if len(w.Steps) > mostSteps {
		return Recording{}, fmt.Errorf("it takes more than %d steps; split it into subtasks", mostSteps)
	}
	if len(w.Steps) == 0 {
		return Recording{}, errors.New("it neither did nor checked anything on the screen")
	}
	for _, p := range parts {
		for _, input := range p.Uses {
			secret := strings.HasPrefix(subject.Inputs[input], secretMark)
			w.Literal = w.Literal || !secret && !slices.ContainsFunc(w.Steps, func(step Step) bool { return step.reads(variableOf(input)) })
		}
	}
	if strings.Contains(w.Source(), secretMark) {
		return Recording{}, errors.New("the screen showed a secret that is none of the task's inputs")
	}
	return w.Recording, nil
}

// secretMark begins every task.SecretMask.
const secretMark = "‹secret:"

func (s Step) reads(variable string) bool {
	return strings.Contains(s.Text+s.Target.Target+s.Claim.String(), "${"+variable+"}")
}

type writer struct {
	Recording
	values values
	// page is the title that the steps so far are known to have reached.
	page string
	// aided says that the steps of a plan have worked on the requirement to come.
	aided bool
}

// survey finds what rules a recording out, and the passwords that must stay out of it.
func (w *writer) survey(trail []Turn) error {
	inputOf := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(w.Inputs)) {
		if other, taken := inputOf[variableOf(name)]; taken {
			return fmt.Errorf("a flow cannot tell the inputs %q and %q apart; rename one", other, name)
		}
		inputOf[variableOf(name)] = name
	}
	for _, turn := range trail {
		if at := slices.IndexFunc(turn.Notes, func(n agent.Note) bool { return n.Kind == agent.Obstacle }); at >= 0 {
			return errors.New(turn.Notes[at].Name)
		}
		m := turn.Move
		if m == nil || m.Action == nil || m.Action.Kind != adapters.TypeText {
			continue
		}
		if strings.Contains(m.Action.Text, "${") {
			return errors.New("it types ${, which a flow would read as a variable")
		}
		if m.Target.Password && m.Secret == "" && !slices.Contains(slices.Collect(maps.Values(valuesOf(w.Subject, w.Passwords))), m.Action.Text) {
			name := "password"
			for n := 2; w.Inputs[name]+w.Passwords[name] != ""; n++ {
				name = "password" + strconv.Itoa(n)
			}
			if w.Passwords == nil {
				w.Passwords = map[string]string{}
			}
			w.Passwords[name] = m.Action.Text
		}
	}
	w.values = valuesOf(w.Subject, w.Passwords)
	return nil
}

// addPart writes a part's moves and then its checks: those that an earlier recording had for it, or else its own.
func (w *writer) addPart(p part, checks []Step) (err error) {
	w.Unproved = w.Unproved || !p.Proved && !p.Aid
	if checks == nil {
		if checks, err = w.checksFor(p); err != nil {
			return err
		}
	}
	w.aided = p.Aid && (w.aided || len(p.acts()) > 0)
	guards, turned := p.canGuard() && len(checks) > 0, !p.Sets
	for _, m := range p.direct() {
		if len(w.Steps) == 0 && !w.Continues && (m.Target != nil || m.Kind == agent.GoesBack) && m.Kind != agent.TapsIcon {
			w.startAt(m.on, m.Resume)
		}
		if w.startsFurtherBack(m) {
			continue
		}
		step, err := w.stepFor(p, m)
		if err != nil {
			return err
		}
		if m.Kind == agent.Acts && step.Kind != launch && guards {
			if guard := guardOf(checks[0].Claim); guard != (agent.Claim{}) && mapTexts(guard, w.values.fill).HoldsOn(m.on) {
				step.Guard, step.GuardNear = guard, w.nearClaim(guard, m.on)
			}
			guards = false
		}
		turned = turned || step.Kind == setSwitch
		w.add(step, m.on, m.Resume)
		if step.Kind == launch && (m.Open || w.Continues) { // the agent took whatever page the app resumed at
			w.startAt(m.then, m.Resume)
		}
	}
	if !turned { // it was in position on this phone, and may not be on the next
		w.add(w.switchStep(p, p.screen), p.screen, p.Resume)
	}
	if p.Of == goal.App && !slices.ContainsFunc(p.moves, move.launches) && p.screen.Dialog == "" {
		w.add(Step{Kind: launch, Text: p.screen.Package}, p.screen, p.Resume)
	}
	for _, step := range checks {
		w.add(step, p.screen, step.Resume)
	}
	return nil
}

// startAt brings any phone to the page that this one happened to show.
func (w *writer) startAt(s adapters.Screen, resume []byte) {
	switch {
	case s.Dialog != "":
	case agent.IsHome(s):
		w.add(Step{Kind: pressKey, Text: string(adapters.KeyHome)}, s, resume)
	default:
		w.add(Step{Kind: backTo, Text: s.Package, Name: w.titleOf(s)}, s, resume)
	}
}

// startsFurtherBack takes a return from the starting page as a start on the page that it led to.
func (w *writer) startsFurtherBack(m move) bool {
	last := len(w.Steps) - 1
	if m.Kind != agent.GoesBack || last < 0 || w.Steps[last].Kind != backTo || w.Steps[last].Text != m.then.Package || m.then.Dialog != "" {
		return false
	}
	w.page = w.titleOf(m.then)
	w.Steps[last].Name = w.page
	return true
}

// add has a step wait for the page that it was made on, if that is a new one.
func (w *writer) add(step Step, on adapters.Screen, resume []byte) {
	title := w.titleOf(on)
	switch {
	case step.When != "":
	case step.Kind == launch, step.Kind == openSettings, step.Kind == change:
		w.page = ""
	case step.Kind == verify && step.Claim.Package != "" && step.Claim.Title == "", step.Claim.Home, step.Kind == pressKey && step.Text == string(adapters.KeyHome):
	case step.Kind == backTo, step.Claim.Title != "", title == w.page:
		w.page = title
	default:
		step.Page, w.page = title, title
	}
	step.Resume = resume
	w.Steps = append(w.Steps, step)
}

func (w *writer) titleOf(s adapters.Screen) string {
	if agent.IsHome(s) {
		return ""
	}
	return blur(w.values.name(page.Read(s).Title), w.Goal)
}
