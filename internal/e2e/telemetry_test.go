package e2e

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/phonefleet/phonefleet/internal/sim"
)

type receiver struct {
	mu    sync.Mutex
	spans map[string]*tracepb.Span
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var export collector.ExportTraceServiceRequest
	body, err := io.ReadAll(request.Body)
	if err != nil || request.URL.Path != "/v1/traces" || proto.Unmarshal(body, &export) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, resource := range export.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				r.spans[string(span.GetSpanId())] = span
			}
		}
	}
}

func (r *receiver) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all strings.Builder
	for _, span := range r.spans {
		all.WriteString(span.String())
	}
	return all.String()
}

// paths names each span by its ancestors, and fails on one that is in another trace or lacks its parent.
func (r *receiver) paths(t *testing.T, traceID string) (paths []string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, span := range r.spans {
		path := span.GetName()
		if got := hex.EncodeToString(span.GetTraceId()); got != traceID {
			t.Errorf("span %q is in trace %s, not the task's", path, got)
		}
		for len(span.GetParentSpanId()) > 0 {
			if span = r.spans[string(span.GetParentSpanId())]; span == nil {
				t.Fatalf("the parent of %q never arrived", path)
			}
			path = span.GetName() + " > " + path
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return paths
}

func TestOneTraceLeadsFromTheAPICallToEachDeviceCommand(t *testing.T) {
	t.Parallel()
	spans := &receiver{spans: map[string]*tracepb.Span{}}
	otlp := httptest.NewServer(spans)
	defer otlp.Close()
	f := newMachine(t, "OTEL_TRACES_EXPORTER=otlp", "OTEL_EXPORTER_OTLP_ENDPOINT="+otlp.URL).startFleet("serve")
	host := f.startHost("rack", startRack(t, sim.Options{Android: 1}))
	ended := f.finish(0, batteryGoal)

	_, metrics := get(t.Context(), t, f.at.URL+"/metrics", f.token())
	wantContains(t, metrics, "phonefleet_tasks_submitted_total 1", `phonefleet_phones{state="offline"} 0`, "phonefleet_queue_length 0",
		`phonefleet_activity_duration_seconds_count{activity="Decide",result="ok"} 3`)

	for _, daemon := range []*process{host, f.fleetd} {
		daemon.signal(syscall.SIGTERM)
		daemon.wantExit(0)
	}
	const root = "POST /v1/tasks > task > "
	wantContains(t, strings.Join(spans.paths(t, ended.TraceID), "\n"),
		root+"Lease",
		root+"Observe > adb exec uiautomator dump",
		root+"step 1 > Decide",
		root+"step 1 > Act > adb shell am start",
		root+"step 2 > Act > adb shell input tap",
		root+"step 2 > Verify > adb exec uiautomator dump",
		root+"step 3 > Decide",
	)
}
