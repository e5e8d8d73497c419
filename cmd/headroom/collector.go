package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Between two collections the heap may double, or grow by a fixed amount if that is more, but not past a ceiling. A
// heap that is near or above that may still grow by a share.
const (
	garbageBytes   = 25 << 20
	ceilingBytes   = 70 << 20
	garbagePercent = 40
)

// paceCollector makes collections rare while the heap is small, and keeps a large heap in check. By default the
// collector goes by the live heap alone, which here is small beside what each review or file allocates.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// The collector treats a smaller heap as one of this size.
	const smallestHeap = 4 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), smallestHeap)
	garbage := min(max(live, garbageBytes), ceilingBytes-live)
	debug.SetGCPercent(max(garbagePercent, int(100*garbage/live)))
	// This is garbage at once, so its cleanup runs after the next collection.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
