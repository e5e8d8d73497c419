package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"headroom/internal/engine"
)

// Between two collections the heap may double, or grow by a fixed amount if that is more, but not past a ceiling. A
// heap that is near or above that may still grow by a share.
const (
	garbageBytes   = 25 << 20
	ceilingBytes   = 62 << 20
	garbagePercent = 40
)

// paceCollector makes collections rare while the heap is small, and keeps a large heap in check. By default the
// collector goes by the live heap alone, which here is small beside what each review or file allocates.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(percentFor(int64(engine.LiveHeap())))
	afterNextCollection(paceCollector)
}

func percentFor(live int64) int {
	const smallestHeap = 4 << 20 // the collector treats a smaller heap as one of this size
	live = max(live, smallestHeap)
	garbage := min(max(live, garbageBytes), ceilingBytes-live)
	return max(garbagePercent, int(100*garbage/live))
}

// afterNextCollection hangs the call on something that is garbage at once.
func afterNextCollection(call func()) {
	runtime.AddCleanup(new([32]byte), func(struct{}) { call() }, struct{}{})
}
