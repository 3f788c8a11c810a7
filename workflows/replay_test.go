package workflows

import (
	"compress/gzip"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// A roll notes the workflows that are registered with its replayer.
type roll struct {
	worker.WorkflowReplayer
	unplayed map[string]bool
}

func (r roll) RegisterWorkflowWithOptions(run any, options workflow.RegisterOptions) {
	r.unplayed[options.Name] = true
	r.WorkflowReplayer.RegisterWorkflowWithOptions(run, options)
}

// The histories are of each path that a released version can take. Users have workflows like
// them running, so they are never edited or removed. docs/development.md says how to record more.
func TestRecordedHistoriesReplay(t *testing.T) {
	replayer := roll{worker.NewWorkflowReplayer(), map[string]bool{}}
	Register(replayer)
	RegisterSchedules(replayer)
	plain, _ := filepath.Glob("testdata/*.json")
	released, _ := filepath.Glob("testdata/*/*.json.gz")
	for _, path := range append(plain, released...) {
		recorded, err := readHistory(path)
		if err == nil {
			delete(replayer.unplayed, recorded.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName())
			err = replayer.ReplayWorkflowHistory(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), recorded)
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	for name := range replayer.unplayed {
		t.Errorf("the workflow %s has no history; add it to TestRecordRelease", name)
	}
}

func readHistory(path string) (*history.History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var content io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	return client.HistoryFromJSON(content, client.HistoryJSONOptions{})
}
