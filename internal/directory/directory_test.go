package directory_test

import (
	"fmt"
	"strings"
	"testing"

	"headroom/internal/api"
	"headroom/internal/connections"
	"headroom/internal/directory"
	"headroom/internal/index"
	"headroom/internal/object"
	"headroom/test/sample"
)

func key(name string) object.Key {
	return object.Key{Kind: object.KindDeployment, Namespace: "shop", Name: name}
}

func postgres(name string) *directory.Runner {
	return &directory.Runner{Key: key(name), Labels: map[string]string{"app": name}, Servers: []connections.Server{{Service: connections.PostgreSQL, Port: 5432}}}
}

func service(name, spec string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: %s, namespace: shop}\nspec: {%s}\n", name, spec)
}

func pool(host string, perPod int64) connections.Client {
	return connections.Client{Address: connections.Address{Host: host}, PerPod: perPod, Figure: connections.Figure{Basis: api.Stated}}
}

// linked describes the clients of a workload, in a namespace with some servers.
func linked(t *testing.T, w directory.Workload, runners ...*directory.Runner) string {
	t.Helper()
	var x index.Index
	for _, o := range sample.Objects(t,
		service("orders-rw", "selector: {app: orders}"), service("by-role", "selector: {app: orders, role: primary}"),
		service("alias", "type: ExternalName, externalName: orders-rw.shop.svc.cluster.local"), service("loop", "type: ExternalName, externalName: loop"),
		sample.Budget("managed", 100, "hosts: [db.example.com]", "secrets: [managed-url]"),
	) {
		x.Add(o)
	}
	w.Key = key("web")
	var texts []string
	for _, c := range directory.New(&x, runners).Clients(&x, w) {
		texts = append(texts, fmt.Sprintf("%s %d %s", c.Budget, c.PerPod, c.Basis))
	}
	return strings.Join(texts, "; ")
}

func TestHostsLeadToBudgets(t *testing.T) {
	for host, want := range map[string]string{
		"orders-rw":                        "shop/orders 5 stated",
		"orders-rw.shop.svc.cluster.local": "shop/orders 5 stated",
		"orders-0.orders-rw":               "shop/orders 5 stated",
		"alias":                            "shop/orders 5 stated",
		"by-role":                          "shop/orders 5 assumed",
		"users":                            "shop/users 5 assumed",
		"db.example.com":                   "managed 5 stated",
		"orders-rw.other":                  "@orders-rw.other 5 stated",
		"loop":                             "@loop.shop 5 stated",
		"":                                 " 5 stated",
	} {
		if got := linked(t, directory.Workload{Pools: []connections.Client{pool(host, 5)}}, postgres("orders"), postgres("users")); got != want {
			t.Errorf("%q: got %q, want %q", host, got, want)
		}
	}
}

func TestPoolsWithoutAHost(t *testing.T) {
	one, two := []*directory.Runner{postgres("users")}, []*directory.Runner{postgres("users"), postgres("orders")}
	for _, c := range []struct {
		name, secret, likely string
		foreign              bool
		runners              []*directory.Runner
		want                 string
	}{
		{name: "the only database", runners: one, want: "shop/users 5 assumed"},
		{name: "another engine", foreign: true, runners: one, want: " 5 stated"},
		{name: "a likely host", likely: "orders-rw", runners: two, want: "shop/orders 5 assumed"},
		{name: "a listed Secret beats it", secret: "managed-url", likely: "orders-rw", runners: two, want: "managed 5 stated"},
		{name: "the only database beats one that nothing serves", likely: "gone", runners: one, want: "shop/users 5 assumed"},
	} {
		p := pool("", 5)
		p.Secret, p.Likely, p.Foreign = c.secret, c.likely, c.foreign
		if got := linked(t, directory.Workload{Pools: []connections.Client{p}}, c.runners...); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestPoolsAddUpAndClaimsWin(t *testing.T) {
	claim := []object.Connections{{Budget: "managed", PerPod: 9}}
	for want, w := range map[string]directory.Workload{
		"shop/orders 12 stated":                    {Pools: []connections.Client{pool("orders-rw", 5), pool("alias", 7)}},
		"managed 9 declared":                       {Pools: []connections.Client{pool("db.example.com", 5)}, Declared: claim},
		"shop/orders 5 stated; managed 9 declared": {Pools: []connections.Client{pool("orders-rw", 5)}, Declared: claim},
		"managed 5 stated":                         {Pools: []connections.Client{pool("", 5)}, Named: []string{"managed"}},
	} {
		if got := linked(t, w, postgres("orders")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
