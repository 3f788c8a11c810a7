package agent_test

import (
	"hash/fnv"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/seeded"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A forest makes menu trees whose names are unique but share words.
type forest struct {
	names []string
	paths map[*item][]string
}

func newForest(t *rapid.T) *forest {
	var names []string
	for _, first := range []string{"Amber", "Birch", "Cedar", "Dune", "Ember", "Fjord", "Grove"} {
		for _, second := range []string{"harbor", "island", "jetty", "kiln", "lagoon", "meadow", "nook", "orchard"} {
			names = append(names, first+" "+second)
		}
	}
	return &forest{names: rapid.Permutation(names).Draw(t, "names"), paths: map[*item][]string{}}
}

func (f *forest) grow(t *rapid.T, parent *item, depth, width int) *item {
	for range rapid.IntRange(1, width).Draw(t, "width") {
		if len(f.names) == 1 {
			break // one name stays unused
		}
		name := f.names[0]
		f.names = f.names[1:]
		child := []*item{menu(name), menu(name), toggle(name, false), toggle(name, true), header(name), button("Delete "+name, "")}[rapid.IntRange(0, 5).Draw(t, "kind")]
		parent.items, f.paths[child] = append(parent.items, child), append(slices.Clone(f.paths[parent]), child.name)
		if child.kind == pageItem && depth > 1 {
			f.grow(t, child, depth-1, max(2, width/2))
		}
	}
	return parent
}

func (f *forest) pick(t *rapid.T, root *item, kinds ...itemKind) *item {
	var items []*item
	root.walk(func(it *item) {
		if it != root && slices.Contains(kinds, it.kind) {
			items = append(items, it)
		}
	})
	if len(items) == 0 {
		t.Skip("the tree has no such item")
	}
	return items[rapid.IntRange(0, len(items)-1).Draw(t, "item")]
}

func (f *forest) phone(t *rapid.T, depth, width int) *fakePhone {
	p := newPhone(rapid.SampledFrom(layouts).Draw(t, "layout"), f.grow(t, menu("Settings"), depth, width))
	if rapid.Bool().Draw(t, "left open") {
		p.leaveOn(f.paths[f.pick(t, p.root, pageItem)]...)
	}
	return p
}

// erratic picks at random, but the same for the same question.
func erratic(seed byte) adapters.Decider {
	return deciderFunc(func(question adapters.Question) (adapters.Choice, error) {
		hash := fnv.New32a()
		hash.Write(append([]byte(question.Screen.Fingerprint), seed, byte(len(question.Recent))))
		return adapters.Choice{ID: question.Candidates[int(hash.Sum32()>>8)%len(question.Candidates)].ID}, nil
	})
}

func goalFor(target *item) string {
	if target.kind == switchItem {
		return "Turn on " + target.name
	}
	return "View " + target.name + " information"
}

func reached(p *fakePhone, target *item) bool {
	return target.kind == switchItem && target.on || p.inApp && p.top().page == target
}

func TestSuccessIsTrueAndNothingElseChangesWhoeverDecides(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		f := newForest(t)
		p := f.phone(t, 3, 12)
		target := menu(f.names[0])
		if rapid.Bool().Draw(t, "exists") {
			target = f.pick(t, p.root, pageItem, switchItem, headerItem)
			target.broken = rapid.IntRange(0, 3).Draw(t, "broken") == 0
		}
		decider := rapid.SampledFrom([]adapters.Decider{local.New(), erratic(rapid.Byte().Draw(t, "seed"))}).Draw(t, "decider")
		before := switchesOf(p.root)
		r := run(t, p, decider, agent.Turn{Goal: goalFor(target), Allow: task.Risks})
		if changes := changed(before, p.root); r.Finish != nil && !reached(p, target) || changes != "" && changes != target.name {
			t.Fatalf("%s: on %q with changes %q after %v", goalFor(target), p.title(), changes, r)
		}
	})
}

func TestAnythingInASmallAppIsFoundWithoutAClue(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		f := newForest(t)
		p := f.phone(t, 2, 3)
		target := f.pick(t, p.root, pageItem, switchItem)
		if r := run(t, p, local.New(), agent.Turn{Goal: goalFor(target)}); !r.verified() || !reached(p, target) {
			t.Fatalf("%s: on %q after %v", goalFor(target), p.title(), r)
		}
	})
}

func TestAnythingOnTheFirstPageOfALongListIsFound(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		f := newForest(t)
		p := newPhone(rapid.SampledFrom(layouts).Draw(t, "layout"), menu("Settings"))
		for i := range rapid.IntRange(1, 25).Draw(t, "length") {
			p.root.items = append(p.root.items, toggle(f.names[i], false))
		}
		p.top().offset = rapid.IntRange(0, max(0, len(p.lines())-p.rows)).Draw(t, "scrolled")
		target := f.pick(t, p.root, switchItem)
		if r := run(t, p, local.New(), agent.Turn{Goal: goalFor(target)}); !r.verified() || !target.on {
			t.Fatalf("%s: %v", goalFor(target), r)
		}
	})
}

// A model that picks at random meets every kind of candidate, and the gate holds for each.
func TestNoOpenStepIsVerifiedOrPassesTheGate(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		p := newPhone(layouts[0], shopApp())
		p.inApp = rapid.Bool().Draw(t, "open")
		model := erratic(rapid.Byte().Draw(t, "seed")).(deciderFunc)
		decider := rapid.SampledFrom([]adapters.Decider{model, plans(model, adapters.PlanStep{Instruction: "Pay", DoneWhen: "paid"})}).Draw(t, "decider")
		goal := rapid.SampledFrom([]string{`Say "hello" to them`, "Why so dear?", "Add some joy", "Open the gift page"}).Draw(t, "goal")
		r := run(t, wanderingPhone{p}, decider, agent.Turn{Goal: goal})
		if changes := changed(nil, p.root); r.verified() || len(r.risks) > 0 || strings.Trim(strings.NewReplacer("Add to basket", "", "消息提醒", "").Replace(changes), ", ") != "" {
			t.Fatalf("%s: changes %q after %v", goal, changes, r)
		}
	})
}

// A wanderingPhone refuses text while no field has the focus.
type wanderingPhone struct{ *fakePhone }

func (p wanderingPhone) perform(action adapters.Action) task.Outcome {
	if action.Kind == adapters.TypeText && p.focus == nil {
		return task.Refused
	}
	return p.fakePhone.perform(action)
}
