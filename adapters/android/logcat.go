package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const (
	maxLogLines    = 50_000
	maxReportLines = 200
	maxCrashes     = 200
	// The kernel cuts a process's name to this length.
	shortNameLength = 15
)

var (
	// logLine reads both the threadtime and the time format.
	logLine       = regexp.MustCompile(`^((?:\d{4}-)?\d\d-\d\d \d\d:\d\d:\d\d\.\d+) +(?:(\d+) +\d+ ([A-Z]) (.*?) *|([A-Z])/(.*?) *\( *(\d+)\)): ?(.*)`)
	logcatFailure = regexp.MustCompile(`(?im)^(?:logcat: |usage|unable to open|unrecognized option|unknown (?:option|buffer)|read: unexpected EOF)`)

	javaProcess   = regexp.MustCompile(`^Process: ([^\s,]+), PID`)
	fatalSignal   = regexp.MustCompile(`^Fatal signal \d+.*\(([^()]*)\)$`)
	nativeProcess = regexp.MustCompile(`^pid: (\d+), (?:ppid: \d+, )?tid: .*>>> (\S+) <<<`)
	notResponding = regexp.MustCompile(`^ANR in (\S+)`)
)

// Log implements adapters.LogReader.
func (d *device) Log(ctx context.Context, lines int) (string, error) {
	if lines = min(lines, maxLogLines); lines <= 0 {
		return "", nil
	}
	log, err := d.logcat(ctx, "-t", strconv.Itoa(lines))
	// logcat counts entries, which may span lines, and adds a heading for each buffer.
	all := slices.Collect(strings.Lines(log))
	return strings.Join(all[max(0, len(all)-lines):], ""), err
}

// Crashes implements adapters.CrashReader.
func (d *device) Crashes(ctx context.Context, app string) ([]adapters.Crash, error) {
	narrowing := []string{"-b", "main", "-b", "system", "-b", "crash", "AndroidRuntime:E", "ActivityManager:E", "libc:F", "DEBUG:I", "*:S"}
	log, err := d.logcat(ctx, narrowing...)
	if err == nil && log == "" {
		// A reply that was lost must not pass for a clean log.
		log, err = d.logcat(ctx, narrowing...)
	}
	if err != nil {
		return nil, err
	}
	return parseCrashes(log, app), nil
}

// logcat falls back on the whole default log if the phone refuses the options that narrow it.
func (d *device) logcat(ctx context.Context, narrowing ...string) (string, error) {
	var result adb.Result
	for _, options := range [][]string{narrowing, nil} {
		command := adb.Cmd("logcat", append([]string{"-d", "-v", "threadtime"}, options...)...)
		var err error
		result, err = d.shell(ctx, command)
		switch {
		case errors.Is(err, adb.ErrRefused) || lacksProgram(command, result):
			if options == nil {
				return "", fmt.Errorf("%w: the phone does not run logcat", adapters.ErrUnsupported)
			}
		case err != nil:
			return "", err
		case result.ExitCode == 0 && !logcatFailure.MatchString(result.Text()):
			return strings.ReplaceAll(string(result.Stdout), "\r", ""), nil
		}
	}
	return "", commandFailure(adb.Cmd("logcat"), result)
}

type logEntry struct{ time, pid, level, tag, message string }

// A crashReport is the lines that one process logs, under one tag, about one crash.
type crashReport struct {
	adapters.Crash
	lines []string
	// nameIsShort is set while App is only what the kernel kept of the name.
	nameIsShort bool
}

// A crashLog gathers reports, whose lines may interleave.
type crashLog struct {
	reports []*crashReport
	writing map[[2]string]*crashReport // by pid and tag
	// signalled holds, by pid, the native crashes whose details another process is yet to log.
	signalled map[string]*crashReport
}

// parseCrashes returns the crashes of app, or of all apps if it is empty.
func parseCrashes(log, app string) []adapters.Crash {
	c := crashLog{writing: map[[2]string]*crashReport{}, signalled: map[string]*crashReport{}}
	for line := range strings.Lines(log) {
		if m := logLine.FindStringSubmatch(line); m != nil {
			c.read(logEntry{time: m[1], pid: m[2] + m[7], level: m[3] + m[5], tag: m[4] + m[6], message: strings.TrimRight(m[8], " \r")})
		}
	}
	var crashes []adapters.Crash
	listed := map[string]bool{}
	for _, report := range c.reports {
		crash := report.Crash
		if report.nameIsShort && (strings.HasPrefix(app, crash.App) || strings.HasSuffix(app, crash.App)) {
			crash.App = app
		}
		// A tool such as uiautomator, or a daemon, crashes without a package's name.
		crash.App, _, _ = strings.Cut(crash.App, ":")
		if !dottedName.MatchString(crash.App) || !strings.Contains(crash.App, ".") || (app != "" && crash.App != app) || listed[crash.ID] {
			continue
		}
		listed[crash.ID] = true
		crash.Summary = fmt.Sprintf("%.300s", cmp.Or(crash.Summary, report.lines[0]))
		crash.Report = strings.Join(report.lines, "\n")
		crashes = append(crashes, crash)
	}
	return crashes[max(0, len(crashes)-maxCrashes):]
}

func (c *crashLog) read(entry logEntry) {
	writer := [2]string{entry.pid, entry.tag}
	if report := c.begin(entry); report != nil {
		c.writing[writer] = report
	}
	report := c.writing[writer]
	if report == nil {
		return
	}
	switch entry.tag {
	case "AndroidRuntime":
		if m := javaProcess.FindStringSubmatch(entry.message); m != nil && report.App == "" {
			report.App = m[1]
		} else if report.App != "" {
			report.Summary = cmp.Or(report.Summary, entry.message)
		}
	case "DEBUG":
		if strings.HasPrefix(entry.message, "signal ") {
			report.Summary = cmp.Or(report.Summary, "Fatal "+entry.message)
		}
	case "ActivityManager":
		if entry.level != "E" {
			return
		}
		if reason, found := strings.CutPrefix(entry.message, "Reason: "); found {
			report.Summary = cmp.Or(report.Summary, "Not responding: "+reason)
		}
	}
	if len(report.lines) < maxReportLines {
		report.lines = append(report.lines, entry.message)
	}
}

// begin returns the report that entry opens, if it opens one.
func (c *crashLog) begin(entry logEntry) *crashReport {
	add := func(kind, pid, app string) *crashReport {
		report := &crashReport{Crash: adapters.Crash{ID: fmt.Sprintf("%s %s %s", kind, entry.time, pid), App: app}}
		c.reports = append(c.reports, report)
		return report
	}
	switch entry.tag {
	case "AndroidRuntime":
		if strings.HasPrefix(strings.TrimLeft(entry.message, "*!@ "), "FATAL EXCEPTION") {
			return add("java", entry.pid, "")
		}
	case "libc":
		if m := fatalSignal.FindStringSubmatch(entry.message); m != nil {
			report := add("native", entry.pid, m[1])
			report.Summary, report.nameIsShort = entry.message, len(m[1]) == shortNameLength
			c.signalled[entry.pid] = report
			return report
		}
	case "DEBUG":
		if m := nativeProcess.FindStringSubmatch(entry.message); m != nil {
			report := c.signalled[m[1]]
			if report == nil {
				return add("native", m[1], m[2])
			}
			delete(c.signalled, m[1])
			report.App, report.nameIsShort = m[2], false
			return report
		}
	case "ActivityManager":
		if m := notResponding.FindStringSubmatch(entry.message); m != nil && entry.level == "E" {
			report := add("anr", m[1], m[1])
			report.NotResponding = true
			return report
		}
	}
	return nil
}
