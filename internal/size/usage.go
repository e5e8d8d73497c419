package size

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

const day = 24 * time.Hour

// Usage is what one container of a workload used, over all the pods that it had in the window.
type Usage struct {
	// The highest working set.
	PeakBytes int64 `json:"peakBytes"`
	// Each pod's 95th percentile, averaged by how long the pod ran. Absent if it was not measured.
	CPU int64 `json:"cpuMillicores,omitzero"`
	// The pods that were seen, and those of them that run now.
	Pods    int64 `json:"pods"`
	Running int64 `json:"running"`
	// How much of the window has samples, to within a few hours.
	CoveredSeconds int64 `json:"coveredSeconds"`

	// From the first sample to the last.
	span    time.Duration
	samples int64
	killed  bool
	// The one whose metrics a pod exported.
	runtime string
	// What its latest pod asked for.
	present Resources
}

func usageOf(readings []*reading, step time.Duration) *Usage {
	u := &Usage{}
	var steps []model.Time
	var cpu, weight float64
	for _, r := range readings {
		u.PeakBytes, u.samples, u.killed, steps = max(u.PeakBytes, r.peak), u.samples+r.samples, u.killed || r.killed, append(steps, r.steps...)
		if u.runtime = max(u.runtime, r.runtime); r.peak > 0 {
			u.Pods++
		}
		if r.running {
			u.Running++
		}
		if r.cpu != nil {
			cpu, weight = cpu+float64(*r.cpu)*float64(r.samples), weight+float64(r.samples)
		}
	}
	if weight > 0 {
		u.CPU = max(int64(math.Round(cpu/weight)), 1)
	}
	slices.Sort(steps)
	if steps = slices.Compact(steps); len(steps) > 0 {
		u.span, u.CoveredSeconds = steps[len(steps)-1].Sub(steps[0])+step, int64(len(steps))*int64(step.Seconds())
	}
	u.present = slices.MaxFunc(readings, func(a, b *reading) int {
		return cmp.Or(cmp.Compare(a.lastSeen(), b.lastSeen()), cmp.Compare(b.samples, a.samples), cmp.Compare(a.present.MemoryLimit, b.present.MemoryLimit))
	}).present
	u.present.MemoryRequest = cmp.Or(u.present.MemoryRequest, u.present.MemoryLimit)
	return u
}

func (r *reading) lastSeen() model.Time {
	switch {
	case r.running:
		return model.Latest
	case len(r.steps) == 0:
		return 0
	}
	return r.steps[len(r.steps)-1]
}

func (u *Usage) covered() time.Duration { return time.Duration(u.CoveredSeconds) * time.Second }

// needed returns how long a time the data must span: a week, or a shorter window that the user chose, or else a day.
func needed(window time.Duration) time.Duration { return max(min(window, Week), day) }

// lack says why the data is too little to write from, or is empty. A brief container is one that runs to its end.
func (a *adviser) lack(u *Usage, brief bool) string {
	switch need := a.need; {
	case brief && (u.Pods < a.FewestRuns || u.samples < a.FewestSamples || u.span < need/2):
		return fmt.Sprintf("too little data: it takes %d runs and %d samples, over %s", a.FewestRuns, a.FewestSamples, period(need/2))
	case !brief && (u.span < need || u.covered() < need/2 || u.samples < a.FewestSamples):
		return "too little data: it takes " + period(need)
	}
	return ""
}

// period rounds down, so that too little never reads as enough.
func period(d time.Duration) string {
	if d < day {
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%gd", math.Floor(d.Hours()/2.4)/10)
}
