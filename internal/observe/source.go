package observe

import (
	"cmp"
	"net/netip"
	"slices"

	"headroom/internal/directory"
	"headroom/internal/object"
	"headroom/internal/observe/server"
)

// Reason says why connections are not counted for a workload.
type Reason string

// The reasons. docs/observe.md explains each.
const (
	fromOutside  Reason = "outside"
	fromPooler   Reason = "pooler"
	fromNode     Reason = "node"
	fromMesh     Reason = "mesh"
	fromServer   Reason = "server"
	fromLocal    Reason = "local"
	fromSocket   Reason = "socket"
	fromName     Reason = "name"
	fromShared   Reason = "shared"
	fromGone     Reason = "gone"
	fromUnlisted Reason = "unlisted"
	fromHidden   Reason = "hidden"
)

var meanings = map[Reason]string{
	fromOutside:  "no pod or node has this address",
	fromPooler:   "a pooler, for its own clients; observe its console to see those",
	fromNode:     "a node: any pod on its network, or behind its NAT",
	fromMesh:     "a mesh's proxy, for any of its clients",
	fromServer:   "the server's own pods: a replica, a sidecar or a mesh's proxy",
	fromLocal:    "the server's own host: a sidecar, a mesh's proxy or a tunnel",
	fromSocket:   "no address: a Unix socket, or a cloud's proxy",
	fromName:     "a host name, which may be a pod's; with skip_name_resolve the server gives addresses",
	fromShared:   "several pods are listed with this address",
	fromGone:     "an address for pods, which no pod has now",
	fromUnlisted: "no pod that could be listed has this address",
	fromHidden:   "this login may not see the address",
}

// mayBePods reports a reason behind which the pods of any workload can stand.
func (r Reason) mayBePods() bool {
	return slices.Contains([]Reason{fromNode, fromMesh, fromName, fromShared, fromGone, fromUnlisted, fromHidden}, r)
}

// source is who stands behind an address: a pod of a workload, or else a reason.
type source struct {
	pod, workload object.Key
	reason        Reason
	// The node, the pooler's budget or the workload that the reason is about.
	of string
}

// Istio's sidecar connects from these.
var meshAddresses = []string{"127.0.0.6", "::6"}

func (o *Observer) sourceOf(g server.Group) source {
	address := canonical(g.Address)
	pods, ever := o.cluster.Pods.having(address)
	node, isNode := o.cluster.Pods.node(address)
	ip, err := netip.ParseAddr(address)
	switch {
	case g.Hidden:
		return source{reason: fromHidden}
	case address == "":
		return source{reason: fromSocket}
	case isNode || o.nodes.names[address] != "":
		return source{reason: fromNode, of: cmp.Or(o.nodes.names[address], node)}
	case g.Own && !ip.IsLoopback():
		return source{reason: fromServer}
	case len(pods) == 1:
		return o.sourceIn(pods[0])
	case len(pods) > 1:
		return source{reason: fromShared}
	case slices.Contains(meshAddresses, address):
		return source{reason: fromMesh}
	case slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, address):
		return source{reason: fromLocal}
	case ever || o.nodes.isForPods(ip):
		return source{reason: fromGone}
	case err != nil:
		return source{reason: fromName}
	case o.cluster.Partial:
		return source{reason: fromUnlisted}
	}
	return source{reason: fromOutside}
}

// sourceIn tells a client's pod from one that connects for others.
func (o *Observer) sourceIn(p *pod) source {
	owners, ledger := o.cluster.owners(p), o.cluster.Ledger
	top := owners[0]
	if p.gateway {
		return source{reason: fromMesh, of: top.String()}
	}
	var runs []*directory.Server
	for _, s := range ledger.Servers() {
		// An operator runs its pooler as a Deployment, and its databases in other ways. Its Jobs are clients.
		byOperator := len(owners) > 1 && s.Runner.Key == owners[1] && top.Kind != object.KindJob && (s.Pooler != nil) == (top.Kind == object.KindDeployment)
		if s.Runner.Key == top && s.Runner.Sidecar {
			return source{pod: p.Key, workload: top}
		} else if s.Runner.Key == top || byOperator {
			runs = append(runs, s)
		}
	}
	if slices.ContainsFunc(runs, func(s *directory.Server) bool { return s.Budget == o.subject.Name }) {
		return source{reason: fromServer, of: top.String()}
	}
	if declared := ledger.PoolersIn(top); len(declared) > 0 {
		return source{reason: fromPooler, of: declared[0].Name}
	}
	if i := slices.IndexFunc(runs, func(s *directory.Server) bool { return s.Pooler != nil }); i >= 0 {
		return source{reason: fromPooler, of: runs[i].Budget}
	}
	return source{pod: p.Key, workload: top}
}
