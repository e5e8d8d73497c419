package telemetry

import (
	"maps"
	"testing"
	"time"

	"headroom/internal/admission"
	"headroom/internal/budget"
	"headroom/test/sample"
)

func TestASessionPoolerIsExceededWithinItsCapacity(t *testing.T) {
	ledger := budget.New(sample.Objects(t, sample.Budget("db", 100),
		sample.Budget("pooler", 1000, "pooler: {upstream: db, mode: session, serverConnections: 30}"),
		sample.Workload{Kind: "StatefulSet", Declares: "connections=pooler=50"})...)
	families, err := New(admission.New(nil, admission.NewCache(ledger, time.Now), nil), time.Now, func() int { return 0 }).Registry.Gather()
	exceeded := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "headroom_budget_exceeded" {
				exceeded[series.GetLabel()[0].GetValue()] = series.GetGauge().GetValue()
			}
		}
	}
	if err != nil || !maps.Equal(exceeded, map[string]float64{"db": 0, "pooler": 1}) {
		t.Errorf("exceeded are %v, with error %v", exceeded, err)
	}
}
