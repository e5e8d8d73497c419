package audit

import (
	"iter"
	"slices"

	"headroom/internal/budget"
	"headroom/internal/directory"
	"headroom/internal/manifest"
	"headroom/internal/object"
)

// Input is all that a command reads. It is one cluster, unless Clusters says otherwise.
type Input struct {
	Files []*manifest.File // judged
	With  []*manifest.File // counted, not judged
	// What a cluster holds. Files lie over it.
	Live []*object.Object
	// Selects the live objects to judge; nil for none.
	JudgeLive func(*object.Object) bool
	// What could not be read from the cluster.
	Skipped, Errors []manifest.Problem
	// The kinds that could not be listed whole.
	Incomplete []*object.Kind
	// The one namespace that was listed; empty for all.
	Namespace string

	// What finds clients and servers.
	Tables directory.Tables

	elsewhere budget.Elsewhere
}

// Elsewhere returns the demand that only the budgets' status tells of.
func (in *Input) Elsewhere() budget.Elsewhere { return in.elsewhere }

// Ledger returns the sums of the whole input.
func (in *Input) Ledger() *budget.Ledger { return in.ledgerOf(manifest.Objects(in.Files)) }

func (in *Input) ledgerOf(judged []*object.Object) *budget.Ledger {
	ledger := budget.Read(in.Tables, in.around(judged)...)
	ledger.AddElsewhere(in.elsewhere)
	return ledger
}

// around returns the judged objects with all that surrounds them.
func (in *Input) around(judged []*object.Object) []*object.Object {
	objects := slices.Concat(judged, manifest.Objects(in.With))
	if len(in.Live) == 0 {
		return objects
	}
	inFiles := map[object.Key]bool{}
	for _, o := range objects {
		inFiles[o.Key] = true
	}
	for _, o := range in.Live {
		if !inFiles[o.Key] {
			objects = append(objects, o)
		}
	}
	return objects
}

// Objects counts the Kubernetes objects in the files that are judged.
func (in *Input) Objects() (count int) {
	for _, f := range in.Files {
		count += len(f.Documents) + f.Others
	}
	return count
}

// Problems returns all that could not be read.
func (in *Input) Problems() (skipped, errors []manifest.Problem) {
	skipped, errors = slices.Clone(in.Skipped), slices.Clone(in.Errors)
	for _, f := range slices.Concat(in.Files, in.With) {
		skipped, errors = append(skipped, f.Skipped...), append(errors, f.Errors...)
	}
	return skipped, errors
}

// subject is an object to judge. One from a cluster has no document.
type subject struct {
	*object.Object
	document *manifest.Document
}

func (s subject) problem(field, message string) manifest.Problem {
	if s.document == nil {
		return manifest.Problem{Message: message}
	}
	return s.document.Place(field).Problem(message)
}

func (in *Input) subjects() iter.Seq[subject] {
	return func(yield func(subject) bool) {
		for _, f := range in.Files {
			for _, d := range f.Documents {
				if !yield(subject{d.Object, d}) {
					return
				}
			}
		}
		for _, o := range in.Live {
			if in.JudgeLive != nil && !o.Replica() && o.Kind != object.KindRevision && in.JudgeLive(o) && !yield(subject{Object: o}) {
				return
			}
		}
	}
}
