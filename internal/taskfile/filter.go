package taskfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/run"
)

// Filter keeps the cases that fit one of the names and one of the tags, and none of those written with a leading "!".
// A pattern that chooses nothing is refused, since a typo would otherwise drop tests silently.
func Filter(cases []run.Case, names, tags []string) ([]run.Case, error) {
	byName, err := chosen(cases, "--case", names, func(c run.Case) []string { return []string{c.Name, baseName(c)} })
	if err != nil {
		return nil, err
	}
	byTag, err := chosen(cases, "--tag", tags, func(c run.Case) []string { return c.Task.Tags })
	if err != nil {
		return nil, err
	}
	var kept []run.Case
	for i, c := range cases {
		if byName[i] && byTag[i] {
			kept = append(kept, c)
		}
	}
	if len(kept) == 0 {
		return nil, fmt.Errorf("--case and --tag leave none of the %d cases; widen them", len(cases))
	}
	return kept, nil
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func chosen(cases []run.Case, flag string, patterns []string, textsOf func(run.Case) []string) ([]bool, error) {
	some := func(fits func(string) bool) bool {
		return slices.ContainsFunc(cases, func(c run.Case) bool { return slices.ContainsFunc(textsOf(c), fits) })
	}
	var wanted, unwanted []func(string) bool
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		if exact := func(text string) bool { return text == pattern }; some(exact) { // even if it holds * or !
			wanted = append(wanted, exact)
			continue
		}
		glob, negated := strings.CutPrefix(pattern, "!")
		expression, err := regexp.Compile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(glob)) + "$")
		switch {
		case err != nil || glob == "":
			return nil, fmt.Errorf("%s is empty or not UTF-8; give it a name or a glob", flag)
		case negated:
			unwanted = append(unwanted, expression.MatchString)
		case !some(expression.MatchString):
			return nil, fmt.Errorf("%s %.80q matches no case; the suite has %s", flag, pattern, examples(cases, textsOf))
		default:
			wanted = append(wanted, expression.MatchString)
		}
	}
	keep := make([]bool, len(cases))
	for i, c := range cases {
		fits := func(matches func(string) bool) bool { return slices.ContainsFunc(textsOf(c), matches) }
		keep[i] = (wanted == nil || slices.ContainsFunc(wanted, fits)) && !slices.ContainsFunc(unwanted, fits)
	}
	return keep, nil
}

func examples(cases []run.Case, textsOf func(run.Case) []string) string {
	const most = 10
	var all []string
	for _, c := range cases {
		all = append(all, textsOf(c)...)
	}
	slices.Sort(all)
	switch all = slices.Compact(all); {
	case len(all) == 0:
		return "none"
	case len(all) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(all[:most], ", "), len(all)-most)
	default:
		return strings.Join(all, ", ")
	}
}
