package budget

import (
	"reflect"
	"slices"

	"headroom/internal/api"
	"headroom/internal/directory"
	"headroom/internal/object"
)

// A workload's pools are counted for so many servers at most, which bounds its reservation. The rest are unsized.
const mostClients = 64

// opens returns what the pods of a workload open, which runs the template of source: as declared, and else as read.
func (l *Ledger) opens(o, source *object.Object) declaration {
	d := declared(o, source)
	if source.InFlight {
		// It has no pod. What was read of that stands among its claims, and holds for a borrower too.
		for _, c := range source.Declared.Connections {
			if isRead(c) && !slices.ContainsFunc(d.connections, func(own object.Connections) bool { return own == c || own.Budget == c.Budget && !isRead(own) }) {
				d.connections = append(slices.Clip(d.connections), c)
			}
		}
		d.connections = slices.Clone(d.connections)
		for i, c := range d.connections {
			if isRead(c) {
				d.connections[i].Budget = l.directory.Successor(&l.Index, o.Namespace, c.Budget)
			}
		}
		return d
	}
	found := l.reader.Read(&l.Index, source)
	w := directory.Workload{Key: o.Key, Declared: d.connections, Named: d.named, Pools: found.Clients}
	// A server refers to the Secret with its own password.
	if pod := source.Pod(); pod != nil && len(found.Servers) == 0 && l.reader.Tables != nil {
		w.Secrets = pod.Memo().Secrets
	}
	d.clients = l.directory.Clients(&l.Index, w)
	d.connections = slices.Clip(d.connections)
	counted := 0
	for i, c := range d.clients {
		if c.Budget == "" || c.Basis == api.Declared || c.PerPod == 0 {
			continue
		}
		if counted++; counted > mostClients {
			d.clients[i].Unsize()
			continue
		}
		if c.Stated > 0 {
			d.connections = append(d.connections, object.Connections{Budget: c.Budget, PerPod: c.Stated, Basis: api.Stated})
		}
		if c.PerPod > c.Stated {
			d.connections = append(d.connections, object.Connections{Budget: c.Budget, PerPod: c.PerPod - c.Stated, Basis: api.Assumed})
		}
	}
	return d
}

// opensIn returns what the pods of a revision open, as far as the revision itself tells.
func (l *Ledger) opensIn(r *object.Revision) object.Earlier {
	opens := r.Earlier
	if r.Pod != nil {
		o := object.New(r.Key, "")
		o.Workload, o.Declared.Connections, o.Declared.Named = &object.Workload{Pod: r.Pod}, r.Connections, r.Named
		opens.Connections = l.opens(o, o).connections
	}
	return opens
}

// findServers notes what an object runs now.
func (l *Ledger) findServers(key object.Key) {
	var runner *directory.Runner
	for _, o := range l.Copies(key) {
		if runner == nil && (o.Workload != nil || o.Database != nil) {
			runner = l.reader.Runner(&l.Index, o)
		}
	}
	switch was := l.runners.Get(key, 0); {
	case reflect.DeepEqual(was, runner):
		return
	case runner == nil:
		l.runners.Delete(key, 0)
	default:
		l.runners.Set(key, 0, runner)
	}
	l.relinks = true
}

// changesLinks reports whether an address could lead elsewhere once next has replaced previous. Either may be nil.
func (l *Ledger) changesLinks(previous, next *object.Object) bool {
	type names struct {
		hosts, secrets []string
		upstream       string
		workload       *object.Key
		service        *object.Service
	}
	of := func(o *object.Object) *names {
		switch {
		case o == nil:
		case o.Budget != nil:
			return &names{o.Budget.Hosts, o.Budget.Secrets, o.Budget.Upstream, o.Budget.Workload, nil}
		case o.Service != nil && l.directory.Follows(o):
			return &names{service: o.Service}
		}
		return nil
	}
	was, is := of(previous), of(next)
	return l.reader.Tables != nil && was != is && !reflect.DeepEqual(was, is)
}

// newDirectory makes the directory anew, and with it the count of its poolers' pools.
func (l *Ledger) newDirectory() {
	l.directory, l.relinks, l.pools = directory.New(&l.Index, slices.Collect(l.runners.Values())), false, pools{}
	for a := range l.accounts.Values() {
		l.pools.addClients(l.directory, a.clients, 1)
	}
}

// relink makes the directory anew, and returns the workloads whose clients have changed with it.
func (l *Ledger) relink() (holders []object.Key) {
	l.newDirectory()
	for o := range l.Workloads() {
		if !slices.EqualFunc(l.opens(o, l.Templates(o)[0]).clients, l.account(o.Key).clients, directory.Same) {
			holders = append(holders, l.Dependents(o)...)
		}
	}
	return holders
}

// Client is a workload's connections to one server.
type Client struct {
	directory.Client
	Holder object.Key
	// With all that is sized. It is zero, but for its pods, where the client has no budget or no size.
	Claim Claim
}

// Sized reports whether all that the client can open is in the estimate.
func (c *Client) Sized() bool { return sized(&c.Client, c.Claim.Pods) }

// sized is true too of a client that opens nothing, because it has no pods or declares no connections.
func sized(c *directory.Client, pods Pods) bool {
	if pods.Unbounded || pods.Unknown {
		return c.PerPod == 0 && c.Basis == api.Declared
	}
	return !c.Unsized || pods.Count == 0
}

// ClientsOf returns a workload's clients.
func (l *Ledger) ClientsOf(holder object.Key) []Client { return l.account(holder).listClients() }

func (a *account) listClients() (clients []Client) {
	for _, c := range a.clients {
		claim := claimOn(a.claims[assumedTier], c.Budget)
		if claim.Budget == "" {
			claim.Pods = a.pods
		}
		clients = append(clients, Client{c, a.holder, claim})
	}
	return clients
}

// Clients returns every client, sorted by holder.
func (l *Ledger) Clients() (clients []Client) {
	for a := range l.accounts.Values() {
		clients = append(clients, a.listClients()...)
	}
	slices.SortStableFunc(clients, func(a, b Client) int { return a.Holder.Compare(b.Holder) })
	return clients
}

// Servers returns the servers that were found.
func (l *Ledger) Servers() []*directory.Server { return l.directory.All() }
