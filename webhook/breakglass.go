package webhook

import (
	"context"
	"time"

	"headroom/internal/engine"
	"headroom/internal/object"
)

const (
	breakGlassRule = object.BreakGlassName
	breakGlassKey  = object.Prefix + object.BreakGlassName
	breakGlassHint = "In an emergency, someone whom RBAC allows it can set " + breakGlassKey + `: "<time>, <reason>".`
	// A day, and a minute for clocks that differ.
	longestBreak = 24*time.Hour + time.Minute
)

// glassIsBroken reports an annotation that is in force. It was vetted when it was set.
func (w *Webhook) glassIsBroken(o *object.Object) bool {
	if o.Declared.BreakGlass == nil || w.Cluster == nil {
		return false
	}
	left := time.Until(o.Declared.BreakGlass.Until)
	return left > 0 && left <= longestBreak
}

// vetBreakGlass returns a finding if the write sets an annotation that its user may not.
func (w *Webhook) vetBreakGlass(ctx context.Context, write *engine.Request) ([]engine.Finding, error) {
	o, glass := write.Object, write.Object.Declared.BreakGlass
	// Controllers copy annotations to what they make.
	if glass == nil || time.Until(glass.Until) <= 0 || o.Replica() || o.Kind == object.KindPod || w.Inventory.Around(o, nil).LeftToOwner() {
		return nil, nil
	}
	if old := write.Old(); old != nil && old.Declared.BreakGlass != nil && *old.Declared.BreakGlass == *glass {
		return nil, nil
	}
	problem := " may end at most 24 hours from now"
	if w.Cluster == nil {
		problem = " needs a cluster to ask who may set it, and this webhook runs standalone"
	} else if time.Until(glass.Until) <= longestBreak {
		allowed, err := w.Cluster.MayBreakGlass(ctx, write.User, o.Key)
		if allowed || err != nil {
			return nil, err
		}
		problem = " may be set only by someone whom RBAC allows to use break-glass.headroom.dev, as the ClusterRole headroom-break-glass does"
	}
	w.Metrics.BreakGlass.WithLabelValues("refused").Inc()
	return []engine.Finding{{Rule: breakGlassRule, Message: breakGlassKey + problem}}, nil
}

func brokenNotice(glass *object.BreakGlass) engine.Finding {
	return engine.Finding{Rule: breakGlassRule, Message: "until " + glass.Until.Format(time.RFC3339) + ", this object's denials are only warnings"}
}
