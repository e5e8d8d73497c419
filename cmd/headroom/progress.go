package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"headroom/internal/report"
)

// A run that is over sooner shows no progress at all.
const (
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// progress keeps one line of a terminal up to date.
type progress struct {
	terminal io.Writer // nil if there is none
	mu       sync.Mutex
	next     time.Time
	shown    bool
}

func newProgress(w io.Writer) *progress {
	if w = report.Unguarded(w); !isTerminal(w) {
		w = nil
	}
	return &progress{terminal: w, next: time.Now().Add(progressDelay)}
}

// counter returns what to call as each step of a stage is done, or nil if nobody is watching.
func (p *progress) counter(stage string) func(total int) {
	if p.terminal == nil {
		return nil
	}
	done := 0
	return func(total int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if done++; time.Now().After(p.next) {
			p.next, p.shown = time.Now().Add(progressInterval), true
			fmt.Fprintf(p.terminal, "\r\x1b[K%s: %d of %d", stage, done, total)
		}
	}
}

func (p *progress) clear() {
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
	}
}
