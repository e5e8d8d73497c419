package main

import (
	"math"
	"os"
	"runtime/debug"

	"headroom/internal/engine"
)

// A command that ends may take this much memory before it collects, so that most runs never do.
const commandBytes = 96 << 20

// paceCommand collects only at that size, until half of it is live. From there on, paceCollector takes over.
func paceCommand() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		paceCollector()
		return
	}
	if engine.LiveHeap() > commandBytes/2 {
		paceCollector()
		debug.SetMemoryLimit(math.MaxInt64)
		return
	}
	debug.SetMemoryLimit(commandBytes)
	debug.SetGCPercent(-1)
	afterNextCollection(paceCommand)
}
