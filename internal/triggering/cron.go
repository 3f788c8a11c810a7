package triggering

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const cronForm = `write minute, hour, day of month, month and day of week, as in "0 2 * * *"`

// cronLines returns a cron line in the forms that give it crontab's meaning in Temporal.
func cronLines(cron string) ([]string, error) {
	fields := strings.Fields(cron)
	switch {
	case strings.Contains(cron, "="):
		return nil, errors.New("it holds a time zone; give that with --timezone")
	case len(fields) > 0 && strings.HasPrefix(fields[0], "@"):
		return []string{strings.ToLower(strings.Join(fields, " "))}, nil
	case len(fields) != 5: // other tools disagree on where seconds and years go
		return nil, fmt.Errorf("it has %d fields and not 5; %s", len(fields), cronForm)
	case strings.HasPrefix(fields[2], "*") || strings.HasPrefix(fields[4], "*"):
		return []string{strings.Join(fields, " ")}, nil
	}
	// Given both kinds of day, crontab takes either, and Temporal only those that are both.
	byMonth, byWeek := slices.Clone(fields), fields
	byMonth[4], byWeek[2] = "*", "*"
	return []string{strings.Join(byMonth, " "), strings.Join(byWeek, " ")}, nil
}

// StartCron makes the Temporal Schedule of a suite's schedule. It refuses a cron line that is malformed or never fires.
func StartCron(ctx context.Context, temporal client.Client, s store.Schedule) error {
	lines, err := cronLines(s.Cron)
	if err != nil {
		return wire.Invalid("%.80q is no cron line: %v", s.Cron, err)
	}
	handle, err := temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:   s.Timer,
		Spec: client.ScheduleSpec{CronExpressions: lines, TimeZoneName: s.Zone},
		Note: "The schedule " + s.Name,
		// Temporal is to drop nothing: each firing is judged, and reported if it starts no run.
		Overlap:       enums.SCHEDULE_OVERLAP_POLICY_ALLOW_ALL,
		CatchupWindow: 365 * 24 * time.Hour,
		Action: &client.ScheduleWorkflowAction{
			ID: s.Timer, Workflow: task.FiringWorkflow, Args: []any{task.Firing{Schedule: s.Name, Timer: s.Timer}}, TaskQueue: task.ScheduleQueue,
		},
	})
	if invalid, refused := errors.AsType[*serviceerror.InvalidArgument](err); refused {
		return wire.Invalid("%.80q is no cron line: %s; %s", s.Cron, strings.TrimPrefix(invalid.Message, "Invalid schedule spec: "), cronForm)
	} else if err != nil {
		return err
	}
	next, err := NextTime(ctx, temporal, s.Timer)
	if err == nil && next.IsZero() {
		err = wire.Invalid("%.80q names a day that never comes; %s", s.Cron, cronForm)
	}
	if err == nil && s.Paused {
		err = handle.Pause(ctx, client.SchedulePauseOptions{})
	}
	if err != nil {
		_ = DeleteSchedule(ctx, temporal, s.Timer) // if this fails, its first firing deletes it
	}
	return err
}

// NextTime returns when a Temporal Schedule fires next, or zero.
func NextTime(ctx context.Context, temporal client.Client, id string) (time.Time, error) {
	described, err := temporal.ScheduleClient().GetHandle(ctx, id).Describe(ctx)
	if err != nil {
		return time.Time{}, err
	}
	if described.Schedule.State != nil && described.Schedule.State.Paused {
		return time.Time{}, errors.New("it was paused in Temporal")
	}
	if len(described.Info.NextActionTimes) == 0 {
		return time.Time{}, nil
	}
	return described.Info.NextActionTimes[0], nil
}
