package running

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/history"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

// finish makes the record final last, so that after a crash the steps before are repeated. Each is safe to repeat.
func (r *Runs) finish(ctx context.Context, o *openRun) error {
	record, _ := r.find(o.id)
	var result store.RunResult
	if err := r.with(ctx, o, func(s *state) error {
		result = store.RunResult{Run: judge(record, s), Decided: s.decided}
		return nil
	}); err != nil {
		return err
	}
	ended := &result.Run
	if ended.FinishedAt = time.Now().UTC(); ended.Status == task.Cancelled && record.HaltNote != "" {
		ended.Reason += " " + record.HaltNote
	}
	if err := r.store.PutResult(ctx, result); err != nil {
		return err
	}
	if err := r.addToHistory(ctx, *ended); err != nil {
		return err
	}
	if err := r.change(ctx, o.id, func(record *store.RunRecord) bool {
		if record.Run.Status.Final() {
			return false
		}
		record.Run, record.Announce = headOf(*ended), r.options.Webhook != nil
		return true
	}); err != nil {
		return err
	}
	report(record, *ended)
	if err := r.store.DropLog(ctx, o.id); err != nil {
		slog.Warn("a finished run's log stays on disk", "run", o.id, "error", err)
	}
	return nil
}

func judge(record store.RunRecord, s *state) run.Run {
	judged := s.planner.Judge()
	judged.Schedule, judged.SubmittedBy, judged.CreatedAt = record.Run.Schedule, record.Run.SubmittedBy, record.Run.CreatedAt
	judged.Warnings = append(judged.Warnings, s.warnings...)
	return judged
}

// headOf leaves out all that grows with a run's size.
func headOf(whole run.Run) run.Run {
	whole.Cases, whole.Failures, whole.Cells, whole.Warnings = []run.Result{}, []run.Group{}, []run.Cell{}, []string{}
	return whole
}

// History returns a suite's history, which is empty until one of its runs has ended.
func (r *Runs) History(ctx context.Context, suite string) (history.History, error) {
	r.histories.Lock()
	defer r.histories.Unlock()
	return r.store.History(ctx, suite)
}

func (r *Runs) addToHistory(ctx context.Context, ended run.Run) error {
	r.histories.Lock()
	defer r.histories.Unlock()
	past, err := r.store.History(ctx, ended.Suite)
	if err != nil {
		return err
	}
	if past.Add(ended) {
		for _, build := range ended.Builds {
			if err := r.options.Store.NoteGoodBuild(ctx, build.Name, ended.Suite, build.Digest); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
	}
	return r.store.PutHistory(ctx, ended.Suite, past)
}

func spanOf(record store.RunRecord) string {
	return telemetry.Reserve(record.SubmitSpan, record.Run.ID)
}

func report(record store.RunRecord, ended run.Run) {
	counts := ended.Counts
	slog.Info("run ended", "run", ended.ID, "suite", ended.Suite, "status", ended.Status, "passed", counts.Passed, "total", counts.Total)
	telemetry.RunsFinished.WithLabelValues(string(ended.Status)).Inc()
	telemetry.RunSeconds.Observe(ended.FinishedAt.Sub(ended.CreatedAt).Seconds())
	span := telemetry.StartReserved(record.SubmitSpan, spanOf(record), "run", trace.WithTimestamp(ended.CreatedAt), trace.WithAttributes(
		attribute.String("phonefleet.run", ended.ID),
		attribute.String("phonefleet.suite", ended.Suite),
		attribute.String("phonefleet.status", string(ended.Status)),
	))
	for verdict, count := range map[run.Verdict]int{
		run.Passed: counts.Passed, run.Flaky: counts.Flaky, run.Failed: counts.Failed, run.FleetError: counts.FleetError, run.NotRun: counts.NotRun,
	} {
		telemetry.Verdicts.WithLabelValues(string(verdict)).Add(float64(count))
		span.SetAttributes(attribute.Int("phonefleet."+string(verdict), count))
	}
	if ended.Status == task.Failed {
		span.SetStatus(codes.Error, ended.Reason)
	}
	span.End(trace.WithTimestamp(ended.FinishedAt))
}
