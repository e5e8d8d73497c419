package webhook

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"headroom/internal/engine"
)

func (w *Webhook) validate(ctx context.Context, review *request) (*response, error) {
	rules := w.Engine()
	switch {
	case review.SubResource == "scale":
		return w.validateScale(ctx, rules, review)
	case review.invalid != nil && review.SubResource == "":
		return refusal(http.StatusBadRequest, engine.OneLine(review.invalid.Error())), nil
	case review.invalid != nil || review.SubResource != "" && review.SubResource != "status":
		return &response{Allowed: true}, nil
	}
	write := review.write()
	refused, err := w.vetBreakGlass(ctx, write)
	if err != nil {
		return nil, err
	}
	// A write to status can change annotations, and is looked at for that alone.
	if refused == nil && review.SubResource == "status" {
		return &response{Allowed: true}, nil
	}
	if refused != nil && rules.SettingsFor(write.Object, write.User).Enforcing() {
		return w.respond(review, write, engine.Verdict{Denials: refused}, false), nil
	}
	return w.judge(ctx, rules, review, write, refused), nil
}

// judge admits a write, and reserves what it claims. refused tells of a break-glass annotation that does not count.
func (w *Webhook) judge(ctx context.Context, rules *engine.Engine, review *request, write *engine.Request, refused []engine.Finding) *response {
	var verdict engine.Verdict
	broken := refused == nil && w.glassIsBroken(write.Object)
	admit := func() bool {
		verdict = rules.Admit(w.Inventory, write)
		return len(verdict.Denials) == 0 || broken
	}
	if review.DryRun || w.Cluster == nil {
		admit()
	} else if err := w.Cluster.Reserve(ctx, write, admit); err != nil {
		w.Log.Warn("could not reserve", "object", write.Object.String(), "error", err)
		message := "headroom could not reserve this write's connections: " + engine.OneLine(err.Error())
		// What would be let through whatever the sums are, or fails open, does not wait for them.
		if !broken && review.SubResource == "" && rules.SettingsFor(write.Object, write.User).Enforcing() {
			return refusal(http.StatusTooManyRequests, message+"; try again")
		}
		admit()
		refused = append(refused, engine.Finding{Rule: "reservation", Message: message})
	}
	verdict.Warnings = append(verdict.Warnings, refused...)
	return w.respond(review, write, verdict, broken)
}

// respond words a verdict, and leaves its traces: metrics, audit annotations and a log line.
func (w *Webhook) respond(review *request, write *engine.Request, verdict engine.Verdict, glassBroken bool) *response {
	reply := &response{Allowed: true}
	switch {
	case len(verdict.Denials) == 0:
	case glassBroken:
		glass := write.Object.Declared.BreakGlass
		w.log("break glass", review, write, verdict.Denials, slog.Time("until", glass.Until), slog.String("reason", glass.Reason))
		w.Metrics.BreakGlass.WithLabelValues("used").Inc()
		reply.annotate("break-glass", ruleList(verdict.Denials)+": "+engine.OneLine(glass.Reason))
		verdict.Denials, verdict.Warnings = nil, append(append([]engine.Finding{brokenNotice(glass)}, verdict.Denials...), verdict.Warnings...)
	default:
		message := lines(verdict.Denials)
		if verdict.Denials[0].Rule != breakGlassRule {
			message = append(message, breakGlassHint)
		}
		reply = refusal(http.StatusForbidden, strings.Join(message, "\n"))
		reply.annotate("denied", ruleList(verdict.Denials))
		w.log("denied", review, write, verdict.Denials)
	}
	if reply.Warnings = lines(verdict.Warnings); reply.Warnings != nil {
		reply.annotate("warned", ruleList(verdict.Warnings))
	}
	w.count(verdict.Denials, "denied")
	w.count(verdict.Warnings, "warned")
	var applied []string
	for _, override := range verdict.Overrides {
		applied = append(applied, strconv.Itoa(override.Index)+": "+engine.OneLine(override.Reason))
		w.Metrics.Overrides.WithLabelValues(strconv.Itoa(override.Index)).Inc()
	}
	if applied != nil {
		reply.annotate("overrides", strings.Join(applied, "; "))
	}
	return reply
}

func (w *Webhook) count(findings []engine.Finding, outcome string) {
	for i := range findings {
		if findings[i].Failed {
			w.Metrics.Findings.WithLabelValues(findings[i].Rule, "failed").Inc()
		}
		w.Metrics.Findings.WithLabelValues(findings[i].Rule, outcome).Inc()
	}
}

func (w *Webhook) log(event string, review *request, write *engine.Request, findings []engine.Finding, more ...slog.Attr) {
	o := write.Object
	w.Log.LogAttrs(context.Background(), slog.LevelInfo, event, append([]slog.Attr{
		slog.String("kind", o.Kind), slog.String("namespace", o.Namespace), slog.String("name", o.Name),
		slog.String("operation", string(review.Operation)), slog.String("user", review.User.Name), slog.Bool("dryRun", review.DryRun),
		slog.String("rules", ruleList(findings)), slog.String("message", findings[0].Message),
	}, more...)...)
}
