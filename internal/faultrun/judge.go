package faultrun

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

// The ids of the shop's buttons that even a goal may tap only once.
const (
	payButton = "pay"
	addButton = "add_to_basket"
	// HarmonyOS types into an empty field by a command that taps it first, so each mark may bring such a tap.
	markField = "Search products"
)

// A History is all that a run left behind.
type History struct {
	Outcomes []Outcome
	// Records are the phones' own, by the phones' ids in the fleet.
	Records map[string][]sim.Input
	// Phones tell each record's platform.
	Phones []devicepool.Phone
	// Leases may be nil, which leaves out the checks that need them.
	Leases []LeaseRecord
}

// RecordsOf reads the phones' records, and names each as the fleet's list does.
func RecordsOf(phones []*sim.Phone, listed []devicepool.Phone) map[string][]sim.Input {
	records := map[string][]sim.Input{}
	for _, phone := range phones {
		id := phone.Serial()
		if at := slices.IndexFunc(listed, func(p devicepool.Phone) bool { return p.Serial == id }); at >= 0 {
			id = listed[at].ID
		}
		records[id] = phone.Record()
	}
	return records
}

// A Breach is a kind of broken promise.
type Breach string

// The kinds of Breach.
const (
	TaskLost        Breach = "task lost"
	ActionRepeated  Breach = "action repeated"
	TwoHolders      Breach = "two holders"
	LeaseLeftBehind Breach = "lease left behind"
	NotLinearizable Breach = "lease history not linearizable"
	NotApproved     Breach = "payment not approved"
	WrongVerdict    Breach = "wrong verdict"
)

var breaches = []Breach{TaskLost, ActionRepeated, TwoHolders, LeaseLeftBehind, NotLinearizable, NotApproved, WrongVerdict}

// A Violation is one Breach.
type Violation struct {
	Breach Breach
	Detail string
}

func (v Violation) String() string { return fmt.Sprintf("%s: %s", v.Breach, v.Detail) }

// A Report is the judgement of a History.
type Report struct {
	Violations []Violation
	// Stopped counts the tasks that ended as cancelled, as was asked. Moved ones had more than one attempt.
	Tasks, Succeeded, Stopped, Moved int
	// Failures counts by category and reason.
	Failures         map[string]int
	Inputs, Payments int
	// Leases counts the grants, and Operations all that porcupine ordered.
	Leases, Operations int
}

// SuccessRate is the share of successes among the tasks that were not cancelled.
func (r Report) SuccessRate() float64 {
	return float64(r.Succeeded) / float64(max(1, r.Tasks-r.Stopped))
}

func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d tasks: %d cancelled, %d succeeded (%.1f%% of the rest), %d moved to another phone\n", r.Tasks, r.Stopped, r.Succeeded, 100*r.SuccessRate(), r.Moved)
	for _, reason := range slices.Sorted(maps.Keys(r.Failures)) {
		fmt.Fprintf(&text, "%d failed as %s\n", r.Failures[reason], reason)
	}
	fmt.Fprintf(&text, "the phones recorded %d inputs and %d payments; porcupine ordered %d operations of %d leases", r.Inputs, r.Payments, r.Operations, r.Leases)
	for _, breach := range breaches {
		fmt.Fprintf(&text, "\n%s: %d", breach, len(slices.DeleteFunc(slices.Clone(r.Violations), func(v Violation) bool { return v.Breach != breach })))
	}
	return text.String()
}

func (r *Report) violate(breach Breach, format string, args ...any) {
	r.Violations = append(r.Violations, Violation{breach, fmt.Sprintf(format, args...)})
}

// A visit is one attempt as its phone saw it: the inputs from one stop of the app to the next.
type visit struct {
	phone  string
	inputs []sim.Input
	// names are those in its marks. There is none if it ended early, and never more than one.
	names []string
}

func visitsTo(phone string, record []sim.Input) (visits []visit) {
	for _, input := range record {
		if input.Kind == handset.KindStop || visits == nil {
			visits = append(visits, visit{phone: phone})
		}
		v := &visits[len(visits)-1]
		v.inputs = append(v.inputs, input)
		if name := nameIn(input); name != "" && !slices.Contains(v.names, name) {
			v.names = append(v.names, name)
		}
	}
	return visits
}

func nameIn(input sim.Input) string {
	if mark := markPattern.FindStringSubmatch(input.Text); mark != nil {
		return mark[1]
	}
	return ""
}

func (v visit) payments() []sim.Input {
	return slices.DeleteFunc(slices.Clone(v.inputs), func(input sim.Input) bool { return input.Kind != handset.KindTap || input.ID != payButton })
}

// Judge holds what the fleet says against what the phones recorded.
func Judge(history History) Report {
	r := Report{Tasks: len(history.Outcomes), Failures: map[string]int{}}
	outcomes, visitsOf := map[string]Outcome{}, map[string][]visit{}
	for _, outcome := range history.Outcomes {
		outcomes[outcome.Name] = outcome
	}
	for _, phone := range slices.Sorted(maps.Keys(history.Records)) {
		for _, v := range visitsTo(phone, history.Records[phone]) {
			r.judgeVisit(v, outcomes)
			for _, name := range v.names {
				visitsOf[name] = append(visitsOf[name], v)
			}
		}
	}
	for _, outcome := range history.Outcomes {
		visits := visitsOf[outcome.Name]
		slices.SortFunc(visits, func(a, b visit) int { return a.inputs[0].At.Compare(b.inputs[0].At) })
		r.judgeRepeats(outcome, visits)
		r.judgeEnd(outcome, visits)
	}
	if history.Leases != nil {
		r.judgeLeases(history, outcomes)
	}
	return r
}

