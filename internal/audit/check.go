// Package audit runs the engine over files, or over a snapshot of a cluster: it is `check` and `fix`.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"headroom/internal/admission"
	"headroom/internal/budget"
	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/internal/facts"
	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/parallel"
	"headroom/internal/report"
)

// Options say how to check.
type Options struct {
	// Mutate judges each object as the mutator would leave it.
	Mutate bool
	// Progress is told of each object that has been judged, from any goroutine.
	Progress func(total int)
}

// Check audits the input, cluster by cluster.
func Check(e *engine.Engine, in *Input, options Options) *report.Report {
	r, clusters := &report.Report{Objects: in.Objects()}, in.Clusters()
	r.Skipped, r.Errors = in.Problems()
	judged := map[string]bool{}
	for _, rule := range e.Rules() {
		for _, kind := range rule.Kinds {
			judged[kind] = true
		}
	}
	for s := range in.subjects() {
		if s.document == nil {
			r.Objects++
		}
		if s.Is(object.RunsPods) {
			r.Workloads++
		}
		r.JudgedAny = r.JudgedAny || s.Is(object.Judged) || judged[s.Kind] || object.KindNamed(s.Kind) == nil
	}
	// Those past the input's own tell how it was split.
	r.Skipped = append(r.Skipped, clusters[0].Skipped[len(in.Skipped):]...)
	for _, c := range clusters {
		c.check(e, options, r)
	}
	if len(clusters) > 1 {
		r.JoinClusters()
	}
	return r
}

func (c Cluster) check(e *engine.Engine, options Options, r *report.Report) {
	subjects := slices.Collect(c.subjects())
	if len(subjects) == 0 {
		return
	}
	ledger := c.Ledger()
	if options.Mutate {
		ledger = c.ledgerOf(mutate(e, ledger, subjects, r))
	}
	if c.Name != "" {
		r.Clusters = append(r.Clusters, c.Name)
	}
	judged := c.judgedAmongOthers(subjects)
	for _, found := range parallel.Map(subjects, func(s subject) []report.Finding {
		if options.Progress != nil {
			defer options.Progress(len(subjects))
		}
		subject := facts.Subject{Ledger: ledger, Object: s.Object}
		if judged != nil && s.document != nil && ledger.Involves(s.Object) {
			subject.Change = ledger.AuditAmong(s.Object, judged)
		}
		return s.placed(e.AuditSubject(subject, config.Info), c.Name)
	}) {
		r.Findings = append(r.Findings, found...)
	}
	r.Skipped = append(r.Skipped, c.uncounted(ledger, subjects)...)
	r.Skipped = append(r.Skipped, unknownNamespaces(e, ledger, subjects)...)
}

// judgedAmongOthers returns the keys of the subjects, or nil if nothing surrounds them.
func (in *Input) judgedAmongOthers(subjects []subject) map[object.Key]bool {
	if len(in.With)+len(in.Live) == 0 {
		return nil
	}
	keys := map[object.Key]bool{}
	for _, s := range subjects {
		keys[s.Key] = true
	}
	return keys
}

// uncounted lists what may be missing from the sums.
func (in *Input) uncounted(ledger *budget.Ledger, subjects []subject) (skipped []manifest.Problem) {
	if !ledger.HasClaims() {
		return nil
	}
	why := "files do not show how many nodes it runs on; add --cluster"
	if slices.Contains(in.Incomplete, object.KindNamed(object.KindNode)) {
		why = "the nodes could not be listed"
	}
	for _, s := range subjects {
		if s.Is(object.PerNode) && len(ledger.ClientsOf(s.Key)) > 0 && ledger.Pods(s.Object).Unknown {
			skipped = append(skipped, s.problem(s.Declared.ConnectionsField, s.String()+": its claim is not counted, since "+why))
		}
		if s.Autoscaler != nil && ledger.Get(s.Autoscaler.Target) == nil {
			skipped = append(skipped, s.problem("spec.scaleTargetRef", fmt.Sprintf(
				"%s: its target %s was not found, so its maximum counts in no claim; check the name, --namespace and --with", s.Key, s.Autoscaler.Target)))
		}
	}
	return skipped
}

// mutate replaces the subjects from files with what the mutator makes of them, and returns those.
func mutate(e *engine.Engine, ledger *budget.Ledger, subjects []subject, r *report.Report) (mutated []*object.Object) {
	type result struct {
		*object.Object
		err error
	}
	for i, outcome := range parallel.Map(subjects, func(s subject) (outcome result) {
		var mutation engine.Mutation
		if s.document != nil {
			mutation, outcome.err = admission.MutateCreate(e, ledger, s.Object)
		}
		if outcome.err == nil {
			outcome.Object, outcome.err = s.Edited(mutation.Edits)
		}
		return outcome
	}) {
		if outcome.err != nil {
			r.Errors = append(r.Errors, subjects[i].problem("", fmt.Sprintf("%s cannot be mutated: %v", subjects[i].Key, outcome.err)))
		} else {
			subjects[i].Object = outcome.Object
		}
		if subjects[i].document != nil {
			mutated = append(mutated, subjects[i].Object)
		}
	}
	return mutated
}

// placed gives the subject's findings their files and lines.
func (s subject) placed(found []engine.Finding, cluster string) []report.Finding {
	findings := make([]report.Finding, len(found))
	for i, f := range found {
		findings[i] = report.Finding{
			Rule: f.Rule, Severity: f.Severity, Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, Container: f.Container,
			Field: f.Field, Message: f.Message, Cluster: cluster, Subject: f.Subject, Over: f.Over, Failed: f.Failed,
		}
		if s.document == nil {
			continue
		}
		place := s.document.Place(f.Field)
		findings[i].File, findings[i].Line, findings[i].ValuesKey = place.File, max(place.Line, 1), place.Key
		if source := s.document.File.Source; source != nil {
			findings[i].Source, findings[i].DefaultRelease = source.Name, source.DefaultRelease
			if findings[i].Written = place.Written; source.Name != "" && !s.document.File.Rendered() {
				findings[i].Written = s.document.Value().Key()
			}
		}
		if f.Patch != nil && (place.Verbatim || s.document.Editable(f.Patch.Edits) == nil) {
			findings[i].Fixable, findings[i].Overwrites = true, f.Patch.Overwrites
		}
	}
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	return findings
}
