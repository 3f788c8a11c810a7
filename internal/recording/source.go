package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	targetWait = 3000 // milliseconds
	popupWait  = 1500
	mostSwipes = 120
	countVar   = "count_before"
)

var notInKey = regexp.MustCompile(`[^\pL\pN]+`)

type node struct {
	ID, Type, Label string
	params          []flow.Field
	step            int
	// branches says that the rest of its step is only for when it is true.
	branches bool
}

func text(name, value string) flow.Field    { return flow.Field{Name: name, Value: flow.String(value)} }
func number(name string, n int) flow.Field  { return flow.Field{Name: name, Value: flow.Int(n)} }
func truth(name string, is bool) flow.Field { return flow.Field{Name: name, Value: flow.Bool(is)} }

func (s Selector) params() []flow.Field {
	params := []flow.Field{text("target", s.Target)}
	if s.Exact {
		params = append(params, truth("exact", true))
	}
	if s.Occurrence > 0 {
		params = append(params, number("occurrence", s.Occurrence))
	}
	return params
}

// must returns a node whose failure ends the flow. success names its variable, unless it fails by itself.
func must(kind, label, success string, params ...flow.Field) node {
	if success != "" {
		params = append(params, text("require", success))
	}
	return node{Type: "ACTION_" + kind, Label: label, params: append(params, text("on_error", "stop"))}
}

func assert(label string, claim agent.Claim, more ...flow.Field) node {
	var params []flow.Field
	for _, condition := range claim.Conditions() {
		if *condition.Text != "" {
			params = append(params, text(condition.Name, *condition.Text))
		}
	}
	if claim.Switch != "" {
		params = append(params, truth("checked", claim.Checked))
	}
	if claim.Home {
		params = append(params, truth("home", true))
	}
	if claim.NoError {
		params = append(params, truth("no_error", true))
	}
	return must("ASSERT_PAGE", label, "", append(params, more...)...)
}

// find never fails, because the node that needs the element says better what is missing.
func find(near Selector) []node {
	if near.Target == "" {
		return nil
	}
	params := append(near.params(), text("direction", "any"), number("max_swipes", mostSwipes), truth("optional", true))
	return []node{{Type: "ACTION_SCROLL_TO", Label: "Find " + near.Target, params: params}}
}

func (s Step) nodes() (nodes []node) {
	if s.Kind == launch && s.Name != "" {
		return s.iconNodes()
	}
	if s.When != "" {
		nodes = append(nodes,
			node{Type: "ACTION_WAIT_FOR_ELEMENT", Label: "Look for " + s.When, params: []flow.Field{text("selector", s.When), number("timeout_ms", popupWait), truth("optional", true)}},
			node{Type: "CONDITION_SWITCH", Label: "If it shows", params: []flow.Field{text("expression", "element_found")}, branches: true})
	}
	if s.Page != "" {
		nodes = append(nodes, assert("Wait for "+s.Page, agent.Claim{Title: s.Page}))
	}
	switch nodes = append(nodes, find(s.GuardNear)...); {
	case s.Guard.Counts():
		nodes = append(nodes, assert("Count "+s.Guard.Counter+s.Guard.Copies, s.Guard, text("output_var", countVar)))
	case s.Guard != agent.Claim{}:
		nodes = append(nodes, assert("Beforehand: "+s.Guard.String(), s.Guard))
	}
	return append(append(nodes, find(s.Near)...), s.mainNode())
}

// iconNodes serve a phone that takes no command to open an app.
func (s Step) iconNodes() []node {
	icon := Selector{Target: s.Name, Exact: true}
	return []node{
		{Type: "ACTION_LAUNCH_APP", Label: "Open " + s.Text, params: []flow.Field{text("package_name", s.Text), truth("optional", true)}},
		{Type: "CONDITION_SWITCH", Label: "If the phone refuses", params: []flow.Field{text("expression", "launch_success == false")}, branches: true},
		Step{Kind: pressKey, Text: "home"}.mainNode(),
		{Type: "ACTION_SCROLL_TO", Label: "Turn to " + s.Name, params: append(icon.params(), text("direction", "right"), truth("optional", true))},
		find(icon)[0],
		Step{Kind: tap, Name: s.Name, Target: icon}.mainNode(),
	}
}

