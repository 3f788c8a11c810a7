package harmony

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

const maxLogLines = 50_000

// logLine allows for a zone and a year before the date.
var logLine = regexp.MustCompile(`(?m)^.{0,12}\d\d-\d\d \d\d:\d\d:\d\d\.\d+ +\d+ +\d+ [DIWEF] `)

// Log implements adapters.LogReader.
func (d *device) Log(ctx context.Context, lines int) (string, error) {
	if lines = min(lines, maxLogLines); lines <= 0 {
		return "", nil
	}
	var output string
	for _, command := range []hdc.Command{hdc.Cmd("hilog -z", strconv.Itoa(lines)), hdc.Cmd("hilog -x")} {
		var err error
		if output, err = d.ask(ctx, command); err != nil {
			return "", err
		}
		if log, ok := parseLog(output, lines); ok {
			return log, nil
		}
	}
	if strings.TrimSpace(output) == "" {
		return "", nil
	}
	return "", fmt.Errorf("%w: the phone shows no log: hilog printed %s", adapters.ErrUnsupported, excerpt(output))
}

// parseLog returns the last lines of output, if it holds a log.
func parseLog(output string, lines int) (log string, ok bool) {
	start := logLine.FindStringIndex(head(output))
	if start == nil {
		return "", false
	}
	all := slices.Collect(strings.Lines(strings.ReplaceAll(output[start[0]:], "\r\n", "\n")))
	return strings.ToValidUTF8(strings.Join(all[max(0, len(all)-lines):], ""), "\ufffd"), true
}
