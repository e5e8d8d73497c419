package observe

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"headroom/internal/budget"
	"headroom/internal/connections"
	"headroom/internal/directory"
	"headroom/internal/draft"
	"headroom/internal/index"
	"headroom/internal/object"
	"headroom/internal/spelling"
)

// subject is the budget that a server is held against. There may be no ConnectionBudget of it yet.
type subject struct {
	budget.Estimate
	// Its ConnectionBudget, as it is or is to be.
	draft *draft.Budget
	notes []string
}

func estimateOf(estimates []budget.Estimate, name string) (e budget.Estimate, known bool) {
	i := slices.IndexFunc(estimates, func(e budget.Estimate) bool { return e.Name == name })
	if i < 0 {
		return budget.Estimate{Name: name}, false
	}
	return estimates[i], true
}

// subjectAt finds the budget of the server at an address. named is the user's choice, or "".
func (c *Cluster) subjectAt(address connections.Address, service, named string) (s subject, err error) {
	estimates := c.Ledger.Estimates()
	chosen, known := estimateOf(estimates, named)
	if s.Estimate = chosen; !known {
		s.Estimate, _ = estimateOf(estimates, c.budgetAt(address, service))
	}
	// Through a pooler, it is the database that answers.
	if len(s.Openings) > 0 && service != connections.PgBouncer {
		if known || len(s.Openings) > 1 || s.Openings[0].Upstream == "" {
			return s, fmt.Errorf("%s is a pooler's budget, and a database has answered; name the database's with --budget, or observe the pooler at pgbouncer://", s.Name)
		}
		s.notes = append(s.notes, "The URL leads through the pooler "+s.Name+", and these are the connections of the database behind it.")
		s.Estimate, _ = estimateOf(estimates, s.Openings[0].Upstream)
	}
	if len(s.Servers) > 0 && !slices.ContainsFunc(s.Servers, func(found *directory.Server) bool { return found.Service == service }) {
		return s, fmt.Errorf("%s is the budget of a %s server, and this one is %s; name another with --budget", s.Name, s.Servers[0].Service, service)
	}
	if named != "" && !known {
		return c.renamed(s, named)
	}
	s.draft = draft.For(c.Ledger, s.Name)
	if s.Declared == nil && isLocal(address.Host) && !known && len(c.Errors) == 0 {
		s.notes = append(s.notes, "No budget lists this host. If the server has a budget already, name it with --budget.")
	}
	return s, nil
}

// renamed gives the subject a name that no budget has yet.
func (c *Cluster) renamed(s subject, name string) (subject, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return s, fmt.Errorf("--budget: there is no budget %q, and a new one takes a name such as orders-db", name)
	}
	var names []string
	for _, o := range c.Ledger.OfKind(object.KindBudget) {
		names = append(names, o.Name)
	}
	if s.Declared != nil {
		return s, fmt.Errorf("--budget: there is no budget %s, and the budget %s lists this server", name, s.Name)
	} else if nearest := spelling.Nearest(name, names); nearest != "" {
		s.notes = append(s.notes, fmt.Sprintf("There is no budget %s yet. Did you mean %s?", name, nearest))
	}
	s.draft = draft.For(c.Ledger, s.Name)
	s.draft.Name = name
	return s, nil
}

// isLocal reports a host that means something else to each pod, as the end of a port-forward does.
func isLocal(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == connections.Localhost || address.IsLoopback() || strings.HasPrefix(host, "/")
}

// budgetAt returns the budget that an address leads to, or else a name that is the same each time.
func (c *Cluster) budgetAt(address connections.Address, service string) string {
	listing, atOtherPort := "", false
	for _, o := range c.Ledger.OfKind(object.KindBudget) {
		for _, listed := range o.Budget.Hosts {
			switch host, port := index.SplitPort(listed); {
			case index.ShortHost(host) != index.ShortHost(address.Host):
			case port == address.Port:
				return o.Name
			case port == 0:
				listing = cmp.Or(listing, o.Name)
			default:
				atOtherPort = true
			}
		}
	}
	if pods, _ := c.Pods.having(canonical(address.Host)); len(pods) == 1 {
		owners := c.owners(pods[0])
		for _, s := range c.Ledger.Servers() {
			if s.Service == service && slices.Contains(owners, s.Runner.Key) {
				listing = cmp.Or(listing, s.Budget)
			}
		}
	}
	if listing == "" && !atOtherPort && !isLocal(address.Host) {
		return c.Ledger.BudgetAt(cmp.Or(c.Namespace, "default"), address, service)
	}
	return cmp.Or(listing, fmt.Sprintf("%s-%d", service, address.Port))
}

// claim is what a workload claims on the subject.
type claim struct {
	budget.Share
	// A pooler within its pods makes the connections.
	pooled bool
}

func (s *subject) claimOf(ledger *budget.Ledger, workload object.Key) (c claim) {
	pooled := int64(0)
	for _, share := range ledger.SharesOf(workload) {
		switch {
		case share.Budget != s.draft.Name && share.Budget != directory.Shown(s.Name):
		case share.Pooler != "":
			c.pooled, pooled, c.Basis = true, pooled+share.PerPod, cmp.Or(c.Basis, share.Basis)
		case c.Budget != s.draft.Name:
			c.Share = share
		}
	}
	c.PerPod += pooled
	return c
}
