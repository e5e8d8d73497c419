package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"headroom/internal/budget"
	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/parallel"
)

// Worse is something that an edit would break in what is built on a file.
type Worse struct {
	// The real paths of the files that may be the cause.
	Suspects []string
	Reason   string
}

// Worsened compares what is rendered before and after some edits.
func Worsened(e *engine.Engine, before, after *Input) (worse []Worse) {
	earlier, later := troubles(e, before), troubles(e, after)
	known := map[troubleKey]float64{}
	for _, t := range earlier {
		known[t.troubleKey] = max(known[t.troubleKey], t.over)
	}
	for _, t := range later {
		if over, was := known[t.troubleKey]; !was || t.over > over {
			worse = append(worse, t.Worse)
		}
	}
	return worse
}

type troubleKey struct {
	source  manifest.Source
	object  object.Key
	subject string
}

type trouble struct {
	troubleKey
	Worse
	over float64
}

// troubles lists what is wrong in rendered objects, and each source that cannot be rendered. An overlay need not patch
// an object to change it: its ConfigMap may set the heap.
func troubles(e *engine.Engine, in *Input) (all []trouble) {
	for _, f := range in.Files {
		for _, p := range slices.Concat(f.Errors, f.Skipped) {
			all = append(all, trouble{troubleKey{subject: p.File}, Worse{f.From, p.Message}, 0})
		}
	}
	return append(all, eachRendered(in, func(ledger *budget.Ledger, s subject) (found []trouble) {
		file := s.document.File
		add := func(subject, what string, over float64) {
			found = append(found, trouble{troubleKey{*file.Source, s.Key, subject}, Worse{file.From, fmt.Sprintf("in %s, %s would get: %s", file.Source.Name, s.Key, what)}, over})
		}
		if pod := s.Pod(); pod != nil {
			for _, container := range pod.Containers {
				// The API server refuses this, however far the two were apart before.
				if m := container.Memory; m.Limit != nil && m.Request.Amount() > m.Limit.Amount() {
					add(container.Name, fmt.Sprintf("%s: a memory request of %s above its limit of %s", container.Name, m.Request.Text, m.Limit.Text), 0)
				}
			}
		}
		for _, f := range e.Audit(ledger, s.Object, config.Warn) {
			add(f.Rule+" "+f.Subject, f.Message, f.Over)
		}
		return found
	})...)
}

// eachRendered joins what is found in each rendered object, within the sums of its cluster.
func eachRendered[T any](in *Input, find func(*budget.Ledger, subject) []T) (all []T) {
	for _, c := range in.Clusters() {
		subjects := slices.DeleteFunc(slices.Collect(c.subjects()), func(s subject) bool { return s.document == nil || !s.document.File.Rendered() })
		if len(subjects) > 0 {
			ledger := c.Ledger()
			all = append(all, slices.Concat(parallel.Map(subjects, func(s subject) []T { return find(ledger, s) })...)...)
		}
	}
	return all
}

// Advise says what to set for each patch to a rendered object, which no file holds as it is.
func Advise(e *engine.Engine, in *Input) []manifest.Problem {
	return manifest.Told{}.Untold(eachRendered(in, func(ledger *budget.Ledger, s subject) []manifest.Problem {
		mendable := slices.DeleteFunc(e.Audit(ledger, s.Object, config.Deny), func(f engine.Finding) bool { return f.Patch == nil })
		// fix makes the others in the file itself.
		edits := slices.DeleteFunc(engine.Join(mendable).Edits, func(edit object.Edit) bool { return s.document.Place(edit.Path.String()).Verbatim })
		return AdviceFor(s.document, edits)
	}))
}

// AdviceFor gives one line for each file that the edits to a rendered object belong in.
func AdviceFor(d *manifest.Document, edits []object.Edit) (advice []manifest.Problem) {
	var places []manifest.Place
	settings := map[string][]string{}
	for _, edit := range edits {
		at := d.Place(edit.Path.String())
		if at.Partly {
			at.Key = ""
		}
		if settings[at.File] == nil {
			places = append(places, at)
		}
		settings[at.File] = append(settings[at.File], cmp.Or(at.Key, edit.Path.String())+"="+gjson.ParseBytes(edit.Value).String())
	}
	for _, at := range places {
		what := "set"
		if at.Key != "" {
			what = "in the values, set"
		}
		advice = append(advice, at.Problem(fmt.Sprintf("%s is rendered by %s; %s %s", d.Object.Key, d.File.Source.Name, what, strings.Join(settings[at.File], ", "))))
	}
	return advice
}
