package main

import "testing"

func TestHowFarTheHeapMayGrow(t *testing.T) {
	for live, want := range map[int64]int64{4: 29, 10: 35, 25: 50, 30: 60, 40: 62, 50: 70, 100: 140} {
		if got := live * int64(100+percentFor(live<<20)) / 100; got != want {
			t.Errorf("%d MiB may grow to %d, not %d", live, got, want)
		}
	}
}
