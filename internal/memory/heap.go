package memory

import (
	"headroom/internal/capacity"
	"headroom/internal/insight"
)

// HeapMisfit is a heap or cache cap that does not go with the limit.
type HeapMisfit struct {
	insight.Heap
	// above, fills, tight (it leaves too little beside it), refused (by the runtime, at start), or inverted (the
	// initial heap is above the cap).
	Problem string `json:"problem"`
	// The cap, and what the program needs beside it.
	Need Sum `json:"need"`
	// A cap that goes with the limit. Absent where the limit is too small for any.
	AdvisedMiB int64 `json:"advised_mib,omitempty"`
}

func capName(heap *insight.Heap) string {
	if heap.Cache {
		return "cache"
	}
	return "heap"
}

func besideBytes(heap *insight.Heap, bytes int64) int64 {
	return mebibytes(heap.Beside.MiB*capacity.MiB+bytes/100*heap.Beside.Percent) * capacity.MiB
}

func heapNeed(heap *insight.Heap) Sum {
	return Sum{}.plus(capName(heap), heap.Bytes).plus("beside it", besideBytes(heap, heap.Bytes))
}

// heapLeast returns what a cap asks of any limit. With measured, a formula has the rest.
func heapLeast(heap *insight.Heap, measured bool) Sum {
	bytes := max(heap.Bytes, heap.FallbackBytes)
	least := Sum{}.plus(capName(heap), bytes)
	switch {
	case heap.Percent != "" && heap.Soft:
		return Sum{} // it is the limit, whatever that becomes
	case heap.Percent != "" && bytes == heap.Bytes || measured || bytes == 0:
		return least
	}
	return least.plus("beside it", besideBytes(heap, bytes))
}

func (r *Reading) heapMisfit(heap *insight.Heap, measured bool) (misfit HeapMisfit, found bool) {
	beside := besideBytes(heap, heap.Bytes)
	switch {
	case heap.Refused != "":
		misfit.Problem = "refused"
	case heap.InitialBytes > heap.Bytes && (r.Limit == 0 || heap.Bytes <= r.Limit):
		misfit.Problem = "inverted"
	case r.Limit == 0:
		return misfit, false
	case heap.Bytes > r.Limit:
		misfit.Problem = "above"
	case heap.Bytes == r.Limit && !heap.Soft:
		misfit.Problem = "fills"
	case heap.Bytes+beside > r.Limit && !measured:
		misfit.Problem = "tight"
	default:
		return misfit, false
	}
	misfit.Heap, misfit.Need = *heap, heapNeed(heap)
	room := r.Limit/capacity.MiB - r.withVolumes(Sum{}).MiB
	misfit.AdvisedMiB = max(0, min(room*heap.Beside.Advised/100, (room-heap.Beside.MiB-1)*100/(100+max(heap.Beside.Percent, 0))))
	return misfit, true
}
