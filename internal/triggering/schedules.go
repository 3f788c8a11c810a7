package triggering

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A tick that was missed while fleetd was down is made up for one interval, within these bounds.
const (
	leastLateness = 10 * time.Second // Temporal takes no less
	mostLateness  = 10 * time.Minute
)

func scheduleID(enablingID string) string { return "timer-" + enablingID }

func (k *Keeper) schedule(ctx context.Context, e store.Enabling) error {
	lateness := mostLateness
	if !e.Trigger.ByClock() {
		lateness = min(max(e.Trigger.Every, leastLateness), mostLateness)
	}
	_, err := k.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:            scheduleID(e.ID),
		Spec:          scheduleSpec(e),
		Note:          "The timer of the flow " + e.Flow,
		Overlap:       enums.SCHEDULE_OVERLAP_POLICY_ALLOW_ALL, // the flow's own rules decide
		CatchupWindow: lateness,
		Action: &client.ScheduleWorkflowAction{
			ID: scheduleID(e.ID), Workflow: task.TimerWorkflow, Args: []any{task.Tick{Enabling: e.ID}},
			TaskQueue: task.ServerQueue, WorkflowExecutionTimeout: mostLateness,
		},
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return nil
	}
	return err
}

func scheduleSpec(e store.Enabling) client.ScheduleSpec {
	t := e.Trigger
	if !t.ByClock() { // intervals count from the enabling, and not from 1970
		offset := time.Duration(e.At.Unix()) * time.Second % t.Every
		return client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: t.Every, Offset: offset}}, StartAt: e.At.Add(t.Every / 2)}
	}
	calendar := client.ScheduleCalendarSpec{Hour: []client.ScheduleRange{{Start: t.Hour}}, Minute: []client.ScheduleRange{{Start: t.Minute}}}
	for _, day := range t.Days.Weekdays() {
		calendar.DayOfWeek = append(calendar.DayOfWeek, client.ScheduleRange{Start: int(day)})
	}
	return client.ScheduleSpec{Calendars: []client.ScheduleCalendarSpec{calendar}, TimeZoneName: e.Zone}
}

// DeleteSchedule deletes a Temporal Schedule, if it is there.
func DeleteSchedule(ctx context.Context, service client.Client, id string) error {
	err := service.ScheduleClient().GetHandle(ctx, id).Delete(ctx)
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return nil
	}
	return err
}
