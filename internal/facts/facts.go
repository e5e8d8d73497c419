// Package facts prepares what rules see as input. Each fact is worked out only when a rule asks for it.
package facts

import (
	"math/big"
	"reflect"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/budget"
	"headroom/internal/index"
	"headroom/internal/insight"
	"headroom/internal/object"
)

// Version is that of the input's schema. Within a version, facts are only added.
const Version = "v1"

// NamespaceLabels is the fact for which Namespaces are read.
const NamespaceLabels = "namespace_labels"

// Fact is one top-level key of the input.
type Fact struct {
	Name, Description string
	Type              reflect.Type // nil for JSON of any shape
	Key               *ast.Term
	prepare           func(*Source) Value
}

// fact describes a key whose value is absent when it is nil or empty.
func fact[T any](name, description string, prepare func(*Source) T) Fact {
	form := sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[T]()) })
	return Fact{name, description, reflect.TypeFor[T](), ast.StringTerm(name), func(s *Source) Value {
		value := reflect.ValueOf(prepare(s))
		if value.Kind() != reflect.String && isEmpty(value) {
			return Value{}
		}
		return valueOf(form(), value)
	}}
}

// written describes a key whose value is a part of the object's own JSON.
func written(name, description string, find func(*Source) *document) Fact {
	return Fact{name, description, nil, ast.StringTerm(name), func(s *Source) Value { return Value{document: find(s)} }}
}

// All lists every fact.
var All = []Fact{
	fact("api_version", "The object's apiVersion.", func(s *Source) string { return s.Object.APIVersion }),
	fact("current_api_version", "The apiVersion that headroom asks a cluster for, where the object has another.", (*Source).currentAPIVersion),
	fact("kind", "The object's kind.", func(s *Source) string { return s.Object.Kind }),
	fact("namespace", "Its namespace; empty if it is cluster-scoped.", func(s *Source) string { return s.Object.Namespace }),
	fact("name", "Its name.", func(s *Source) string { return s.Object.Name }),
	fact("labels", "Its own labels.", func(s *Source) map[string]string { return s.Object.Labels.Map() }),
	fact(NamespaceLabels, "The labels of its Namespace, if that is in the cluster or among the files.", (*Source).namespaceLabels),
	fact("controller", "The kind of its controller, or empty.", (*Source).controller),
	fact("annotation_faults", "Its headroom.dev/ annotations that cannot be used.", func(s *Source) []object.Fault { return s.Object.Declared.Faults }),
	fact("containers", "A workload's containers: the main ones, then init containers and sidecars.", (*Source).Containers),
	fact("pod", "A workload's pod.", (*Source).pod),
	fact("pods", "How many pods a workload can have.", (*Source).pods),
	fact("kills", "The containers that the OOM killer last ended in a workload's pods.", (*Source).kills),
	fact("placement", "The node labels that a workload asks for.", (*Source).placement),
	fact("longest_job", "The declared longest-job-seconds.", func(s *Source) *object.LongestJob { return s.Object.Declared.LongestJob }),
	fact("job", "A Job, or the Jobs of a CronJob or ScaledJob.", func(s *Source) *object.Job { return s.workload().Job }),
	fact("cron", "A CronJob's schedule.", func(s *Source) *object.Cron { return s.workload().Cron }),
	fact("queue", "How far a ScaledJob scales.", func(s *Source) *object.Queue { return s.workload().Queue }),
	fact("autoscaler", "The object if it is an HPA or ScaledObject; otherwise the one that scales it, or a VPA's target.", (*Source).autoscaler),
	fact("target", "The pod of the workload that an autoscaler or VPA points to, if that is known.", (*Source).target),
	fact("vpa", "The object, if it is a VerticalPodAutoscaler.", (*Source).vpa),
	fact("recommendations", "What a workload's VPAs recommend.", (*Source).recommendations),
	fact("disruption_budget", "The object, if it is a PodDisruptionBudget that covers a workload of two or more pods.", (*Source).disruptionBudget),
	fact("guarded_by", "The names of the PodDisruptionBudgets that cover a workload: the first 16.", (*Source).coveredBy),
	fact("quotas", "The ResourceQuotas of the namespace.", (*Source).quotas),
	fact("claims", "The claims that depend on the object: its own, its target's or its owner's.", (*Source).claims),
	fact("clients", "The databases that a workload or an autoscaler's target connects to, whatever the basis, and the poolers that it runs.", (*Source).clients),
	fact("budget", "The object, if it is a ConnectionBudget.", (*Source).budget),
	fact("removed", "In admission: the declarations that an update drops.", (*Source).removed),
	written("object", "The object as it was written or sent.", (*Source).object),
	written("pod_spec", "A workload's pod spec as it was written or sent, wherever its kind keeps that. pod.field is its path.", (*Source).podSpec),
}

// Subject is an object to judge, and its surroundings.
type Subject struct {
	Ledger *budget.Ledger
	Object *object.Object
	// In admission: the stored object, and what the write does to the sums if any depends on it.
	Stored Stored
	Change *budget.Change
	// The object's Namespace, if the ledger does not have it yet.
	Namespace *object.Object
}

// Settings are those of headroom.yaml that facts depend on.
type Settings interface {
	// BufferShare returns the fraction that a container's need gets on top, where it declares no buffer.
	BufferShare(container string) *big.Rat
}

// Source prepares the facts of one object. It is not safe for concurrent use.
type Source struct {
	Subject
	knowledge *insight.Knowledge
	settings  Settings
	raw       *document
	// Most facts are absent, so only the others take room. A slot is 0 until its fact is prepared.
	slots  [32]uint8
	values []Value
	room   [10]Value
}

// Of returns the source of an object's facts. Its pod is taken as the namespace's defaults will make it.
func Of(subject Subject, knowledge *insight.Knowledge, settings Settings) *Source {
	if o := subject.Object; o.Pod() != nil {
		if pod := subject.Ledger.Pod(o); pod != o.Pod() {
			subject.Object = o.WithWorkload(func(w *object.Workload) { w.Pod = pod })
		}
	}
	s := &Source{Subject: subject, knowledge: knowledge, settings: settings}
	s.values = s.room[:absent+1]
	return s
}

// Hosts returns the index of the budgets' host names.
func (s *Source) Hosts() index.Hosts { return s.Ledger.Hosts() }

// Claimed reports whether a budget is claimed for the object's pods.
func (s *Source) Claimed(name string) bool { return s.Ledger.Claimed(s.Object, name) }

// Value returns the fact at an index of All. It is undefined if the fact is absent.
func (s *Source) Value(index int) Value {
	if s.slots[index] == 0 {
		if value := All[index].prepare(s); value.Defined() {
			s.slots[index], s.values = uint8(len(s.values)), append(s.values, value)
		} else {
			s.slots[index] = absent
		}
	}
	return s.values[s.slots[index]]
}

const absent = 1

func (s *Source) object() *document {
	if s.raw == nil {
		s.raw = documentOf(s.Object)
	}
	return s.raw
}

func (s *Source) podSpec() *document {
	if s.Object.Pod() == nil {
		return nil
	}
	spec := s.object()
	for key := range strings.SplitSeq(s.Object.Pod().Field, ".") {
		spec = spec.get(key)
	}
	return spec
}
