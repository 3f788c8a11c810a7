package server

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/phonefleet/phonefleet/devicepool"
)

var (
	phonesGauge = prometheus.NewDesc("phonefleet_phones", "Phones by state.", []string{"state"}, nil)
	queueGauge  = prometheus.NewDesc("phonefleet_queue_length", "Tasks that wait for a phone.", nil, nil)
)

// poolGauges reads the pool at each scrape.
type poolGauges struct{ pool *devicepool.Pool }

func (poolGauges) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- phonesGauge
	descriptions <- queueGauge
}

func (g poolGauges) Collect(metrics chan<- prometheus.Metric) {
	// An alert on no ready phones needs the zero to be there.
	counts := map[devicepool.State]float64{devicepool.Ready: 0, devicepool.Leased: 0, devicepool.Offline: 0, devicepool.Unauthorized: 0, devicepool.Quarantined: 0}
	for _, phone := range g.pool.Phones() {
		counts[phone.State]++
	}
	for state, count := range counts {
		metrics <- prometheus.MustNewConstMetric(phonesGauge, prometheus.GaugeValue, count, string(state))
	}
	metrics <- prometheus.MustNewConstMetric(queueGauge, prometheus.GaugeValue, float64(g.pool.Waiting()))
}
