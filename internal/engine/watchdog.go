package engine

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Nearly every evaluation is over long before its first look, and costs only a timer.
const lookInterval = 10 * time.Millisecond

// Why an evaluation is stopped, where that is not yet its rule's fault.
var (
	errBusy     = errors.New("headroom was too busy to evaluate it")
	errSlow     = errors.New("it is slow")
	errHeapGrew = errors.New("the heap has grown")
)

// watchdog stops one evaluation. OPA asks it at each step, so it looks from the evaluation's own goroutine. The time
// that it counts is that thread's CPU time, which does not depend on what else the machine does.
type watchdog struct {
	// The CPU time after which it stops the evaluation, and the reason that it gives.
	mostTime time.Duration
	timeIsUp error
	// Where these are set, it also stops when the live heap is larger, or at that time.
	mostHeap uint64
	givesUp  time.Time

	timer   *time.Timer
	due     atomic.Bool
	looked  bool
	started time.Duration
	reason  error
}

func (w *watchdog) start() { w.timer = time.AfterFunc(lookInterval, func() { w.due.Store(true) }) }

func (w *watchdog) stop() {
	if w.timer.Stop(); w.looked {
		runtime.UnlockOSThread()
	}
}

// Cancel completes OPA's interface. OPA itself only asks.
func (w *watchdog) Cancel() {}

func (w *watchdog) Cancelled() bool {
	if w.reason == nil && w.due.Load() {
		w.due.Store(false)
		w.reason = w.look()
		w.timer.Reset(lookInterval)
	}
	return w.reason != nil
}

func (w *watchdog) look() error {
	if !w.looked {
		runtime.LockOSThread()
		w.looked, w.started = true, threadTime()
	}
	switch {
	case threadTime()-w.started > w.mostTime:
		return w.timeIsUp
	// The first figure may be old, and may count garbage.
	case w.mostHeap > 0 && LiveHeap() > w.mostHeap && collect() > w.mostHeap:
		return errHeapGrew
	case !w.givesUp.IsZero() && time.Now().After(w.givesUp):
		return errBusy
	}
	return nil
}

// pastDeadline words its message only when that is asked for.
type pastDeadline time.Duration

func (d pastDeadline) Error() string {
	return fmt.Sprintf("it ran past its deadline of %s", time.Duration(d))
}

// LiveHeap returns what the last collection left.
func LiveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func collect() uint64 {
	runtime.GC()
	return LiveHeap()
}
