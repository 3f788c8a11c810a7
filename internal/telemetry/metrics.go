package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var (
	registry = prometheus.NewRegistry()
	metrics  = promauto.With(registry)
	// From 10 ms to about 45 minutes.
	seconds = prometheus.ExponentialBuckets(0.01, 4, 10)
)

// The process's metrics.
var (
	TasksSubmitted = metrics.NewCounter(prometheus.CounterOpts{
		Name: "phonefleet_tasks_submitted_total", Help: "Tasks accepted."})
	TasksFinished = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "phonefleet_tasks_finished_total", Help: "Tasks that reached a final state."}, []string{"status", "category"})
	TaskSeconds = metrics.NewHistogram(prometheus.HistogramOpts{
		Name: "phonefleet_task_duration_seconds", Help: "Time from a task's first phone to its end.", Buckets: seconds})
	QueueSeconds = metrics.NewHistogram(prometheus.HistogramOpts{
		Name: "phonefleet_queue_wait_seconds", Help: "Time from a task's submission to its first phone.", Buckets: seconds})
	ActivitySeconds = metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "phonefleet_activity_duration_seconds", Help: "Time that one try of an activity took.", Buckets: seconds}, []string{"activity", "result"})
	RunsFinished = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "phonefleet_runs_finished_total", Help: "Runs that reached a final state."}, []string{"status"})
	RunSeconds = metrics.NewHistogram(prometheus.HistogramOpts{
		Name: "phonefleet_run_duration_seconds", Help: "Time from a run's submission to its end.", Buckets: prometheus.ExponentialBuckets(1, 3, 11)})
	Verdicts = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "phonefleet_verdicts_total", Help: "Cases of finished runs, one for each cell."}, []string{"verdict"})
	Actions = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "phonefleet_actions_total", Help: "Actions that reached a phone's gate."}, []string{"kind", "outcome"})
	Alerts = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "phonefleet_alerts_total", Help: "Alerts raised for phones that were lost together."}, []string{"scope"})
	Recoveries = metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "phonefleet_recoveries_total", Help: "Steps of the recovery ladder that hosts were allowed to take."}, []string{"host", "step"})
)

// MetricsHandler serves the process's metrics, and those of further collectors, to Prometheus.
func MetricsHandler(further ...prometheus.Collector) http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	own.MustRegister(further...)
	return promhttp.HandlerFor(prometheus.Gatherers{registry, own}, promhttp.HandlerOpts{})
}
