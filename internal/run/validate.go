package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/internal/task"
)

const maxNameLength = 200 // of a suite or a group

// Validate reports the first thing wrong with the spec, and how to mend it. It leaves each case's Task to the server.
func (s Spec) Validate() error {
	switch {
	case strings.TrimSpace(s.Name) == "":
		return errors.New("the suite has no name; give it one, since its history is kept under it")
	case max(utf8.RuneCountInString(s.Name), utf8.RuneCountInString(s.Group)) > maxNameLength:
		return fmt.Errorf("the name of a suite or group may have %d characters; shorten it", maxNameLength)
	case len(s.Cases) == 0:
		return errors.New("the suite has no cases; add one, or loosen the filters")
	case len(s.Cases) > MaxCases:
		return fmt.Errorf("the suite has %d cases, and the limit is %d; split it into several", len(s.Cases), MaxCases)
	case len(s.Matrix) > MaxCells:
		return fmt.Errorf("the matrix has %d cells, and the limit is %d; remove some", len(s.Matrix), MaxCells)
	case max(len(s.Each), len(s.On)) > task.MaxListLength:
		return fmt.Errorf("each and on may hold %d entries at most; remove some", task.MaxListLength)
	case s.Repeat < 0 || s.Repeat > MaxRepeat:
		return fmt.Errorf("repeat is %d; give a number from 1 to %d", s.Repeat, MaxRepeat)
	case s.RetryBudget != nil && *s.RetryBudget < 0, s.BlameBudget != nil && *s.BlameBudget < 0:
		return errors.New("retry_budget and blame_budget cannot be negative; give 0 for none")
	case s.Timeout < 0 || time.Duration(s.Timeout) > task.MaxTimeout:
		return fmt.Errorf("the run's timeout is %s; give a positive duration up to %s", s.Timeout, task.MaxTimeout)
	}
	named := make(map[string]bool, len(s.Cases))
	for i, c := range s.Cases {
		switch {
		case strings.TrimSpace(c.Name) == "":
			return fmt.Errorf("%scase %d has no name; give it one", c.source(), i+1)
		case max(utf8.RuneCountInString(c.Name), utf8.RuneCountInString(c.KnownFailure)) > task.MaxTextLength:
			return fmt.Errorf("%s: its name and known_failure may have %d characters; shorten them", c.Where(), task.MaxTextLength)
		case named[c.Name]:
			return fmt.Errorf("%s: an earlier case has that name; rename one", c.Where())
		case c.Retries < 0 || c.Retries > MaxRetries:
			return fmt.Errorf("%s: retries is %d; give a number from 0 to %d", c.Where(), c.Retries, MaxRetries)
		case c.Task.Manual != nil:
			return fmt.Errorf("%s: a manual lease is no case; take one with `fleetctl lease`", c.Where())
		case c.Task.Selftest != nil:
			return fmt.Errorf("%s: a self-test is no case; run it with `fleetctl selftest`", c.Where())
		}
		named[c.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(s.Only)) {
		if !named[name] {
			return fmt.Errorf("only names %.80q, which is no case; correct it", name)
		}
	}
	return nil
}

// Where names the case in a message.
func (c Case) Where() string { return fmt.Sprintf("%scase %.80q", c.source(), c.Name) }

func (c Case) source() string {
	if c.File == "" {
		return ""
	}
	return fmt.Sprintf("%.300s:%d: ", c.File, cmp.Or(c.Line, 1))
}
