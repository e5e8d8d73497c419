package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"headroom/internal/config"
	"headroom/internal/facts"
	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/spelling"
)

// What a rule's package may define.
const (
	findingsName = "findings"
	followsName  = "follows" // patches that keep filled values current
)

// Among a rule's kinds, this stands for every workload kind.
const workloadsAlias = "workloads"

// Rule is one rule and its METADATA.
type Rule struct {
	ID, Title      string
	Reason, Remedy string
	Severity       config.Severity // its default
	Kinds          []string
	Parameters     ast.Object // their defaults
	Module         *Module

	metadata *metadata
	defaults *ast.Term // the parameters
	plan     *plan
	compiled func() (*program, error)
	turns    *turns
}

// CanPatch is false for a rule that is sure to have no patch.
func (r *Rule) CanPatch() bool { return r.plan.CanPatch }

func (r *Rule) readsNamespaceLabels() bool { return r.plan.Reads.Under(facts.NamespaceLabels) != nil }

// metadata is a rule's METADATA. The last four are under custom.
type metadata struct {
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Remedy      string   `json:"remedy"`
	Severity    string   `json:"severity"`
	Kinds       []string `json:"kinds"`
	// Of whatever types the author gave them.
	Parameters json.RawMessage `json:"parameters,omitzero"`
}

var customKeys = []string{"remedy", "severity", "kinds", "parameters"}

func metadataOf(module *Module) (*metadata, error) {
	block := module.metadataBlock()
	if block == nil {
		return nil, errors.New("a rule needs a METADATA block above its package, with custom.kinds; `headroom policy new` writes one")
	}
	for key := range block.Custom {
		if !slices.Contains(customKeys, key) {
			return nil, fmt.Errorf("unknown METADATA key custom.%s%s", key, spelling.Hint(key, customKeys))
		}
	}
	meta := &metadata{Title: block.Title, Description: block.Description}
	if err := json.Unmarshal(util.MustMarshalJSON(block.Custom), meta); err != nil || meta.parameters() == nil {
		return nil, errors.New("in METADATA, remedy and severity are text, kinds is a list and parameters is a mapping")
	}
	return meta, nil
}

// parameters returns nil if they are no mapping.
func (m *metadata) parameters() ast.Object {
	if len(m.Parameters) == 0 || string(m.Parameters) == "null" {
		return ast.NewObject()
	}
	mapping, _ := ast.MustInterfaceToValue(util.MustUnmarshalJSON(m.Parameters)).(ast.Object)
	return mapping
}

// newRule takes what has been prepared of the module, if anything has.
func (e *Engine) newRule(module *Module, known preparedModule) (rule *Rule, err error) {
	meta := known.Metadata
	if meta == nil || module.Custom {
		if meta, err = metadataOf(module); err != nil {
			return nil, err
		}
	}
	rule = &Rule{
		ID: module.RuleID, Title: cmp.Or(meta.Title, module.RuleID), Reason: strings.TrimSpace(meta.Description), Remedy: strings.TrimSpace(meta.Remedy),
		Severity: config.ParseSeverity(cmp.Or(meta.Severity, "warn")), Kinds: meta.Kinds, Parameters: meta.parameters(), Module: module,
		metadata: meta, turns: newTurns(),
	}
	rule.defaults = ast.NewTerm(rule.Parameters)
	if known.Plan != nil && !e.touchesCustom(module) {
		rule.plan, rule.compiled = known.Plan, sync.OnceValues(func() (*program, error) { return e.compile(module, nil) })
		return rule, nil
	}
	rule.compiled = sync.OnceValues(func() (*program, error) { return e.compile(module, schemaFor(rule, e.Needed(module))) })
	return rule, rule.check()
}

func (r *Rule) makePlan() error {
	compiled, err := r.compiled()
	if err == nil {
		r.plan = compiled.plan()
	}
	return err
}

func (r *Rule) check() error {
	switch {
	case r.Severity == 0:
		return errors.New("custom.severity must be deny, warn, info or off")
	case len(r.Kinds) == 0:
		return errors.New("custom.kinds must list the kinds that the rule judges, such as [Deployment] or [workloads]")
	}
	for _, kind := range r.Kinds {
		if err := checkKind(kind); err != nil {
			return err
		}
	}
	return nil
}

// groupForm is that of Kubernetes' own short groups, or a domain. A version in front of one is kubectl's spelling.
var (
	groupForm = settings.Pattern(`^(apps|batch|autoscaling|policy|extensions|[a-z0-9-]+(\.[a-z0-9-]+)+)$`)
	versioned = settings.Pattern(`^v\d+((alpha|beta)\d+)?\.`)
)

// checkKind refuses what no object can have, since the rule would never run.
func checkKind(kind string) error {
	known := []string{workloadsAlias, "Service", "Ingress", "ConfigMap", "Secret", "ServiceAccount", "NetworkPolicy", "PersistentVolumeClaim"}
	for _, own := range object.Kinds {
		known = append(known, own.Name)
	}
	_, group, _ := strings.Cut(kind, ".")
	switch near := slices.IndexFunc(known, func(name string) bool { return spelling.Slip(kind, name) }); {
	case slices.Contains(known, kind):
	case near >= 0: // Any name may be a CRD's, but one this near is a slip.
		return fmt.Errorf("unknown kind %s; did you mean %s? For another project's kind, write Kind.group", kind, known[near])
	case kind == "" || kind[0] < 'A' || kind[0] > 'Z':
		return fmt.Errorf("%q is not a kind; write it as in a manifest, or write workloads", kind)
	case group != "" && (!groupForm().MatchString(group) || versioned().MatchString(group)):
		return fmt.Errorf("in the kind %s, %s is not an API group; write Kind or Kind.group, with no version", kind, group)
	}
	return nil
}

func (r *Rule) judgedKinds() []string {
	kinds := map[string]bool{}
	for _, kind := range r.Kinds {
		name, group, _ := strings.Cut(kind, ".")
		if known := object.KindNamed(name); known != nil && known.Group() == group {
			kind = name
		}
		kinds[kind] = true
	}
	for _, known := range object.Kinds {
		if known.Is(object.RunsPods|object.Judged) && kinds[workloadsAlias] {
			kinds[known.Name] = true
		}
	}
	return slices.Collect(maps.Keys(kinds))
}

// ParameterNames returns the names of the rule's parameters, sorted.
func (r *Rule) ParameterNames() (names []string) {
	for _, key := range r.Parameters.Keys() {
		names = append(names, string(key.Value.(ast.String)))
	}
	return names
}
