package workflows

import (
	"log/slog"
	"path/filepath"
	"testing"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// The histories are of each path that a released version can take. Users have workflows like
// them running, so they are never edited or removed.
func TestRecordedHistoriesReplay(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("no histories")
	}
	for _, path := range paths {
		replayer := worker.NewWorkflowReplayer()
		replayer.RegisterWorkflowWithOptions(runTask, workflow.RegisterOptions{Name: task.WorkflowName})
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), path); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
