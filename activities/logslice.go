package activities

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	maxLogLines = 5000
	maxLogBytes = 1 << 20
	// markLines allows for a last entry of many lines.
	markLines   = 50
	markTimeout = 3 * time.Second
)

var (
	// logStamp allows for a zone and a year before the date.
	logStamp = regexp.MustCompile(`(?m)^.{0,12}?(\d\d-\d\d \d\d:\d\d:\d\d\.\d+) `)
	// typingCommand matches a phone's own note of a command that types. It holds a secret in pieces or escaped, which masking misses.
	typingCommand = regexp.MustCompile(`(?i)input (?:\w+ )?'?(?:text|keyevent)|uiInput|inputText|uinput|ADB_INPUT`)
)

func readLog(ctx context.Context, device adapters.Device, lines int) (string, error) {
	reader, ok := device.(adapters.LogReader)
	if !ok {
		return "", fmt.Errorf("%w: this phone shows no log", adapters.ErrUnsupported)
	}
	return reader.Log(ctx, lines)
}

// markLog finds where the log ends now. It takes the log's own time, since the phone's clock and zone may be anything.
func markLog(ctx context.Context, device adapters.Device) (mark string, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, markTimeout)
	defer cancel()
	log, err := readLog(ctx, device, markLines)
	if stamps := logStamp.FindAllStringSubmatch(log, -1); stamps != nil {
		mark = stamps[len(stamps)-1][1]
	}
	return mark, err == nil
}

// linesAfter returns the lines from the first that was logged after the mark.
func linesAfter(log, mark string) []string {
	lines := slices.Collect(strings.Lines(log))
	first := slices.IndexFunc(lines, func(line string) bool {
		stamp := logStamp.FindStringSubmatch(line)
		return stamp != nil && isLater(stamp[1], mark)
	})
	if first < 0 {
		return nil
	}
	return lines[first:]
}

// isLater compares times that have no year.
func isLater(stamp, mark string) bool {
	newYear := func(before, after string) bool {
		return strings.HasPrefix(before, "12") && strings.HasPrefix(after, "01")
	}
	return newYear(mark, stamp) || stamp > mark && !newYear(stamp, mark)
}

// keepLog stores the end of what the phone has logged during this lease. looking bounds the time on the phone.
func (p *phone) keepLog(ctx, looking context.Context, v visit) {
	d := p.dossier
	log, err := readLog(looking, v.device, maxLogLines)
	if err == nil && !d.logMarked {
		err = errors.New("it could not be read as the task began, so its lines cannot be told from an earlier task's")
	}
	if err != nil {
		d.warn("the phone's log was not kept: %v", err)
		return
	}
	lines := linesAfter(log, d.logMark)
	if d.redactor.Active() {
		lines = slices.DeleteFunc(lines, typingCommand.MatchString)
	}
	p.exhibit(ctx, v.call, task.Artifact{Name: "log.txt", Kind: task.LogArtifact}, tail(d.redactor.Text(strings.Join(lines, "")), maxLogBytes))
}

// tail must follow masking, or the cut could leave half of a secret.
func tail(text string, limit int) []byte {
	if len(text) > limit {
		text = "[the start is left out]\n" + text[len(text)-limit:]
	}
	return []byte(strings.ToValidUTF8(text, "\ufffd"))
}
