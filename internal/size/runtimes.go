package size

import (
	"slices"

	"github.com/prometheus/common/model"

	"headroom/internal/insight"
)

// runtimes is the table of heaps, for the metrics by which Prometheus shows each.
type runtimes []insight.HeapSetting

func (all runtimes) selector() string {
	var metrics []string
	for _, r := range all {
		metrics = append(metrics, r.Signs.Metrics...)
	}
	return "{," + oneOf(model.MetricNameLabel, metrics) + "}"
}

// exporting returns the runtime that a series is of, or "".
func (all runtimes) exporting(labels model.LabelSet) string {
	for _, r := range all {
		if slices.Contains(r.Signs.Metrics, string(labels[model.MetricNameLabel])) {
			return r.Runtime
		}
	}
	return ""
}
