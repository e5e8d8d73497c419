package parallel_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"headroom/internal/parallel"
)

func TestEachItemIsWorkedOnOnceAndKeepsItsPlace(t *testing.T) {
	for _, count := range []int{0, 1, 1000} {
		items := make([]int, count)
		for i := range items {
			items[i] = i
		}
		var calls atomic.Int64
		if got := parallel.Map(items, func(n int) int { calls.Add(1); return n }); !slices.Equal(got, items) || calls.Load() != int64(count) {
			t.Errorf("%d items: %d calls give %v", count, calls.Load(), got)
		}
	}
}

func TestOnceWorksOutEachAnswerOnce(t *testing.T) {
	var once parallel.Once[int, int]
	var calls atomic.Int64
	got := parallel.Map(slices.Repeat([]int{1, 2}, 100), func(n int) int {
		return once.Value(n, func() int { calls.Add(1); return 10 * n })
	})
	if !slices.Equal(got, slices.Repeat([]int{10, 20}, 100)) || calls.Load() != 2 {
		t.Errorf("%d calls give %v", calls.Load(), got)
	}
}