func (s Step) mainNode() node {
	switch s.Kind {
	case launch:
		return must("LAUNCH_APP", "Open "+s.Text, "launch_success", text("package_name", s.Text))
	case backTo:
		return must("BACK_TO", "Start at "+cmp.Or(s.Name, s.Text), "back_success", text("package_name", s.Text), text("title", s.Name))
	case tap:
		return must("CLICK", "Tap "+cmp.Or(s.Name, s.Target.Target), "click_success", append(s.Target.params(), number("timeout_ms", targetWait))...)
	case longPress:
		return must("LONG_PRESS", "Long press "+cmp.Or(s.Name, s.Target.Target), "long_press_success", append(s.Target.params(), number("timeout_ms", targetWait))...)
	case slide:
		return must("SET_SLIDER", fmt.Sprintf("Slide %s to %d%%", s.Name, s.Percent), "slider_success", text("slider", s.Name), number("percent", s.Percent))
	case typeText:
		if s.Text == "" {
			return must("INPUT_TEXT", "Clear "+s.Name, "input_success", text("target", s.Target.Target), truth("allow_empty", true))
		}
		return must("INPUT_TEXT", "Fill in "+s.Name, "input_success", text("target", s.Target.Target), text("text", s.Text))
	case pressKey:
		return must("GLOBAL_KEY", "Press "+s.Text, "key_success", text("key", s.Text))
	case scroll:
		return must("SCROLL", "Scroll "+s.Text, "scroll_success", text("direction", s.Text))
	case setSwitch:
		label := map[bool]string{true: "Turn on ", false: "Turn off "}[s.Claim.Checked] + s.Claim.Switch
		return must("SET_SWITCH", label, "switch_success", text("switch", s.Claim.Switch), truth("checked", s.Claim.Checked))
	case openSettings:
		return must("OPEN_SETTINGS", "Open the "+s.Text+" settings", "open_settings_success", text("page", s.Text))
	case change:
		return must("CHANGE_SETTING", "Set "+s.Name, "change_setting_success", text("setting", s.Name), text("value", s.Text))
	case expect:
		return expectation(s.Expect)
	default:
		if s.Claim.Counts() {
			return assert("Check: "+s.Requirement, s.Claim, text("above", "${"+countVar+"}"))
		}
		return assert("Check: "+s.Requirement, s.Claim)
	}
}

func expectation(c task.Check) node {
	params := []flow.Field{text("text", c.Text), text("no_text", c.NoText), text("exact", c.Exact), text("regex", c.Regex), text("id", c.ID)}
	if c.Checked != nil {
		params = append(params, truth("checked", *c.Checked))
	}
	if c.Within > 0 {
		params = append(params, number("timeout_ms", int(c.Within/1e6)))
	}
	return must("ASSERT_SCREEN", "Expect "+cmp.Or(c.Text, c.Exact, c.Regex, c.ID, "no "+c.NoText), "", params...)
}

// nodes have keys made of their labels, so that a repair renames none that it leaves alone.
func (r Recording) nodes() (nodes []node) {
	taken := map[string]bool{}
	for i, step := range r.Steps {
		for _, n := range step.nodes() {
			key := strings.Trim(fmt.Sprintf("%.40s", notInKey.ReplaceAllString(strings.ToLower(n.Label), "_")), "_")
			n.ID, n.step = key, i
			for repeat := 2; taken[n.ID]; repeat++ {
				n.ID = key + "_" + strconv.Itoa(repeat)
			}
			taken[n.ID], nodes = true, append(nodes, n)
		}
	}
	return nodes
}

// Title is the goal, without the passwords that it spells out.
func (r Recording) Title() string { return r.masked(r.Goal) }

// Source returns the text of the flow.
func (r Recording) Source() string {
	nodes := r.nodes()
	var written []string
	for i, n := range nodes {
		var params []string
		for _, param := range n.params {
			if param.Value.Kind != flow.StringKind {
				params = append(params, quote(param.Name)+": "+param.Value.Text())
			} else if param.Value.Str != "" {
				params = append(params, quote(param.Name)+": "+quote(param.Value.Str))
			}
		}
		onward := ""
		if n.branches {
			onward = `"true": ` + quote(nodes[i+1].ID)
			if past := slices.IndexFunc(nodes, func(later node) bool { return later.step > n.step }); past >= 0 {
				onward += `, "false": ` + quote(nodes[past].ID)
			}
			onward = ",\n      \"branches\": {" + onward + "}"
		} else if i+1 < len(nodes) {
			onward = ",\n      \"next\": " + quote(nodes[i+1].ID)
		}
		written = append(written, fmt.Sprintf("    %s: {\n      \"id\": %[1]s, \"type\": %q, \"label\": %s,\n      \"params\": {%s}%s\n    }",
			quote(n.ID), n.Type, quote(n.Label), strings.Join(params, ", "), onward))
	}
	about := fmt.Sprintf("%s (learned on %s, language %s)", r.Title(), r.Platform, r.Language)
	return fmt.Sprintf("{\n  \"description\": %s,\n  \"start_node_id\": %s,\n  \"nodes\": {\n%s\n  }\n}\n", quote(about), quote(nodes[0].ID), strings.Join(written, ",\n"))
}

func quote(value string) string {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string cannot fail
	return strings.TrimSpace(quoted.String())
}

// Export returns one flow that does what the recordings do in turn, each followed by its own checks.
func Export(recordings []Recording, checks [][]task.Check) string {
	all := Recording{Subject: recordings[0].Subject}
	var goals []string
	for i, r := range recordings {
		goals, all.Steps = append(goals, r.Title()), append(all.Steps, r.Steps...)
		for _, c := range checks[i] {
			all.Steps = append(all.Steps, Step{Kind: expect, Expect: c})
		}
	}
	all.Goal = strings.Join(goals, "; ")
	return all.Source()
}
