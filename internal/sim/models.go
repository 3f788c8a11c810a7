package sim

import (
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// model is how a phone differs from its platform's standard one.
type model struct {
	name, release, build        string
	api, width, height, density int
}

var otherModels = map[string][]model{
	handset.Android: {
		{"Sim Phone Pro", "14", "UQ1A.240205.004", 34, 1440, 3120, 560},
		{"Sim Phone Lite", "11", "RQ3A.211001.001", 30, 720, 1600, 280},
		{"Sim Phone Max", "15", "AP4A.250105.002", 35, 1344, 2992, 480},
		{"Sim Phone Classic", "9", "PQ3A.190801.002", 28, 1080, 1920, 420},
	},
	handset.Harmony: {
		{"Sim Harmony Pro", "6.0.0", "6.0.0.115", 20, 1320, 2856, 560},
		{"Sim Harmony Lite", "5.0.1", "5.0.1.130", 13, 1084, 2412, 480},
		{"Sim Harmony Air", "5.1.0", "5.1.0.150", 18, 1224, 2776, 520},
	},
}

// specOf varies a platform's standard phone by its place in the rack. The
// models come round again, with the standard one first.
func (o Options) specOf(spec handset.Spec, place int) handset.Spec {
	others := otherModels[spec.Platform]
	if i := place % (len(others) + 1); i > 0 {
		m := others[i-1]
		spec.Model, spec.Release, spec.Build, spec.API = m.name, m.release, m.build, m.api
		spec.Width, spec.Height, spec.Density = m.width, m.height, m.density
	}
	spec.Language, spec.Latency = o.Language, latencies[o.Latency][spec.Platform]
	return spec
}

const ms = time.Millisecond

// latencies holds each profile by platform. The stock figures follow published
// measurements, except for the guesses Install, Boot and Android's Launch. The
// fast profile gives every command the speed of a server on the phone.
var latencies = map[string]map[string]handset.Latency{
	"none": nil,
	"stock": {
		handset.Android: {
			Command: 40 * ms, Dump: 2000 * ms, NeverIdle: 11000 * ms, Input: 200 * ms, Screenshot: 500 * ms, Launch: 200 * ms,
			Install: 2000 * ms, Boot: 20000 * ms, ServerDump: 200 * ms, ServerInput: 6 * ms, ServerScreenshot: 120 * ms,
		},
		handset.Harmony: {
			Command: 100 * ms, Dump: 750 * ms, Input: 100 * ms, Screenshot: 1000 * ms, Launch: 75 * ms, Install: 2000 * ms, Boot: 20000 * ms,
		},
	},
	"fast": {handset.Android: fastLatency, handset.Harmony: fastLatency},
}

var fastLatency = handset.Latency{
	Command: 5 * ms, Dump: 200 * ms, NeverIdle: 1000 * ms, Input: 6 * ms, Screenshot: 120 * ms, Launch: 50 * ms,
	Install: 200 * ms, Boot: 2000 * ms, ServerDump: 200 * ms, ServerInput: 6 * ms, ServerScreenshot: 120 * ms,
}
