package handset

import (
	"slices"
	"strings"
	"time"
)

const (
	maxLogEntries   = 10_000
	maxMessageBytes = 4 << 10
	// SystemPID is the process that logs for the system itself.
	SystemPID = 1000
)

// LogEntry is one message of the phone's log, for a face to word.
type LogEntry struct {
	// Seq rises by one with each entry, from 1, and never starts again.
	Seq int
	At  time.Time
	PID int
	// Level is D, I, W, E or F.
	Level        string
	Tag, Message string
	// Crash is set on the entry that reports one. A face prints its platform's
	// own lines in place of that entry.
	Crash *Crash
}

// Log returns the last 10,000 entries at most, oldest first.
func (h *Handset) Log() []LogEntry {
	entries, _ := h.LogAfter(0)
	return entries
}

// LogAfter returns the entries whose Seq is above seq, and a channel that is
// closed when there are more.
func (h *Handset) LogAfter(seq int) (entries []LogEntry, more <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.logGrew == nil {
		h.logGrew = make(chan struct{})
	}
	count := max(0, min(h.logSeq-seq, len(h.log)))
	return slices.Clone(h.log[len(h.log)-count:]), h.logGrew
}

// WriteLog adds an entry from the system. Tag and message are cut at 4 KiB.
func (h *Handset) WriteLog(level, tag, message string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.logLocked(LogEntry{PID: SystemPID, Level: level, Tag: tag, Message: message})
}

// ClearLog empties the log. Crashes stay in Crashes.
func (h *Handset) ClearLog() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log = nil
}

func (h *Handset) logLocked(entry LogEntry) {
	h.logSeq++
	entry.Seq, entry.At = h.logSeq, time.Now()
	entry.Tag, entry.Message = shorten(entry.Tag), shorten(entry.Message)
	h.log = appendBounded(h.log, entry, maxLogEntries)
	if h.logGrew != nil {
		close(h.logGrew)
		h.logGrew = nil
	}
}

func shorten(text string) string {
	if len(text) <= maxMessageBytes {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:maxMessageBytes], ""))
}

// appendBounded drops the oldest element of a full list.
func appendBounded[T any](list []T, element T, limit int) []T {
	if len(list) == limit {
		list = list[1:]
	}
	return append(list, element)
}
