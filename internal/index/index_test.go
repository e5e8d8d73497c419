package index_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"headroom/internal/index"
	"headroom/internal/object"
	"headroom/test/sample"
)

func indexOf(t *testing.T, manifests ...any) *index.Index {
	var x index.Index
	for _, o := range sample.Objects(t, manifests...) {
		x.Add(o.Lean())
	}
	return &x
}

func TestAForkLeavesItsOriginAlone(t *testing.T) {
	origin := indexOf(t, sample.Workload{}, sample.HPA("web", 1, 5), sample.Budget("db", 1, "hosts: [db.example]"))
	fork, web := origin.Fork(), object.Key{Kind: "Deployment", Namespace: "shop", Name: "web"}
	fork.Remove(index.BudgetKey("db"))
	fork.Add(sample.Object(t, sample.HPA("web", 1, 9)))
	if origin.Autoscaler(web).Autoscaler.Most() != 5 || len(origin.Hosts()) != 1 || fork.Autoscaler(web).Autoscaler.Most() != 9 || len(fork.Hosts()) != 0 {
		t.Error("a change went to the wrong one")
	}
}

func TestPodsLeadToTheirTopOwner(t *testing.T) {
	owned := func(kind, name string) string {
		return fmt.Sprintf("ownerReferences: [{kind: %s, name: %s, controller: true}]", kind, name)
	}
	pod := sample.Workload{Kind: "Pod", Name: "web-1-a", Meta: owned("ReplicaSet", "web-1"), Status: "podIPs: [{ip: 10.0.0.7}]"}
	ended, onNode := pod, pod
	ended.Name, ended.Status = "ended", pod.Status+", phase: Failed"
	onNode.Name, onNode.Pod = "on-node", "hostNetwork: true"
	x := indexOf(t, sample.Workload{}, sample.Workload{Kind: "ReplicaSet", Name: "web-1", Meta: owned("Deployment", "web")}, pod, ended, onNode)
	address, owner := netip.MustParseAddr("10.0.0.7"), x.TopOwner(sample.Object(t, pod))
	if at := x.At(address); len(at) != 1 || at[0].Key.Name != pod.Name || owner.Kind != "Deployment" || x.Running(x.History(owner)[0]) != 2 {
		t.Errorf("got %v and %v", at, owner)
	}
	if x.Remove(sample.Object(t, pod).Key); len(x.At(address)) != 0 {
		t.Error("a deleted pod keeps its address")
	}
}

func TestHostsFollowTheSearchPath(t *testing.T) {
	hosts := indexOf(t, sample.Budget("db", 1, "hosts: [orders.data.svc, 'rds.example.com:5432', 'p:r:i']")).Hosts()
	for host, want := range map[string]string{
		"p:r:i shop": "db", "p shop": "",
		"orders.data.svc.cluster.local. shop": "db", "ORDERS.data shop": "db", "orders data": "db", "rds.example.com shop": "db",
		"orders shop": "", "orders.other.svc data": "", "my-orders.data.svc shop": "",
	} {
		if name, namespace, _ := strings.Cut(host, " "); hosts.BudgetAt(name, namespace) != want {
			t.Errorf("%s: want %q", host, want)
		}
	}
}
