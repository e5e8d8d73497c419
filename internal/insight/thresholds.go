package insight

import (
	"errors"
	"slices"
)

// Thresholds are the numbers behind advice that belong to no one rule. policies/lib/thresholds.rego explains each.
type Thresholds struct {
	AdvisedCapPercent  int64 `json:"advised_cap_percent"`
	UnknownNeedPercent int64 `json:"unknown_need_percent"`
	// The rest are those of size.
	SmallestMiB        int64 `json:"smallest_mib"`
	SmallestMillicores int64 `json:"smallest_millicores"`
	NearPercent        int64 `json:"near_percent"`
	AtLimitPercent     int64 `json:"at_limit_percent"`
	FewestRuns         int64 `json:"fewest_runs"`
	FewestSamples      int64 `json:"fewest_samples"`
}

func (t Thresholds) check() error {
	const largest = 10_000
	percents := []int64{t.AdvisedCapPercent, t.UnknownNeedPercent, t.NearPercent, t.AtLimitPercent}
	all := append([]int64{t.SmallestMiB, t.SmallestMillicores, t.FewestRuns, t.FewestSamples}, percents...)
	if slices.Min(all) < 1 || slices.Max(all) > largest || slices.Max(percents) > 100 {
		return errors.New("data.tables: thresholds needs every key of lib/thresholds.rego, each from 1 to 10000, and no percentage above 100")
	}
	return nil
}
