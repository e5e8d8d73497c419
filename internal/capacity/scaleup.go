package capacity

import "math"

// SyncSeconds is the HPA controller's default sync period, which a webhook cannot see.
const SyncSeconds = 15

// Policy is one scale-up policy of an HPA.
type Policy struct {
	Type          string `json:"type"` // Pods or Percent
	Value         int64  `json:"value"`
	PeriodSeconds int64  `json:"period_seconds"`
}

// DefaultPolicies apply when an HPA has a behavior that lists no scale-up policies.
var DefaultPolicies = []Policy{{"Pods", 4, 15}, {"Percent", 100, 15}}

// ScaleUp is how fast an autoscaler may grow.
type ScaleUp struct {
	Min int64 `json:"min"`
	Max int64 `json:"max"`
	// Max, Min or Disabled.
	Select string `json:"select"`
	// Empty for an autoscaler with no behavior at all, which may double at every sync.
	Policies []Policy `json:"policies"`
}

// Climb returns the replica count before any sync and after each of the next syncs, under unlimited demand.
// It ends early at the maximum.
func (s ScaleUp) Climb(start int64, syncs int) []int64 {
	return s.climb(append(make([]int64, 0, min(syncs, 64)+1), start), syncs)
}

func (s ScaleUp) climb(counts []int64, syncs int) []int64 {
	for len(counts) <= syncs && counts[len(counts)-1] < s.Max {
		counts = append(counts, min(max(s.allowed(counts), counts[len(counts)-1]), s.Max))
	}
	return counts
}

// allowed is the controller's limit for the next sync, given the counts so far.
func (s ScaleUp) allowed(counts []int64) int64 {
	current := counts[len(counts)-1]
	if s.Select == "Disabled" {
		return current
	}
	if len(s.Policies) == 0 {
		return max(2*current, 4)
	}
	var limit int64
	for i, policy := range s.Policies {
		// A step exactly one period old no longer counts against the policy.
		base := counts[max(0, len(counts)-int(max(1, CeilDiv(policy.PeriodSeconds, SyncSeconds))))]
		proposed := base + policy.Value
		if policy.Type == "Percent" {
			// float64 like the controller, where 10% on 50 gives 56.
			proposed = int64(math.Ceil(float64(base) * (1 + float64(policy.Value)/100)))
		}
		if i == 0 || (s.Select == "Min") == (proposed < limit) {
			limit = proposed
		}
	}
	return limit
}

// WorstGain returns the most pods that can be added within a period, and the smallest size from which that happens.
func (s ScaleUp) WorstGain(periodSeconds int64) (gain, from int64) {
	syncs, counts := int(CeilDiv(periodSeconds, SyncSeconds)), make([]int64, 0, 8)
	reached := func(start int64) int64 {
		counts = s.climb(append(counts[:0], start), syncs)
		return counts[len(counts)-1]
	}
	// The gain grows with the start until the maximum cuts it off, so two searches replace a scan of the range.
	span := max(s.Max-s.Min, 0)
	cutOff := s.Min + 1 + Largest(span, func(n int64) bool { return reached(s.Min+n) < s.Max })
	gain = max(s.Max-cutOff, 0)
	if below := cutOff - 1; below >= s.Min {
		gain = max(gain, reached(below)-below)
	}
	from = s.Min + 1 + Largest(cutOff-s.Min, func(n int64) bool { return reached(s.Min+n)-(s.Min+n) < gain })
	return gain, from
}
