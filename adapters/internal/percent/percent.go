// Package percent turns a percentage into a step of a phone's own scale.
package percent

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Value is from 0 to 100.
type Value int

// Parse reads "40" or "40%".
func Parse(text string) (Value, error) {
	n, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
	if err != nil || n < 0 || n > 100 {
		return 0, fmt.Errorf("%w: %.40q is not a percentage: give a whole number from 0 to 100", adapters.ErrUnsupported, text)
	}
	return Value(n), nil
}

// Of returns the nearest step to that share of highest, but at least lowest. Only 0% gives step 0.
func (v Value) Of(lowest, highest int) int {
	return max((int(v)*highest+50)/100, lowest, min(int(v), 1, highest))
}
