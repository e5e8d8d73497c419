package engine

import (
	"fmt"
	"runtime/metrics"
	"time"

	"github.com/open-policy-agent/opa/v1/topdown"
)

// Nearly every evaluation is over long before its first look, and costs only a timer.
const watchdogInterval = 20 * time.Millisecond

// watchdog cuts off one evaluation that takes too much time or memory.
type watchdog struct {
	topdown.Cancel
	timer    *time.Timer
	finished chan struct{}
	cut      chan struct{}
	reason   error // set before cut is closed
}

func (e *Engine) watch() *watchdog {
	w := &watchdog{Cancel: topdown.NewCancel(), finished: make(chan struct{}), cut: make(chan struct{})}
	w.timer = time.AfterFunc(watchdogInterval, func() {
		if w.reason = w.await(e.options.Deadline, e.options.MostMemory); w.reason != nil {
			close(w.cut)
			w.Cancel.Cancel()
		}
	})
	return w
}

func (w *watchdog) await(deadline time.Duration, mostMemory uint64) error {
	ends, heapAtStart := time.Now().Add(deadline-watchdogInterval), liveHeap()
	for time.Now().Before(ends) {
		select {
		case <-w.finished:
			return nil
		case <-time.After(watchdogInterval):
		}
		if mostMemory > 0 && liveHeap() > heapAtStart+mostMemory {
			return fmt.Errorf("it was cut off before its deadline of %s, having taken more than %d MiB of memory", deadline, mostMemory>>20)
		}
	}
	return fmt.Errorf("it ran past its deadline of %s", deadline)
}

func (w *watchdog) stop() {
	w.timer.Stop()
	close(w.finished)
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
