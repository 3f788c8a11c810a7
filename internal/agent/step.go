package agent

import (
	"context"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A step is one call of Decide.
type step struct {
	Turn
	decider  adapters.Decider
	view     page.View
	memory   *memory
	progress *progress
	atlas    *atlas

	want goal.Requirement
	name terms.Name // want.Name
	// moved is the move that led to this screen, or nil if none was sent.
	moved         *sentMove
	providerCalls int
	usage         []adapters.Usage
	considered    []task.Consideration
	notes         []Note
	proof         Note // what is known of the requirement that is about to be met
	// foreign says that the page edits content that is not the task's.
	foreign   bool
	doorsSeen map[string]bool // by path
	risks     map[riskKey][]task.Risk
	intents   map[string]intent // by their words
}

// A verdict is what a step makes of the screen for the current requirement.
// The zero verdict has no opinion.
type verdict struct {
	met     bool     // the evidence has been recorded
	move    *option  // code leaves no choice
	options []option // the decider chooses
	ask     *task.Question
	failure *task.Failure
	err     error // the decider's
}

func must(o option) verdict { return verdict{move: &o} }

func fail(category task.Category, reason, format string, args ...any) verdict {
	return verdict{failure: task.Fail(category, reason, format, args...)}
}

func (v verdict) decided() bool {
	return v.met || v.move != nil || len(v.options) > 0 || v.ask != nil || v.failure != nil || v.err != nil
}

func firstVerdict(judges ...func() verdict) verdict {
	for _, judge := range judges {
		if v := judge(); v.decided() {
			return v
		}
	}
	return verdict{}
}

func newStep(decider adapters.Decider, turn Turn, m *memory) *step {
	return &step{
		Turn: turn, decider: decider, view: page.Read(turn.Screen),
		memory: m, progress: &m.Progress, atlas: &m.Atlas,
		risks: map[riskKey][]task.Risk{}, intents: map[string]intent{}, doorsSeen: map[string]bool{},
	}
}

func (s *step) decide(ctx context.Context) (Decision, error) {
	if len(s.Memory) == 0 {
		s.planFirst()
	}
	s.hear()
	s.takeUp()
	s.learn()
	for {
		v := s.judge(ctx)
		if v.met {
			s.noteMet()
		}
		switch {
		case v.err != nil:
			return Decision{}, v.err
		case v.failure != nil && s.escalate(v.failure):
		case v.failure != nil:
			return Decision{Failure: v.failure}, nil
		case v.ask != nil:
			return Decision{Ask: v.ask}, nil
		case v.move != nil:
			return s.send(*v.move), nil
		case v.met && len(s.memory.Todo) == 1 && s.needsReview():
			s.memory.Todo = append(s.memory.Todo, goal.Requirement{Kind: goal.Review})
			s.advance()
		case v.met && len(s.memory.Todo) == 1:
			return s.finish(), nil
		case v.met:
			s.advance()
		}
	}
}

// judge has no opinion only when it has changed what is to be done.
func (s *step) judge(ctx context.Context) verdict {
	if v := firstVerdict(s.resolve, s.lockedOut, s.blockedScreen); v.decided() {
		return v
	}
	switch {
	case s.memory.Plan.Due:
		return s.plan(ctx)
	case s.want.Kind == goal.Review:
		return s.review(ctx)
	case s.want.Kind == goal.Free:
		s.memory.Roamed = true
		return firstVerdict(s.climb, func() verdict { return s.roam(ctx) })
	}
	enter := s.enterApp
	if s.want.Recheck && s.want.Kind != goal.App {
		enter = func() verdict { return verdict{} } // the plan has chosen the app
	}
	v := firstVerdict(s.undoFlip, s.useTool, enter, s.climb, s.pursue, s.challenged, s.dismissDialog, s.recheck, s.explore, s.notFound)
	if len(v.options) > 0 {
		return s.choose(ctx, v.options)
	}
	return v
}

func (s *step) finish() Decision {
	return Decision{Finish: &Finish{
		Verified: !s.memory.Unproved, Evidence: s.memory.Evidence,
		Answer: strings.Join(s.memory.Answers, "; "), Warnings: s.memory.Warnings,
	}}
}

// advance takes up the next requirement.
func (s *step) advance() {
	m := s.memory
	done := m.Todo[0]
	m.Previous, m.Todo = s.want, m.Todo[1:]
	m.Previous.Body = "" // it may be a password
	m.Led = s.want.Kind != goal.App && (m.Led || s.want.Kind != goal.Type)
	m.Made = m.Made && (s.want.Planned || m.Todo[0].Kind == goal.Review)
	m.Saved = m.Saved && m.Made
	if _, plans := s.planner(); plans {
		m.Plan.Finished = append(m.Plan.Finished, done.String())
	}
	next := progress{}
	if s.want.Kind == goal.App {
		next.Moves = s.progress.Moves // opening the app is a part of looking in it
	}
	s.begin(next)
}

// begin starts afresh on the first requirement that is left.
func (s *step) begin(fresh progress) {
	*s.progress, s.moved = fresh, nil
	s.atlas.restart()
	s.takeUp()
	s.survey()
}

func (s *step) takeUp() {
	s.want = s.memory.Todo[0]
	s.name = terms.NewName(s.want.Name)
	// What the last move taught is judged by the inputs' values. A question about them is put later.
	pending := s.memory.Pending
	s.resolve()
	s.memory.Pending = pending
}

// proved records what code saw for the current requirement.
func (s *step) proved(format string, args ...any) verdict {
	s.proof.Proved = true
	s.memory.Evidence = append(s.memory.Evidence, task.Evidence{
		Requirement: s.want.String(), Satisfied: true, Observed: fmt.Sprintf(format, args...), Package: s.Screen.Package,
	})
	return verdict{met: true}
}

// unproved lets the task go on after a requirement that was carried out with no sign of its effect.
func (s *step) unproved(doubt string) verdict {
	s.memory.Unproved = true
	s.memory.Warnings = append(s.memory.Warnings, fmt.Sprintf("the agent has no proof for the step `%s`: %s", s.want, doubt))
	return verdict{met: true}
}

// leaveToExpect is unproved if the task's own checks will judge, and a failure otherwise.
func (s *step) leaveToExpect(doubt string) verdict {
	if s.HasExpect {
		return s.unproved(doubt)
	}
	return fail(task.Unverified, "NO_EVIDENCE",
		"no proof for the step `%s`: %s. If that is how the app works, add `expect` or --expect-text to say what success looks like", s.want, doubt)
}

// wait looks again, up to the given number of times in a row.
func (s *step) wait(times int) verdict {
	if s.progress.Waits >= times {
		return verdict{}
	}
	s.progress.Waits++
	return must(lookAgain())
}

func (s *step) changedSince(move *sentMove) bool { return move.Fingerprint != s.Screen.Fingerprint }

// content hashes what the page says outside its fields.
func (s *step) content() uint64 {
	hash := fnv.New64a()
	for _, row := range s.view.Rows {
		if len(s.view.Fields) == 0 || row.Element.Bounds.Top >= s.view.Fields[0].Element.Bounds.Bottom {
			hash.Write([]byte(row.Name + "\n"))
		}
	}
	return hash.Sum64()
}

// where names the screen for a message.
func (s *step) where() string {
	kind := "page"
	if s.Screen.Dialog != "" {
		kind = "dialog"
	}
	if s.view.Title == "" {
		return fmt.Sprintf("an untitled %s of %s", kind, s.Screen.Package)
	}
	return fmt.Sprintf("the %s %.80q", kind, s.view.Title)
}

// pursue proves the requirement on this screen, or acts on what it names there.
func (s *step) pursue() verdict {
	if s.progress.Search == searchTyping {
		return s.continueSearch()
	}
	switch s.want.Kind {
	case goal.Open, goal.View:
		return s.openPage()
	case goal.See:
		return s.seeText()
	case goal.Read, goal.Assert:
		return firstVerdict(s.readValue, s.openNamedRow)
	case goal.Tap:
		return s.tapNamed()
	case goal.Do:
		return s.runCommand()
	case goal.Confirm:
		return s.confirm()
	case goal.Switch:
		return s.setSwitch()
	case goal.Choose:
		return firstVerdict(s.setSlider, s.chooseOption)
	case goal.SignIn:
		return s.signIn()
	case goal.Create:
		return s.create()
	case goal.Type:
		return s.typeText()
	case goal.Search:
		return s.search()
	case goal.Press:
		return s.pressKey()
	case goal.Scroll:
		return s.scrollOnce()
	default:
		return fail(task.AgentBug, "UNKNOWN_REQUIREMENT", "this version cannot %s. Run one version of fleetd on all servers", s.want)
	}
}

// unchanged ends a requirement whose tap shows no effect. A second tap could undo a slow first one.
func (s *step) unchanged() verdict {
	if v := s.wait(2); v.decided() {
		return v
	}
	if act := s.progress.Act; act.Outcome == task.Unknown {
		return s.unanswered(act)
	}
	return fail(task.CheckFailed, "NO_EFFECT", "could not %s: after %s, %s does not show the change. Check it by hand; the app may refuse it",
		s.want, s.progress.Act.Summary, s.where())
}

func (s *step) unanswered(act *sentMove) verdict {
	return fail(task.OutcomeUnknown, "UNANSWERED_ACTION",
		"%s was sent without an answer, and the screen does not show whether it happened. It was not repeated; check its effect before you submit the task again", act.Summary)
}
