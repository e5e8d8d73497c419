package audit

import (
	"fmt"
	"slices"
	"testing"

	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/test/sample"
)

func TestWhoAnswersForAnExcessBehindAFullPooler(t *testing.T) {
	rules, err := engine.New(engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	client := func(name, user string) sample.Workload {
		return sample.Workload{Name: name, Container: "env: [{name: DATABASE_URL, value: 'postgres://" + user + "@bouncer/shop'}, {name: DB_POOL, value: '50'}]"}
	}
	rest := sample.Join(
		sample.Budget("db", 50, "hosts: [db.example.com], counts: stated"), client("web", "web"),
		sample.Workload{Kind: "StatefulSet", Name: "bouncer", Image: "edoburu/pgbouncer:v1.24.1-p1",
			Container: "env: [{name: DB_HOST, value: db.example.com}, {name: POOL_MODE, value: transaction}, {name: DEFAULT_POOL_SIZE, value: '30'}]"},
		"{apiVersion: v1, kind: Service, metadata: {name: bouncer, namespace: shop}, spec: {selector: {app: bouncer}}}\n")
	files := func(manifests ...any) []*manifest.File {
		return []*manifest.File{manifest.Parse("a.yaml", []byte(sample.Join(manifests...)), manifest.Options{Namespace: "shop", Reads: rules.Reads})}
	}
	for name, c := range map[string]struct {
		in   Input
		want string
	}{
		"a new user, alone":             {Input{Files: files(client("new", "new")), With: files(rest)}, "[new]"},
		"a user that the pooler has":    {Input{Files: files(client("new", "web")), With: files(rest, client("other", "other"))}, "[]"},
		"a new user, beside the pooler": {Input{Files: files(client("new", "new"), rest), With: files(sample.Budget("spare", 1))}, "[bouncer]"},
	} {
		c.in.Tables = rules.Knowledge()
		var denied []string
		for _, f := range Check(rules, &c.in, Options{}).Findings {
			if f.Rule == engine.BudgetRule && f.Kind != "ConnectionBudget" {
				denied = append(denied, f.Name)
			}
		}
		if got := fmt.Sprint(slices.Compact(denied)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
