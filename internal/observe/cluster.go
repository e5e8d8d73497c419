package observe

import (
	"net/netip"
	"slices"

	"github.com/tidwall/gjson"

	"headroom/internal/budget"
	"headroom/internal/object"
)

// Cluster is what is known of the cluster that the clients run in.
type Cluster struct {
	Ledger *budget.Ledger
	Pods   *Pods
	// The namespace in which a short host name is looked up.
	Namespace string
	// Only that namespace was listed.
	Partial bool
	// The CRD of the budgets is installed.
	HasBudgets bool
	// What is missing: as the user's rights have it, or so that the result cannot be trusted.
	Skipped, Errors []string
	// Fetch reads an object that was made after the listing. It returns nil if there is none.
	Fetch func(object.Key) *object.Object

	fetched map[object.Key]bool
}

// Unread returns a cluster of which nothing is known.
func Unread(why error) *Cluster {
	return &Cluster{Ledger: budget.New(), Pods: NewPods(), Partial: true, Errors: []string{"no address was joined to a pod: " + why.Error()}}
}

// owners returns a pod's top owner, and what controls that, such as an operator's object. One of a kind that
// headroom does not read is known by its key alone.
func (c *Cluster) owners(p *pod) []object.Key {
	made := &object.Object{Key: p.Key, Controller: p.controller}
	if p.controller == nil {
		c.learn(p.Key)
		return []object.Key{p.Key}
	}
	key := made.Sibling(p.controller.Kind, p.controller.Name)
	c.learn(key)
	switch top, revision := c.Ledger.TopOwner(made), c.Ledger.Revision(key); {
	case top != nil && top.Controller != nil:
		return []object.Key{top.Key, top.Sibling(top.Controller.Kind, top.Controller.Name)}
	case top != nil:
		return []object.Key{top.Key}
	case revision != nil:
		return []object.Key{made.Sibling(revision.Owner.Kind, revision.Owner.Name)}
	}
	return []object.Key{key}
}

// learn adds an object that the ledger lacks, after its controllers.
func (c *Cluster) learn(key object.Key) {
	if c.fetched[key] || c.Ledger.Get(key) != nil || c.Ledger.Revision(key) != nil {
		return
	}
	if c.fetched == nil {
		c.fetched = map[object.Key]bool{}
	}
	c.fetched[key] = true
	if o := c.Fetch(key); o != nil {
		if o.Controller != nil {
			c.learn(o.Sibling(o.Controller.Kind, o.Controller.Name))
		}
		c.Ledger.Put(o)
	}
}

// nodes is what the Node objects tell of addresses.
type nodes struct {
	names map[string]string
	// Those from which their pods get addresses.
	ranges []netip.Prefix
}

func (c *Cluster) nodes() nodes {
	n := nodes{names: map[string]string{}}
	for _, o := range c.Ledger.OfKind(object.KindNode) {
		for _, address := range gjson.GetBytes(o.Raw, "status.addresses.#.address").Array() {
			n.names[canonical(address.Str)] = o.Name
		}
		for _, text := range gjson.GetBytes(o.Raw, "spec.podCIDRs").Array() {
			if prefix, err := netip.ParsePrefix(text.Str); err == nil {
				n.ranges = append(n.ranges, prefix)
			}
		}
	}
	return n
}

func (n nodes) isForPods(address netip.Addr) bool {
	return slices.ContainsFunc(n.ranges, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
