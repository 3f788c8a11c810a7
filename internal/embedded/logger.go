package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"go.temporal.io/server/common/log/tag"
)

// logger passes the server's trouble to slog. While it starts and stops, its
// services complain about each other's absence, which is no trouble.
type logger struct{ running atomic.Bool }

func (*logger) Debug(string, ...tag.Tag) {}
func (*logger) Info(string, ...tag.Tag)  {}

func (*logger) Warn(message string, tags ...tag.Tag) { write(slog.LevelDebug, message, tags) }

func (l *logger) Error(message string, tags ...tag.Tag) {
	level := slog.LevelDebug
	if l.running.Load() {
		level = slog.LevelWarn
	}
	write(level, message, tags)
}

func (l *logger) DPanic(message string, tags ...tag.Tag) { l.Error(message, tags...) }

func (*logger) Panic(message string, tags ...tag.Tag) {
	write(slog.LevelError, message, tags)
	panic(message)
}

func (*logger) Fatal(message string, tags ...tag.Tag) {
	const fleetFault = 5
	write(slog.LevelError, message, tags)
	os.Exit(fleetFault)
}

func write(level slog.Level, message string, tags []tag.Tag) {
	attrs := []slog.Attr{slog.String("component", "temporal")}
	for _, t := range tags {
		attrs = append(attrs, slog.String(t.Key(), fmt.Sprint(t.Value())))
	}
	slog.LogAttrs(context.Background(), level, message, attrs...)
}
