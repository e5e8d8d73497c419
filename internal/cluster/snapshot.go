package cluster

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"headroom/internal/directory"
	"headroom/internal/engine"
	"headroom/internal/object"
	"headroom/internal/parallel"
	"headroom/internal/settings"
)

// Snapshot is what a cluster holds, read once.
type Snapshot struct {
	Objects []*object.Object
	// What is missing from it: as the user's rights have it, or so that no verdict can be trusted.
	Skipped, Errors []string
	// The kinds that could not be listed whole.
	Incomplete []*object.Kind
	// The one namespace that was listed; empty for all.
	Namespace string
}

// Reach fails if the API server does not answer.
func (c *Client) Reach(ctx context.Context) error {
	if _, err := send(ctx, c.rest.Get().AbsPath("/version"), nil); err != nil {
		return fmt.Errorf("the cluster cannot be reached: %w", err)
	}
	return nil
}

// Read lists, in pages, every kind that headroom reads and those that custom rules judge. For a user who may not
// list every namespace, it lists the given one. It changes nothing.
func (c *Client) Read(ctx context.Context, rules *engine.Engine, namespace string) *Snapshot {
	whole := c.scope(ctx, namespace)
	if len(whole.Errors) > 0 {
		return whole
	} else if whole.Namespace != "" {
		whole.Skipped = []string{"only the namespace " + namespace + " could be listed, so the demand of the others is taken from each budget's status"}
	}
	custom, err := c.customKinds(rules)
	if err != nil {
		whole.Errors = []string{"the kinds of custom rules cannot be looked up: " + err.Error()}
	}
	// Only a user's own rule has Secrets listed.
	kinds := kindsWhere(func(kind *object.Kind) bool {
		return rules.Reads(kind.APIVersion, kind.Name) && (!kind.Is(object.Unlisted) || judges(rules, kind))
	})
	for i := range custom {
		kinds = append(kinds, &custom[i])
	}
	c.readKinds(ctx, rules, kinds, whole)
	return whole
}

// scope returns an empty snapshot that says how far the user may list.
func (c *Client) scope(ctx context.Context, namespace string) *Snapshot {
	whole := &Snapshot{}
	if c.refusesWorkloads(ctx, "") {
		if whole.Namespace = namespace; c.refusesWorkloads(ctx, namespace) {
			whole.Errors = []string{"workloads may be listed neither in every namespace nor in " + namespace + "; name yours with --namespace, or ask for the view role"}
		}
	}
	return whole
}

