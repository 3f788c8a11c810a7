package main

import "testing"

func TestOnlyALargeHeapIsCollectedMoreOften(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 100, 300: 100, 400: 75, 600: 50, 60_000: 50} {
		if got := gcPercent(megabytes << 20); got != want {
			t.Errorf("with %d MB live, the heap may grow by %d%%, want %d%%", megabytes, got, want)
		}
	}
}
