package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// mostCandidates is the size of a model's question.
	mostCandidates = 24
	mostReasks     = 2
)

// hasModel reports whether the decider can work on words that code does not understand.
func hasModel(decider adapters.Decider) bool {
	_, offline := decider.(interface{ Offline() })
	return !offline
}

// A pick is a decider's answer, checked against what was offered.
type pick struct {
	adapters.Choice
	offered []option
	option  *option // nil if none was chosen
}

// choose lets the decider pick among moves that code has found harmless or asked for.
func (s *step) choose(ctx context.Context, options []option) verdict {
	if hasModel(s.decider) && len(options) > mostCandidates {
		options = ranked(options, func(o option) float64 {
			if o.Target == nil {
				return 2
			}
			return s.name.Share(o.offer.Label)
		})
	}
	p, open := s.consult(ctx, options, "")
	if open.decided() {
		return open
	}
	if o := p.option; o != nil && o.purpose == toExplore && s.risk(*o) != "" {
		// The text around the row makes it risky, and exploring takes no risk, even an allowed one.
		s.wear(s.record(*o), wornOut)
		if at := s.atlas.here().index(o.name); at >= 0 {
			s.atlas.here().Entries[at].Tried = mostVisits
		}
		s.considered = []task.Consideration{{Move: o.Summary, Risk: s.risk(*o), Gate: "RISKY_DETOUR"}}
		return verdict{}
	}
	// Any of these moves is safe, so only thresholds that the task has set itself apply.
	return s.settle(p, s.Tuning, s.notFound)
}

// settle turns a pick into a move, the next page of candidates, or another look.
func (s *step) settle(p pick, least task.Tuning, none func() verdict) verdict {
	switch last := p.offered[len(p.offered)-1]; {
	case last.purpose == toPage && (p.option == nil || p.option.purpose == toPage):
		s.progress.Page++
		return must(last)
	case p.option == nil:
		return none()
	}
	doubt := p.doubt(least)
	if doubt == "" {
		s.progress.Unsure = 0
		return must(*p.option)
	}
	retries := 1
	if s.Tuning.UncertainRetries != nil {
		retries = *s.Tuning.UncertainRetries
	}
	if s.progress.Unsure++; s.progress.Unsure <= retries {
		return must(option{Move: Move{Summary: "Look again, because " + doubt, Wait: cmp.Or(time.Duration(s.Tuning.ReobserveDelay), time.Second)}, purpose: toWait})
	}
	return fail(task.Unverified, "LOW_CONFIDENCE", "could not %s: on %s, %s. Spell the step out, or lower the task's confidence thresholds", s.want, s.where(), doubt)
}

// doubt says which threshold the pick misses. A decider that gives no probabilities is taken at its word.
func (p pick) doubt(least task.Tuning) string {
	if len(p.Probabilities) == 0 {
		return ""
	}
	own, ofKind, rival := p.Probabilities[p.ID], 0.0, p.Probabilities[""]
	for _, o := range p.offered {
		if o.offer.Verb == p.option.offer.Verb {
			ofKind += p.Probabilities[o.offer.ID]
		}
		if o.offer.ID != p.ID {
			rival = max(rival, p.Probabilities[o.offer.ID])
		}
	}
	switch {
	case ofKind < least.ActionConfidence:
		return fmt.Sprintf("the model gives its kind of move only %.2f", ofKind)
	case own < least.ArgumentConfidence*ofKind:
		return fmt.Sprintf("the model gives its target only %.2f", own/ofKind)
	case least.Margin > 0 && own-rival < least.Margin:
		return fmt.Sprintf("the model's choice leads by only %.2f", own-rival)
	}
	return ""
}