// kindsWhere returns some of the kinds that headroom reads, and never ConfigMaps.
func kindsWhere(wanted func(*object.Kind) bool) (kinds []*object.Kind) {
	for i := range object.Kinds {
		if kind := &object.Kinds[i]; kind.Name != object.KindConfigMap && wanted(kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// readKinds adds some kinds to a snapshot. ConfigMaps come last, since the workloads tell which keys to keep.
func (c *Client) readKinds(ctx context.Context, rules *engine.Engine, kinds []*object.Kind, whole *Snapshot) {
	for _, part := range parallel.Map(kinds, func(kind *object.Kind) Snapshot { return c.readKind(ctx, kind, whole.Namespace, keepListed) }) {
		whole.add(part)
	}
	whole.add(c.readKind(ctx, object.KindNamed(object.KindConfigMap), whole.Namespace, configMapKeeper(rules, whole.Objects)))
}

func (s *Snapshot) add(part Snapshot) {
	s.Objects, s.Incomplete = append(s.Objects, part.Objects...), append(s.Incomplete, part.Incomplete...)
	s.Skipped, s.Errors = append(s.Skipped, part.Skipped...), append(s.Errors, part.Errors...)
}

func keepListed(o *object.Object) *object.Object {
	if o.Replica() {
		return o.Lean()
	}
	if o.Is(object.Unlisted) {
		o.Data = nil // a rule sees the Secret, and no setting is read from it
	}
	return o
}

// configMapKeeper returns what reduces a ConfigMap to the settings that are asked about, unless a rule must see it whole.
func configMapKeeper(rules *engine.Engine, listed []*object.Object) func(*object.Object) *object.Object {
	if judges(rules, object.KindNamed(object.KindConfigMap)) {
		return func(o *object.Object) *object.Object { o.Raw = bytes.Clone(o.Raw); return o }
	}
	asked := map[object.Key][]string{}
	for _, o := range listed {
		for name, key := range settings.Asked(o.Pod()) {
			source := o.Sibling(object.KindConfigMap, name)
			asked[source] = append(asked[source], key)
		}
	}
	return func(o *object.Object) *object.Object {
		lean := directory.Reader{Tables: rules.Knowledge()}.Keep(o)
		lean.Data = settings.WithKeys(lean.Data, o.Data, asked[o.Key])
		return lean
	}
}

// refusesWorkloads tries the commonest kind, which tells how far a user's role reaches.
func (c *Client) refusesWorkloads(ctx context.Context, namespace string) bool {
	_, err := send(ctx, c.request("GET", object.KindNamed(object.KindDeployment), namespace).Param("limit", "1").Timeout(pageTimeout), nil)
	return apierrors.IsForbidden(err)
}

func (c *Client) readKind(ctx context.Context, kind *object.Kind, namespace string, keep func(*object.Object) *object.Object) (part Snapshot) {
	if kind.Is(object.Optional) {
		// RBAC would refuse a CRD that is absent as it does one that is there.
		if served, err := c.serves(ctx, kind); err == nil && !served {
			return part
		}
	}
	if kind.Is(object.Global) {
		namespace = ""
	}
	err := c.list(ctx, listing{kind: kind, namespace: namespace}, func(o *object.Object, err error) {
		switch {
		case err == nil:
			part.Objects = append(part.Objects, keep(o))
		case kind.Is(object.Informs):
			part.Skipped = append(part.Skipped, err.Error())
		default:
			part.Errors = append(part.Errors, err.Error())
		}
	})
	switch refused := apierrors.IsForbidden(err); {
	case err == nil || kind.Is(object.Optional) && apierrors.IsNotFound(err):
	case refused && kind == budgetKind:
		part.Errors = append(part.Errors, "connectionbudgets may not be listed, so no claim is checked against its budget; ask an admin to run: "+c.bindingForBudgets(ctx))
	case refused && (kind.Is(object.Optional) || kind.Is(object.Ancillary) || kind.Is(object.Unlisted)):
		part.Skipped = append(part.Skipped, strings.TrimSuffix(kind.Resource+"."+kind.Group(), ".")+" may not be listed, so "+lossOf(kind))
	default:
		part.Errors = append(part.Errors, fmt.Sprintf("listing %s: %v", kind.Resource, err))
	}
	if len(part.Skipped)+len(part.Errors) > 0 {
		part.Incomplete = []*object.Kind{kind}
	}
	return part
}

// lossOf says what follows when a kind is not listed.
func lossOf(kind *object.Kind) string {
	switch {
	case kind.Name == object.KindNode:
		return "a DaemonSet counts only the nodes in its status"
	case kind.Name == object.KindConfigMap:
		return "the settings in them are unknown"
	case kind.Name == object.KindService:
		return "clients may not be linked to their servers"
	case kind.Is(object.Informs):
		return "the servers that they run are not found"
	case kind.Is(object.Summed | object.Judged):
		return "they are not judged, and what they add to a demand is taken from the budget's status"
	case kind.Is(object.Summed):
		return "what they add to a demand is taken from the budget's status"
	case kind.Is(object.Judged) || kind.Is(object.Unlisted):
		return "they are not judged, and no rule sees them"
	}
	return "no rule sees them"
}

var selfReviews = &object.Kind{APIVersion: "authentication.k8s.io/v1", Resource: "selfsubjectreviews"}

// bindingForBudgets returns the command that lets this user read the budgets, which have no namespace.
func (c *Client) bindingForBudgets(ctx context.Context) string {
	user := "USER"
	answer, err := send(ctx, c.request("POST", selfReviews, "").Timeout(pageTimeout), authenticationv1.SelfSubjectReview{})
	// An admin will paste it into a shell.
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@:._-", r)
	}
	if name := gjson.GetBytes(answer, "status.userInfo.username").Str; err == nil && name != "" && !strings.ContainsFunc(name, special) {
		user = name
	}
	return fmt.Sprintf("kubectl create clusterrolebinding headroom-view-%s --clusterrole=headroom-view --user=%[1]s", user)
}
