// Package parallel spreads independent work over the CPUs.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map applies work to each item and returns the results in the items' order.
func Map[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var next atomic.Int64
	drain := func() {
		for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
			results[i] = work(items[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
	return results
}

// Each is Map for work that has no result.
func Each[T any](items []T, work func(T)) {
	Map(items, func(item T) (nothing struct{}) {
		work(item)
		return nothing
	})
}