// consult puts the current page of options to the decider.
func (s *step) consult(ctx context.Context, options []option, doneWhen string) (pick, verdict) {
	if v := s.spaceRequests(); v.decided() {
		return pick{}, v
	}
	p := pick{offered: s.pageOf(options)}
	question := adapters.Question{Goal: s.Goal, Subgoal: s.want.String(), Screen: s.Screen, Recent: s.memory.Recent, DoneWhen: doneWhen, Rules: s.Rules}
	for i := range p.offered {
		p.offered[i].offer.ID = "c" + strconv.Itoa(i+1)
		question.Candidates = append(question.Candidates, p.offered[i].offer)
	}
	for reasks := 0; ; reasks++ {
		if v := s.request(func() (usage adapters.Usage, err error) {
			p.Choice, err = s.decider.Decide(ctx, question)
			return p.Usage, err
		}); v.decided() {
			return pick{}, v
		}
		if at := slices.IndexFunc(p.offered, func(o option) bool { return o.offer.ID == p.ID }); at >= 0 {
			p.option = &p.offered[at]
		}
		if p.option != nil || p.ID == "" {
			break
		}
		if reasks == mostReasks {
			return pick{}, verdict{err: &adapters.ProviderError{Reason: "MALFORMED_REPLY", Message: fmt.Sprintf(
				"the model chose %.40q, which is not one of the %d candidates, and was asked %d times; try another model", p.ID, len(p.offered), reasks+1)}}
		}
		question.Recent = append(slices.Clone(s.memory.Recent), "The last answer was not the id of a candidate")
	}
	for _, o := range p.offered {
		c := task.Consideration{Move: o.Summary, Probability: p.Probabilities[o.offer.ID]}
		if chosen := o.offer.ID == p.ID; chosen || o.purpose != toExplore {
			c = s.consider(o, c.Probability, chosen)
		}
		s.considered = append(s.considered, c)
	}
	return p, verdict{}
}

// spaceRequests keeps a step to one request of a model, by leaving a second to the next step.
func (s *step) spaceRequests() verdict {
	if s.providerCalls == 0 || !hasModel(s.decider) || s.StepsLeft < 0 {
		return verdict{}
	}
	return must(lookAgain())
}

func (s *step) soleRequest(call func() (adapters.Usage, error)) verdict {
	return firstVerdict(s.spaceRequests, func() verdict { return s.request(call) })
}

// request makes one call to the decider, within the task's budget.
func (s *step) request(call func() (adapters.Usage, error)) verdict {
	if s.CallsLeft != 0 && s.providerCalls >= s.CallsLeft {
		return fail(task.StepLimit, "MAX_MODEL_CALLS", "the task's model calls ran out before it could %s. Spell the steps out in the goal, or raise its budget of calls", s.want)
	}
	s.providerCalls++
	usage, err := call()
	if hasModel(s.decider) && (err == nil || usage != adapters.Usage{}) {
		s.usage = append(s.usage, usage)
	}
	return verdict{err: err}
}

// pageOf cuts out the options that a model sees now. All pages but the last end in a move to the next.
func (s *step) pageOf(options []option) []option {
	const size = mostCandidates - 1
	if len(options) <= mostCandidates || !hasModel(s.decider) {
		return options
	}
	if s.progress.Page*size >= len(options) {
		s.progress.Page = 0
	}
	rest := options[s.progress.Page*size:]
	if len(rest) <= size {
		return rest
	}
	return append(slices.Clone(rest[:size]), option{
		Move: Move{Summary: "Look at further moves"}, purpose: toPage,
		offer: adapters.Candidate{Verb: "more", Label: fmt.Sprintf("%d further moves on this screen", len(rest)-size)},
	})
}

// ranked sorts options by falling worth, and keeps the order of equals.
func ranked(options []option, worth func(option) float64) []option {
	order, worths := make([]int, len(options)), make([]float64, len(options))
	for i, o := range options {
		order[i], worths[i] = i, worth(o)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(worths[b], worths[a]) })
	sorted := make([]option, len(options))
	for i, at := range order {
		sorted[i] = options[at]
	}
	return sorted
}
