package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// roomyHeap is the live heap up to which Go's default, of letting it double between collections, is kept.
const roomyHeap = 300 << 20

// keepHeapLean trades a little processor time for memory once the fleet is large, unless the operator has chosen.
// A fixed memory limit would instead keep a still larger fleet collecting all the time.
func keepHeapLean() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for range time.Tick(5 * time.Second) {
		metrics.Read(live)
		debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	}
}

func gcPercent(liveBytes uint64) int {
	return int(max(50, 100*roomyHeap/max(liveBytes, roomyHeap)))
}
