package admission

import (
	"errors"
	"testing"
)

func TestOnlyAReservationThatCouldFitWaitsForRoom(t *testing.T) {
	r := &room{byNamespace: map[string]int{}}
	for i, step := range []struct {
		namespace string
		kib       int
		want      error
	}{{"", 101, errTooLarge}, {"", 90, nil}, {"", 20, errFull}, {"shop", 100, nil}, {"bank", 20, errFull}, {"bank", 10, nil}} {
		if err := r.take(step.namespace, step.kib<<10); !errors.Is(err, step.want) || isWait(err) != errors.Is(step.want, errFull) {
			t.Errorf("step %d: %v, want %v", i, err, step.want)
		}
	}
}
