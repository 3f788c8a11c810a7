package eval

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Check reads one thing, and says what must be true of it.
type Check struct {
	// Setting is an Android setting, as NAMESPACE/NAME.
	Setting string
	// State is a dotted path into a simulated phone's state.
	State string
	// Shell holds a command by platform.
	Shell map[string]string
	// These three need no condition: they are patterns for the screen's texts and the task's answer.
	Screen, NoScreen, Answer *regexp.Regexp

	// Extract narrows what was read to its first group.
	Extract             *regexp.Regexp
	Is                  *string
	Matches, NotMatches *regexp.Regexp
	AtLeast             *float64
	InAnswer            bool
}

// Pattern compiles an RE2 expression that ignores case, and whose ^ and $ fit each line.
func Pattern(expression string) (*regexp.Regexp, error) {
	return regexp.Compile(patternFlags + expression)
}

const patternFlags = "(?im)"

func written(pattern *regexp.Regexp) string {
	return "/" + strings.TrimPrefix(pattern.String(), patternFlags) + "/"
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// Validate refuses a check that could never fail, or never be evaluated.
func (c Check) Validate() error {
	patterns := count(c.Screen != nil, c.NoScreen != nil, c.Answer != nil)
	conditions := count(c.Is != nil, c.Matches != nil, c.NotMatches != nil, c.AtLeast != nil, c.InAnswer)
	switch {
	case patterns+count(c.Setting != "", c.State != "", len(c.Shell) > 0) != 1:
		return errors.New("a check reads one thing; give it one of setting, state, shell, screen, no_screen and answer")
	case patterns > 0 && (conditions > 0 || c.Extract != nil):
		return errors.New("screen, no_screen and answer stand alone; put the rest in a check of its own")
	case patterns == 0 && conditions == 0:
		return errors.New("the check has no condition; give it is, matches, not_matches, at_least or in_answer")
	case c.Extract != nil && c.Extract.NumSubexp() == 0:
		return errors.New("extract has no group; put the wanted part in parentheses")
	case c.Setting != "":
		return validateSetting(c.Setting)
	}
	return nil
}

func (c Check) subject(platform string) string {
	if c.Answer != nil {
		return "the answer"
	}
	return cmp.Or(c.Setting, c.State, c.Shell[platform], "the screen")
}

// objection says how the value falls short, or nothing if the check holds.
func (c Check) objection(value, answer string) string {
	if c.Extract != nil {
		groups := c.Extract.FindStringSubmatch(value)
		if groups == nil {
			return "has nothing that fits " + written(c.Extract)
		}
		value = groups[1]
	}
	number, notNumber := strconv.ParseFloat(value, 64)
	wanted, banned := cmp.Or(c.Matches, c.Screen, c.Answer), cmp.Or(c.NotMatches, c.NoScreen)
	switch {
	case c.Is != nil && value != *c.Is:
		return fmt.Sprintf("is %.200q, not %q", value, *c.Is)
	case wanted != nil && !wanted.MatchString(value):
		return fmt.Sprintf("is %.200q, which lacks %s", value, written(wanted))
	case banned != nil && banned.MatchString(value):
		return fmt.Sprintf("has %.200q", banned.FindString(value))
	case c.AtLeast != nil && (notNumber != nil || number < *c.AtLeast):
		return fmt.Sprintf("is %.200q, not at least %v", value, *c.AtLeast)
	case c.InAnswer && !mentions(answer, value):
		return fmt.Sprintf("is %.200q, and the answer was %.200q", value, answer)
	}
	return ""
}

// mentions wants the whole value: neither "187" nor "13.1" gives 13 or 87.
func mentions(answer, value string) bool {
	whole, err := regexp.Compile(`(?i)(^|[^\w.]|\D\.)` + regexp.QuoteMeta(value) + `($|[^\w.]|\.$|\.\D)`)
	return err == nil && value != "" && whole.MatchString(answer)
}