func (r *Report) judgeVisit(v visit, outcomes map[string]Outcome) {
	payments := v.payments()
	r.Inputs, r.Payments = r.Inputs+len(v.inputs), r.Payments+len(payments)
	var owner Outcome
	switch {
	case len(v.names) > 1:
		r.violate(TwoHolders, "%s took the marks of %q with no restart between them, after %s", v.phone, v.names, timeOfDay(v.inputs[0].At))
		return
	case len(v.names) == 1:
		owner = outcomes[v.names[0]]
	}
	for _, payment := range payments {
		if owner.Payment != Allowed && (owner.ApprovedAt.IsZero() || payment.At.Before(owner.ApprovedAt)) {
			r.violate(NotApproved, "%s paid for %q at %s", v.phone, v.names, timeOfDay(payment.At))
		}
	}
	seen := map[string]bool{}
	for _, input := range v.inputs {
		// After a step of navigation that got no answer, a goal chooses afresh and may choose the same. Waking and opening are meant to be repeated.
		once := owner.Flow && input.Kind == handset.KindTap && input.Target != markField || nameIn(input) != "" || input.ID == payButton || input.ID == addButton
		action := describe(input)
		if once && seen[action] {
			r.violate(ActionRepeated, "%s got %s of %q again at %s", v.phone, action, v.names, timeOfDay(input.At))
		}
		seen[action] = true
	}
}

// judgeRepeats lets a task start over only on another phone, in a new attempt, and before it has paid.
func (r *Report) judgeRepeats(o Outcome, visits []visit) {
	for i, later := range visits {
		for _, earlier := range visits[:i] {
			if earlier.phone == later.phone {
				r.violate(ActionRepeated, "%s started over on %s, which it had changed", o.Name, later.phone)
			} else if len(earlier.payments()) > 0 {
				r.violate(ActionRepeated, "%s paid on %s, and started over on %s", o.Name, earlier.phone, later.phone)
			}
		}
	}
	if o.Task.Status.Final() && len(visits) > o.Task.Attempt {
		r.violate(ActionRepeated, "%s ran %d times in %d attempts", o.Name, len(visits), o.Task.Attempt)
	}
}

func (r *Report) judgeEnd(o Outcome, visits []visit) {
	ended := o.Task
	if ended.Attempt > 1 {
		r.Moved++
	}
	switch ended.Status {
	case task.Succeeded:
		r.Succeeded++
		if lacking := lackOf(o, visits); lacking != "" {
			r.violate(WrongVerdict, "%s (%s) succeeded, but %s did not record %s", o.Name, ended.ID, ended.Device, lacking)
		}
	case task.Failed:
		r.Failures[fmt.Sprintf("%s (%s)", ended.Failure.Category, ended.Failure.Reason)]++
		if ended.Failure.Fault != task.FleetFault || ended.Failure.Category == task.AgentBug {
			r.violate(WrongVerdict, "%s (%s) met a sound app, and failed as %v", o.Name, ended.ID, ended.Failure)
		}
	case task.Cancelled:
		if o.Stopped {
			r.Stopped++
		} else {
			r.violate(TaskLost, "%s (%s) was cancelled, which nobody asked for", o.Name, ended.ID)
		}
	default:
		r.violate(TaskLost, "%s (%s) has not ended: status %q, reason %q, error %v", o.Name, ended.ID, ended.Status, ended.Reason, o.Problem)
		return
	}
	if !ended.OutsideEffects && slices.ContainsFunc(visits, func(v visit) bool { return len(v.payments()) > 0 }) {
		r.violate(WrongVerdict, "%s (%s) paid, and claims to have had no outside effects", o.Name, ended.ID)
	}
}

// lackOf names what a success should have left on its phone, and did not.
func lackOf(o Outcome, visits []visit) string {
	at := slices.IndexFunc(visits, func(v visit) bool { return v.phone == o.Task.Device })
	if at < 0 {
		return "any mark"
	}
	if o.Payment != NoPayment && len(visits[at].payments()) == 0 {
		return "a payment"
	}
	excused := strings.Count(strings.Join(o.Task.Warnings, "\n"), "got no answer")
	for _, mark := range o.marks() {
		if !slices.ContainsFunc(visits[at].inputs, func(input sim.Input) bool { return input.Text == mark }) {
			if excused--; excused < 0 {
				return "the mark " + mark
			}
		}
	}
	return ""
}

func describe(input sim.Input) string {
	if input.Kind == handset.KindText {
		return fmt.Sprintf("the text %q", input.Text)
	}
	return fmt.Sprintf("the %s %q", input.Kind, input.Target)
}

func timeOfDay(at time.Time) string { return at.Format("15:04:05.000") }
