package cli

import (
	"testing"

	"github.com/phonefleet/phonefleet/internal/report"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestATasksReportAgreesWithItsExitCode(t *testing.T) {
	tasks := []task.Task{{Status: task.Succeeded}, {Status: task.Succeeded, Repair: &task.Repair{}}, {Status: task.Cancelled}}
	for _, category := range []task.Category{task.CheckFailed, task.AppCrashed, task.StepLimit, task.SafetyBlocked, task.OutcomeUnknown, task.DeviceUnavailable} {
		tasks = append(tasks, task.Task{Status: task.Failed, Failure: task.Fail(category, "REASON", "why")})
	}
	for _, ended := range tasks {
		code, shown := classify(t.Context(), verdict(ended)).code, report.OfTask(ended)
		if shown.ExitCode != code || shown.Cases[0].Gates != (code != task.ExitOK) {
			t.Errorf("%s, %v: the command exits with %d, and the report has %+v", ended.Status, ended.Failure, code, shown)
		}
	}
}
