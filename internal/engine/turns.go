package engine

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Go cannot tell which goroutine holds memory. So where memory is limited, an evaluation that turns out to be slow
// starts again in the slow lane, which takes one at a time. Like the heap, it belongs to the whole process.
var (
	slowLane = make(gate, 1)
	// The rules that were last cut off queue here first, so that no other waits for more than one of them.
	offenders = make(gate, 1)
)

// gate lets so many through at once, in the order of their coming.
type gate chan struct{}

func (g gate) enter(givesUp time.Time) bool {
	select {
	case g <- struct{}{}:
		return true
	default:
	}
	select {
	case g <- struct{}{}:
		return true
	case <-time.After(time.Until(givesUp)):
		return false
	}
}

func (g gate) leave() { <-g }

// turns shares the machine among the evaluations of one rule.
type turns struct {
	quick  gate
	cutOff atomic.Bool // its last slow evaluation was
}

func newTurns() *turns { return &turns{quick: make(gate, 2*runtime.GOMAXPROCS(0))} }

// run evaluates a query within the limits. It returns errBusy if that is not over by the given time, for no fault of
// the rule's. It takes no context: a review that is in flight at shutdown must finish.
func (e *Engine) run(q query, input *ast.Term, t *turns, givesUp time.Time) (*ast.Term, error) {
	if e.options.MostMemory == 0 {
		return e.evaluate(q, input, &watchdog{mostTime: e.options.Deadline, timeIsUp: pastDeadline(e.options.Deadline)})
	}
	if result, err := e.runQuickly(q, input, t, givesUp); !errors.Is(err, errSlow) {
		return result, err
	}
	if t.cutOff.Load() {
		if !offenders.enter(givesUp) {
			return nil, errBusy
		}
		defer offenders.leave()
	}
	if !slowLane.enter(givesUp) {
		return nil, errBusy
	}
	defer slowLane.leave()
	for {
		if result, err := e.runAlone(q, input, t, givesUp); !errors.Is(err, errHeapGrew) {
			return result, err
		} else if time.Now().After(givesUp) {
			return nil, errBusy
		}
	}
}

func (e *Engine) runQuickly(q query, input *ast.Term, t *turns, givesUp time.Time) (*ast.Term, error) {
	if !t.quick.enter(givesUp) {
		return nil, errBusy
	}
	defer t.quick.leave()
	return e.evaluate(q, input, &watchdog{mostTime: lookInterval, timeIsUp: errSlow})
}

// runAlone blames a rule only for the memory that its end sets free. If something else took that, it returns errHeapGrew.
func (e *Engine) runAlone(q query, input *ast.Term, t *turns, givesUp time.Time) (*ast.Term, error) {
	deadline, most, before := e.options.Deadline, e.options.MostMemory, LiveHeap()
	result, err := e.evaluate(q, input, &watchdog{mostTime: deadline, timeIsUp: pastDeadline(deadline), mostHeap: before + most, givesUp: givesUp})
	// Without a collection, the next evaluation would be measured from this one's peak.
	if peak := LiveHeap(); peak > before+most/4 && collect()+most*3/4 < peak && errors.Is(err, errHeapGrew) {
		t.cutOff.Store(true)
		return nil, fmt.Errorf("it was cut off before its deadline of %s, having taken more than %d MiB of memory", deadline, most>>20)
	}
	if !errors.Is(err, errBusy) {
		t.cutOff.Store(errors.Is(err, pastDeadline(deadline)))
	}
	return result, err
}
