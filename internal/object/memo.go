package object

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Memo is what has been worked out of a pod's settings. Copies of the pod that read the same share it.
type Memo struct {
	// The names that it refers to.
	ConfigMaps, Secrets []string
	// Its connections, as they were last read.
	Reading atomic.Value

	once sync.Once
}

// noSettings is the memo of every lean pod that refers to nothing and has no process. Nothing is read of those.
var noSettings = new(Memo)

// HasProcess reports whether the pod has settings that could be read.
func (p *Pod) HasProcess() bool {
	return slices.ContainsFunc(p.Containers, func(c Container) bool { return c.Process != nil })
}

// Memo returns the pod's memo.
func (p *Pod) Memo() *Memo {
	memo := p.memo
	if memo == nil {
		memo = new(Memo)
	}
	memo.once.Do(func() { memo.ConfigMaps, memo.Secrets = p.References() })
	return memo
}

// TakeSettings gives the pod of a lean copy the processes and volumes of another copy, and what was worked out of those.
func (p *Pod) TakeSettings(from *Pod) {
	if memo := from.Memo(); from.HasProcess() || len(memo.ConfigMaps)+len(memo.Secrets) > 0 {
		p.Volumes, p.memo = from.Volumes, memo
	}
	for i := range p.Containers {
		p.Containers[i].Process = from.Containers[i].Process
	}
}
