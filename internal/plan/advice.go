package plan

import (
	"cmp"
	"fmt"
	"slices"

	"headroom/internal/budget"
	"headroom/internal/directory"
)

// advice says what would make an estimate fit, starting from its largest part.
func advice(ledger *budget.Ledger, e *budget.Estimate) string {
	otherwise := "run fewer pods, raise the limit or add a pooler"
	if len(e.Openings) > 0 {
		otherwise = "run fewer pods, or raise the pooler's limit or its instances"
	}
	if len(e.Parts) == 0 {
		return otherwise
	}
	part := e.Parts[0]
	for _, share := range ledger.SharesOf(part.Holder) {
		i := slices.IndexFunc(share.Limits, func(o budget.Overrun) bool { return o.Budget == e.Name && o.Exceeded() })
		if i < 0 || share.Budget != directory.Shown(e.Name) || share.Pooler != part.Pooler {
			continue
		}
		o := share.Limits[i]
		set := func(value int64) string {
			return fmt.Sprintf("in %s, set %s to %d", part.Holder, cmp.Or(o.Setting, "the connections per pod"), value)
		}
		switch {
		case o.Value > 0 && o.Fits > 0 && slices.Contains([]string{"replicas", "maxReplicas", "maxReplicaCount", "parallelism", "instances"}, share.Pods.Basis):
			return fmt.Sprintf("%s, or %s to %d", set(o.Value), part.Holder.CountField(share.Pods.Basis), o.Fits)
		case o.Value > 0:
			return set(o.Value)
		case o.SharedValue > 0:
			return set(o.SharedValue) + ", and lower the others alike"
		}
		return "no pool is small enough, so " + otherwise
	}
	if part.Pooler != "" {
		return "lower the server connections of " + part.Pooler + ", or raise the limit"
	}
	return otherwise
}
