package android

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	runtimeTag = "AndroidRuntime"
	managerTag = "ActivityManager"
	// logLevels run from the most verbose to silence.
	logLevels = "VDIWEFS"
	logTime   = "01-02 15:04:05.000"
	// debuggerPID is the process that writes the report of a native crash.
	debuggerPID = 1450
	// threadNameSize is where the kernel cuts the name of a process.
	threadNameSize = 15
	// verbosePriority is the number of the first of logLevels.
	verbosePriority = 2
	entryHeaderSize = 28
)

var (
	defaultBuffers = []string{"main", "system", "crash"}
	// bufferIDs lists the buffers by their numbers.
	bufferIDs = []string{"main", "radio", "events", "system", "crash"}
)

// logMessage is an entry as Android would have written it. Its text may have several lines.
type logMessage struct {
	handset.LogEntry
	buffer string
}

// binary is the message as logcat -B writes it, which heeds no filter of tags or levels.
func (m logMessage) binary() []byte {
	payload := fmt.Sprintf("%c%s\x00%s\x00", verbosePriority+strings.Index(logLevels, m.Level), m.Tag, m.Message)
	entry := binary.LittleEndian.AppendUint16(nil, uint16(len(payload)))
	entry = binary.LittleEndian.AppendUint16(entry, entryHeaderSize)
	const uid = 1000
	for _, field := range []int{m.PID, m.PID, int(m.At.Unix()), m.At.Nanosecond(), slices.Index(bufferIDs, m.buffer), uid} {
		entry = binary.LittleEndian.AppendUint32(entry, uint32(field))
	}
	return append(entry, payload...)
}

// messages words an entry. A crash is reported by several, not all from the app's own process.
func (s *System) messages(entry handset.LogEntry) []logMessage {
	say := func(buffer string, pid int, level, tag, text string) logMessage {
		return logMessage{handset.LogEntry{Seq: entry.Seq, At: entry.At, PID: pid, Level: level, Tag: tag, Message: text}, buffer}
	}
	switch crash := entry.Crash; {
	case crash == nil && entry.Tag == runtimeTag:
		return []logMessage{{entry, "crash"}}
	case crash == nil && entry.Tag == "AppManager":
		return []logMessage{say("system", entry.PID, entry.Level, managerTag, entry.Message+"/u0a142 for top-activity")}
	case crash == nil:
		return []logMessage{{entry, "main"}}
	case crash.Kind == handset.ANR:
		return []logMessage{say("system", handset.SystemPID, "E", managerTag, fmt.Sprintf(anrReport, crash.Package, mainClass(crash.Package), crash.PID, crash.Reason))}
	case crash.Kind == handset.Native:
		thread := crash.Package[max(0, len(crash.Package)-threadNameSize):]
		return []logMessage{
			say("crash", crash.PID, "F", "libc", fmt.Sprintf(signalReport, crash.PID, thread)),
			say("crash", debuggerPID, "F", "DEBUG", fmt.Sprintf(tombstoneReport, s.Property("ro.build.fingerprint"), crash.PID, thread, crash.Package, crash.Reason)),
		}
	default:
		thrown := crash.Reason
		if class, _, _ := strings.Cut(thrown, ":"); !strings.Contains(class, ".") || strings.Contains(class, " ") {
			thrown = "java.lang.IllegalStateException: " + thrown
		}
		return []logMessage{
			say("crash", crash.PID, "E", runtimeTag, fmt.Sprintf(exceptionReport, crash.Package, crash.PID, thrown)),
			say("system", handset.SystemPID, "I", managerTag, fmt.Sprintf("Process %s (pid %d) has died: fg  TOP", crash.Package, crash.PID)),
		}
	}
}

// logReader is one run of logcat.
type logReader struct {
	buffers, formats []string
	// lowest maps a tag, or "*", to the lowest level shown.
	lowest map[string]string
	pid    string
	since  time.Time
	// tail is how many of the messages already there are shown, or 0 for all.
	tail    int
	cleared map[string]int
	begun   map[string]bool
}

