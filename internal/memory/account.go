// Package memory keeps the one account of a container's memory: its heap or cache, what the runtime needs beside that,
// its workers, its memory volumes and its declared formula. Every rule, piece of advice and patch draws on it.
package memory

import (
	"math/big"
	"slices"

	"headroom/internal/capacity"
	"headroom/internal/insight"
	"headroom/internal/object"
)

// Reading is what is declared of a container, and what was read from it.
type Reading struct {
	Limit  int64 // in bytes; 0 if there is none
	Sizing *object.Sizing
	// The share of the rest that is added where no buffer is declared.
	BufferShare *big.Rat
	Heaps       []insight.Heap
	Pool        *insight.Pool
	Volumes     []Volume
	// A source that cannot be read could hold a count or a heap cap.
	Hidden bool
	// The bytes of cache that its server has where no cap is set.
	DefaultCache int64
	// What is left of the limit to a program whose need nothing shows, beside its volumes.
	UnknownNeedPercent int64
}

// Account is what a container's limit must hold, and what of that it does not.
type Account struct {
	// No advice and no patch names a limit below this. No assumed count is in it.
	Least Sum `json:"least"`
	// The least rests on a formula and on stated figures alone, so it may be written as the limit.
	Firm bool `json:"firm,omitempty"`
	// A formula is declared but gives no limit: a figure in it is assumed or unknown, or its heap outgrows any limit.
	// So no limit is written, and none is advised to be lowered.
	Open bool `json:"open,omitempty"`
	// A source that cannot be read could hold a count or a heap cap that the annotations rely on.
	Hidden bool `json:"hidden,omitempty"`
	// Each of these is present only where it does not fit the limit.
	Heaps   []HeapMisfit   `json:"heaps,omitempty"`
	Workers *WorkersMisfit `json:"workers,omitempty"`
	Volumes *VolumesMisfit `json:"volumes,omitempty"`
}

// Sum is an amount of memory, and what it is made of.
type Sum struct {
	Bytes int64 `json:"bytes"`
	// Rounded up.
	MiB   int64  `json:"mib"`
	Parts []Part `json:"parts"`
}

// Part is one term of a sum.
type Part struct {
	// Such as heap, beside it, or volume scratch.
	What string `json:"what"`
	// Rounded up.
	MiB int64 `json:"mib"`
}

const mostBytes = 1 << 53

func (s Sum) plus(what string, bytes int64) Sum {
	if bytes <= 0 {
		return s
	}
	bytes = min(bytes, mostBytes)
	total := min(s.Bytes+bytes, mostBytes)
	return Sum{total, mebibytes(total), append(slices.Clip(s.Parts), Part{what, mebibytes(bytes)})}
}

func mebibytes(bytes int64) int64 { return capacity.CeilDiv(bytes, capacity.MiB) }

func times(count, bytes int64) int64 {
	if bytes > 0 && count > mostBytes/bytes {
		return mostBytes
	}
	return count * bytes
}

func (r *Reading) isEmpty() bool {
	return r.Sizing == nil && len(r.Heaps) == 0 && r.Pool == nil && len(r.Volumes) == 0 && r.DefaultCache == 0
}

// Of returns a container's account and its formula. Either is nil where nothing is known.
func Of(r Reading) (*Account, *Formula) {
	if r.isEmpty() {
		return nil, nil
	}
	formula, declared := r.formula()
	a := &Account{Hidden: r.Hidden}
	a.Open = declared.Bytes == 0 && (formula != nil || r.Sizing != nil && r.Sizing.PerThreadField != "")
	var now Sum // what this limit must hold, where that is not what any limit must
	for i := range r.Heaps {
		heap := &r.Heaps[i]
		measured := formula.holds(heap)
		if a.raise(heapLeast(heap, measured)); heap.Percent != "" && !heap.Soft && !measured {
			now = heapNeed(heap)
		}
		if misfit, found := r.heapMisfit(heap, measured); found {
			a.Heaps = append(a.Heaps, misfit)
		}
	}
	a.raise(Sum{}.plus("default cache", r.DefaultCache))
	a.addWorkers(&r)
	if a.Firm = declared.Bytes > 0 && declared.Bytes >= a.Least.Bytes; a.Firm {
		a.Least = declared
	}
	if formula != nil && formula.HeapPercent != "" {
		now = Sum{}.plus("need", formula.NeedBytes)
	} else if a.Least.Bytes > now.Bytes {
		now = a.Least
	}
	a.Volumes = r.volumesMisfit(now)
	a.Least = r.withVolumes(a.Least)
	return a, formula
}

// addWorkers lets a declared figure for each worker win over what is known of its runtime.
func (a *Account) addWorkers(r *Reading) {
	if r.Sizing == nil || r.Sizing.PerThread == nil {
		var workers Sum
		workers, a.Workers = r.workers()
		a.raise(workers)
	} else if a.Open && !r.Sizing.Faulty {
		a.raise(r.needOfWorkers())
	}
}

func (a *Account) raise(least Sum) {
	if least.Bytes > a.Least.Bytes {
		a.Least = least
	}
}
