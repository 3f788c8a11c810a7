package planner

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/run"
)

func (p *Planner) rerunCommand(e *entry) string {
	c, files := p.in.Spec.Cases[e.key.index], p.in.Spec.Files
	if len(files) == 0 && c.File != "" {
		files = []string{c.File}
	}
	if len(files)+len(p.in.Spec.Flags) == 0 { // a stored flow is named by a flag
		return ""
	}
	words := []string{"fleetctl", "submit"}
	for _, file := range files {
		if strings.HasPrefix(file, "-") {
			file = "./" + file
		}
		words = append(words, shellWord(file))
	}
	for _, flag := range p.in.Spec.Flags {
		words = append(words, shellWord(flag))
	}
	for _, build := range Builds(run.Spec{Cases: []run.Case{c}}) { // by morning the name may stand for a newer one
		words = append(words, shellWord(fmt.Sprintf("--build=%s@%.12s", build.Name, build.Digest)))
	}
	words = append(words, "--case", shellWord(c.Name))
	if e.key.cell >= 0 {
		for _, pair := range pairs(p.in.Layout.Cells[e.key.cell].On) {
			words = append(words, "--on", shellWord(pair))
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./-][\w./:=,@+-]*$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// RerunFailed narrows a Spec to the cases that failed, gated or did not run, each in its own cells.
// A split case runs again whole. The result has no cases if there is nothing to run.
func RerunFailed(spec run.Spec, ended run.Run) run.Spec {
	failed := map[string][]string{}
	for _, result := range ended.Cases {
		name := cmp.Or(result.PartOf, result.Name)
		if result.WantsRerun() && !slices.Contains(failed[name], result.Cell) {
			failed[name] = append(failed[name], result.Cell)
		}
	}
	spec.Cases = slices.DeleteFunc(slices.Clone(spec.Cases), func(c run.Case) bool { return failed[c.Name] == nil })
	spec.Only, spec.Partial = map[string][]string{}, true
	for _, c := range spec.Cases {
		if cells := failed[c.Name]; cells[0] != "" { // one that fitted no cell may try any
			spec.Only[c.Name] = cells
		}
	}
	return spec
}