func splitValues(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

func newLogReader(p *shell.Process, o options) (*logReader, error) {
	r := &logReader{formats: splitValues(o.values["-v"]), lowest: map[string]string{}, pid: o.value("--pid"), begun: map[string]bool{}}
	for _, buffer := range splitValues(o.values["-b"]) {
		switch buffer {
		case "all", "default":
			r.buffers = append(r.buffers, defaultBuffers...)
		case "main", "system", "crash", "events", "radio":
			r.buffers = append(r.buffers, buffer)
		default:
			return nil, p.Fail(1, "logcat: Unknown buffer '%s'.", buffer)
		}
	}
	if r.buffers == nil {
		r.buffers = defaultBuffers
	}
	if o.has("-s") {
		r.lowest["*"] = "S"
	}
	for _, filter := range splitValues(o.operands) {
		tag, level, _ := strings.Cut(filter, ":")
		r.lowest[tag] = cmp.Or(strings.ToUpper(level), "V")
	}
	if start := cmp.Or(o.value("-t"), o.value("-T")); start != "" && !r.startAt(start) {
		return nil, p.Fail(1, "logcat: -T '%s' not in time format.", start)
	}
	return r, nil
}

// startAt takes a count of messages, or a time in one of logcat's three forms.
func (r *logReader) startAt(start string) bool {
	if count, err := strconv.Atoi(start); err == nil {
		r.tail = max(1, count)
		return true
	}
	if seconds, err := strconv.ParseFloat(start, 64); err == nil {
		r.since = time.UnixMilli(int64(seconds * 1000))
		return true
	}
	for _, text := range []string{start, time.Now().UTC().Format("2006-") + start} {
		if since, err := time.Parse(time.DateTime, text); err == nil {
			r.since = since
			return true
		}
	}
	return false
}

func (r *logReader) holds(m logMessage) bool {
	return slices.Contains(r.buffers, m.buffer) && m.Seq > r.cleared[m.buffer] && !m.At.Before(r.since) && (r.pid == "" || r.pid == strconv.Itoa(m.PID))
}

func (r *logReader) print(p *shell.Process, m logMessage) {
	if !r.begun[m.buffer] {
		r.begun[m.buffer] = true
		p.Printf("--------- beginning of %s\n", m.buffer)
	}
	if strings.Index(logLevels, m.Level) < strings.Index(logLevels, cmp.Or(r.lowest[m.Tag], r.lowest["*"])) {
		return
	}
	prefix := r.prefix(m)
	for line := range strings.SplitSeq(m.Message, "\n") {
		p.Printf("%s%s\n", prefix, line)
	}
}

func (r *logReader) prefix(m logMessage) string {
	has := func(format string) bool { return slices.Contains(r.formats, format) }
	at := m.At.UTC().Format(logTime)
	switch {
	case has("epoch"):
		at = fmt.Sprintf("%19.3f", float64(m.At.UnixMilli())/1000)
	case has("year"):
		at = m.At.UTC().Format("2006-" + logTime)
	}
	brief := fmt.Sprintf("%s/%-8s(%5d): ", m.Level, m.Tag, m.PID)
	switch {
	case has("raw"):
		return ""
	case has("brief"):
		return brief
	case has("time"):
		return at + " " + brief
	}
	return fmt.Sprintf("%s %5d %5d %s %-8s: ", at, m.PID, m.PID, m.Level, m.Tag)
}

func (s *System) logcat(ctx context.Context, p *shell.Process) error {
	o := parseOptions(p.Args, "-b", "-v", "-t", "-T", "--pid")
	for _, option := range o.names() {
		if !slices.Contains([]string{"-b", "-v", "-t", "-T", "--pid", "-d", "-c", "-s", "-B"}, option) {
			return p.Fail(1, "logcat: Unknown option '%s'.", option)
		}
	}
	if s.api < 24 && !o.has("-v") {
		o.values["-v"] = []string{"brief"}
	}
	r, err := newLogReader(p, o)
	if err != nil {
		return err
	}
	if o.has("-c") {
		s.clearLog(r.buffers)
		return nil
	}
	s.mu.Lock()
	r.cleared = maps.Clone(s.logCleared)
	s.mu.Unlock()
	for seq := 0; ; r.tail = 0 {
		entries, more := s.handset.LogAfter(seq)
		var held []logMessage
		for _, entry := range entries {
			held, seq = append(held, slices.DeleteFunc(s.messages(entry), func(m logMessage) bool { return !r.holds(m) })...), entry.Seq
		}
		if r.tail > 0 {
			held = held[max(0, len(held)-r.tail):]
		}
		for _, m := range held {
			if o.has("-B") {
				p.Printf("%s", m.binary())
			} else {
				r.print(p, m)
			}
		}
		if o.has("-d") || o.has("-t") {
			return nil
		}
		select {
		case <-more:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *System) clearLog(buffers []string) {
	entries := s.handset.Log()
	if len(entries) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, buffer := range buffers {
		s.logCleared[buffer] = entries[len(entries)-1].Seq
	}
}

const exceptionReport = `FATAL EXCEPTION: main
Process: %[1]s, PID: %[2]d
%[3]s
	at %[1]s.MainActivity.onClick(MainActivity.kt:87)
	at android.view.View.performClick(View.java:7506)
	at android.os.Looper.loop(Looper.java:288)
	at android.app.ActivityThread.main(ActivityThread.java:7872)`

const anrReport = `ANR in %[1]s (%[1]s/%[2]s)
PID: %[3]d
Reason: %[4]s
Load: 4.12 / 3.87 / 3.5
CPU usage from 0ms to 6021ms later:
  98%% %[3]d/%[1]s: 97%% user + 1%% kernel`

const signalReport = `Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0 in tid %[1]d (%[2]s), pid %[1]d (%[2]s)`

const tombstoneReport = `*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***
Build fingerprint: '%[1]s'
ABI: 'arm64'
pid: %[2]d, tid: %[2]d, name: %[3]s  >>> %[4]s <<<
signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0
Cause: %[5]s
backtrace:
      #00 pc 000000000001c2f4  /data/app/%[4]s/lib/arm64/libnative.so`
