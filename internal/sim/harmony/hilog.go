package harmony

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// hilog follows the log unless it is told to print a part and exit.
func (s *System) hilog(ctx context.Context, p *shell.Process) error {
	if slices.Contains(p.Args, "-r") {
		s.handset.ClearLog()
		return report(p, "Log type core,app,only_prerelease buffer clear successfully")
	}
	tail, _ := strconv.Atoi(option(p.Args, "-z"))
	if tail > 0 && slices.Contains(p.Args, "-x") {
		return p.Fail(1, "Mutlti commands can't be used in combination [CODE: -31]")
	}
	for seen := 0; ; {
		entries, more := s.handset.LogAfter(seen)
		var lines []string
		for _, entry := range entries {
			seen = entry.Seq
			lines = append(lines, logLines(entry, p.Args)...)
		}
		if tail > 0 {
			lines = lines[max(0, len(lines)-tail):]
		}
		p.Printf("%s", strings.Join(lines, ""))
		if tail > 0 || slices.Contains(p.Args, "-x") {
			return nil
		}
		select {
		case <-more:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// logLines words an entry, or returns nothing if a filter rules it out.
func logLines(entry handset.LogEntry, args []string) (lines []string) {
	kind, domain := "app", "A03d00"
	if entry.PID == handset.SystemPID {
		kind, domain = "core", "C01300"
	}
	if crash := entry.Crash; crash != nil {
		entry.Tag = "AppKit"
		entry.Message = fmt.Sprintf("%s is about to exit due to %s\n%s", crash.Package, faultKinds[crash.Kind], crash.Reason)
	}
	for flag, value := range map[string]string{"-L": entry.Level, "-T": entry.Tag, "-P": strconv.Itoa(entry.PID), "-t": kind} {
		if wanted := option(args, flag); wanted != "" && !slices.Contains(strings.Split(wanted, ","), value) {
			return nil
		}
	}
	stamp := entry.At.UTC().Format(timeLayout(args))
	if slices.Contains(args, "epoch") {
		stamp = fmt.Sprintf("%.3f", float64(entry.At.UnixMilli())/1000)
	}
	for line := range strings.SplitSeq(entry.Message, "\n") {
		lines = append(lines, fmt.Sprintf("%s %5d %5d %s %s/%s: %s\n", stamp, entry.PID, entry.PID, entry.Level, domain, entry.Tag, line))
	}
	return lines
}

func timeLayout(args []string) string {
	layout := "01-02 15:04:05.000"
	if slices.Contains(args, "year") {
		layout = "2006-" + layout
	}
	if slices.Contains(args, "zone") {
		layout = "MST " + layout
	}
	return layout
}
