package budget_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"headroom/internal/budget"
	"headroom/internal/directory"
	"headroom/internal/engine"
	"headroom/internal/object"
	"headroom/test/sample"
)

var tables = sync.OnceValue(func() directory.Tables {
	rules, err := engine.New(engine.Options{})
	if err != nil {
		panic(err)
	}
	return rules.Knowledge()
})

func env(pairs string) string {
	var entries []string
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		if secret, found := strings.CutPrefix(value, "<"); found {
			from, key, _ := strings.Cut(secret, "/")
			entries = append(entries, fmt.Sprintf("{name: %s, valueFrom: {secretKeyRef: {name: %s, key: %s}}}", name, from, key))
		} else {
			entries = append(entries, fmt.Sprintf("{name: %s, value: %q}", name, value))
		}
	}
	return "env: [" + strings.Join(entries, ", ") + "]"
}

func client(name, variables string) sample.Workload {
	return sample.Workload{Kind: "StatefulSet", Name: name, Spec: "replicas: 2", Container: env(variables)}
}

func declaring(w sample.Workload, claims string) sample.Workload {
	w.Declares = "connections=" + claims
	return w
}

func service(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: shop}, spec: {%s}}\n", name, spec)
}

func bouncer(replicas int, variables string) string {
	return sample.Join(
		sample.Workload{Kind: "StatefulSet", Name: "bouncer", Image: "edoburu/pgbouncer:v1.24.1-p1", Spec: fmt.Sprint("replicas: ", replicas), Container: env("DB_HOST=db POOL_MODE=transaction " + variables)},
		service("bouncer", "selector: {app: bouncer}"))
}

var (
	postgres = sample.Join(sample.Workload{Kind: "StatefulSet", Name: "pg", Image: "postgres:17"}, service("db", "selector: {app: pg}"))
	redis    = sample.Join(sample.Workload{Name: "cache", Image: "redis:7"}, service("cache", "selector: {app: cache}"))
)

const cnpg = "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: sso, namespace: shop}, spec: {instances: 3}}\n"

func TestWhereAClientLeads(t *testing.T) {
	at := func(host string) sample.Workload { return client("web", "DB_POOL=5 DB_HOST="+host) }
	elsewhere := at("db.shop")
	elsewhere.Namespace = "erp"
	unseen := client("web", "DB_POOL=5 DATABASE_URL=<web/url")
	for name, row := range map[string]struct {
		manifests []any
		want      string
	}{
		"short name":               {[]any{at("db"), postgres}, "shop/pg 5 stated"},
		"full name":                {[]any{at("db.shop.svc.cluster.local."), postgres}, "shop/pg 5 stated"},
		"from another namespace":   {[]any{elsewhere, postgres}, "shop/pg 5 stated"},
		"one pod of a headless":    {[]any{at("pg-0.all"), postgres, service("all", "clusterIP: None, selector: {app: pg}")}, "shop/pg 5 stated"},
		"an alias":                 {[]any{at("sql"), postgres, service("sql", "externalName: db.shop.svc")}, "shop/pg 5 stated"},
		"an alias for outside":     {[]any{at("sql"), service("sql", "externalName: a.rds.example")}, "a.rds.example 5 stated"},
		"aliases in a circle":      {[]any{at("sql"), service("sql", "externalName: sql")}, "sql.shop 5 stated"},
		"a role set at run time":   {[]any{at("main"), postgres, service("main", "selector: {app: pg, role: master}")}, "shop/pg 5 assumed"},
		"a Service that is absent": {[]any{at("pg"), postgres}, "shop/pg 5 assumed"},
		"a Service for another":    {[]any{at("other"), postgres, service("other", "selector: {app: other}")}, "other.shop 5 stated"},
		"a cache is no database":   {[]any{at("cache"), redis}, "cache.shop 5 stated"},
		"the only database":        {[]any{unseen, postgres, redis}, "shop/pg 5 assumed"},
		"one of two databases":     {[]any{unseen, postgres, cnpg}, " 5 stated"},
		"an operator's Service":    {[]any{at("sso-rw"), cnpg, postgres}, "shop/sso 5 stated"},
		"an operator's replicas":   {[]any{at("sso-ro"), cnpg}, "shop/sso/replicas 5 stated"},
		"an operator's Secret":     {[]any{client("web", "DB_POOL=5 DATABASE_URL=<sso-app/uri"), cnpg, postgres}, "shop/sso 5 stated"},
		"replaced by another name": {[]any{at("all"), postgres, service("all", "selector: {app: pg}"), sample.Budget("main", 9, "hosts: [db.shop.svc]")}, "main 5 stated"},
		"a budget's Secret":        {[]any{unseen, sample.Budget("main", 9, "secrets: [shop/web]")}, "main 5 stated"},
		"another's Secret":         {[]any{unseen, sample.Budget("main", 9, "secrets: [erp/web]")}, " 5 stated"},
		"a Secret and no pool":     {[]any{client("web", "TOKEN=<web/url"), sample.Budget("main", 9, "secrets: [web]")}, "main 0 unknown"},
		"named with no number":     {[]any{declaring(unseen, "main"), postgres, sample.Budget("main", 9)}, "main 5 stated"},
		"declared wins":            {[]any{declaring(at("db"), "main=2"), sample.Budget("main", 9, "hosts: [db]")}, "main 2 declared"},
		"settings with no namespace": {[]any{sample.Workload{Namespace: "erp", Container: "envFrom: [{configMapRef: {name: web}}]"},
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {DB_HOST: db.shop, DB_POOL: '5'}}\n", postgres}, "shop/pg 5 assumed"},
		"declared for another": {[]any{declaring(at("db"), "main=2"), postgres, sample.Budget("main", 9, "hosts: [erp]")}, "shop/pg 5 stated; main 2 declared"},
	} {
		var got []string
		for _, c := range budget.Read(tables(), sample.Objects(t, row.manifests...)...).Clients() {
			got = append(got, fmt.Sprint(directory.Shown(c.Budget), " ", c.PerPod, " ", c.Basis))
		}
		if strings.Join(got, "; ") != row.want {
			t.Errorf("%s: got %q, want %s", name, got, row.want)
		}
	}
}

func estimateOf(ledger *budget.Ledger, name string) string {
	for _, e := range ledger.Estimates() {
		if e.Name == name {
			return fmt.Sprintf("%d of %d, %d unsized", e.Peak, e.Limits[0].Capacity, e.Unsized)
		}
	}
	return "none"
}

func TestWhatAPoolerOpens(t *testing.T) {
	as := func(user string) sample.Workload {
		return client(user, "DB_POOL=50 DATABASE_URL=postgres://"+user+"@bouncer/app")
	}
	unsized := client("go", "DATABASE_URL=postgres://a@bouncer/app")
	for name, row := range map[string]struct {
		manifests []any
		want      int
	}{
		"no client":          {[]any{bouncer(1, "")}, 0},
		"less than its pool": {[]any{bouncer(1, ""), client("a", "DB_HOST=bouncer DB_POOL=3")}, 6},
		"the default pool":   {[]any{bouncer(1, ""), as("a")}, 20},
		"one for each user":  {[]any{bouncer(1, "DEFAULT_POOL_SIZE=10"), as("a"), as("b"), as("c")}, 30},
		"reserve and pods":   {[]any{bouncer(3, "DEFAULT_POOL_SIZE=10 RESERVE_POOL_SIZE=5"), as("a")}, 45},
		"a database's cap":   {[]any{bouncer(1, "DEFAULT_POOL_SIZE=10 MAX_DB_CONNECTIONS=25"), as("a"), as("b"), as("c")}, 25},
		"filled by unsized":  {[]any{bouncer(2, ""), unsized}, 40},
	} {
		ledger := budget.Read(tables(), sample.Objects(t, append(row.manifests, postgres)...)...)
		if got, want := estimateOf(ledger, "shop/pg"), fmt.Sprint(row.want, " of 97, 0 unsized"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestABudgetEnforcesOnlyWhatItCounts(t *testing.T) {
	clients := sample.Join(
		declaring(client("declared", ""), "main=1"), client("stated", "DB_HOST=db DB_POOL=10"),
		client("assumed", "SPRING_DATASOURCE_URL=jdbc:postgresql://db/app"), client("unknown", "DATABASE_URL=postgres://db/app"),
		postgres, bouncer(1, ""), client("pooled", "DB_HOST=bouncer DB_POOL=50"))
	// The pooler's size is its default, so it is a guess.
	for counts, want := range map[string]int64{"declared": 2, "stated": 22, "assumed": 62} {
		ledger := budget.Read(tables(), sample.Objects(t, clients, sample.Budget("main", 99, "hosts: [db]", "counts: "+counts))...)
		if got := demandOn(ledger, "main"); got != want || estimateOf(ledger, "main") != "62 of 99, 1 unsized" {
			t.Errorf("%s: demand %d, want %d; estimate %s", counts, got, want, estimateOf(ledger, "main"))
		}
	}
}

// A replica that starts in the middle of a rollout has only the ReplicaSet to go by.
func TestEarlierPodsAreReadFromTheirReplicaSet(t *testing.T) {
	ledger := budget.Read(tables())
	for _, o := range sample.Objects(t, sample.Budget("main", 999, "hosts: [db]", "counts: stated"),
		sample.Workload{Spec: "replicas: 8, strategy: {type: Recreate}", Container: env("DB_HOST=db DB_POOL=1")},
		sample.Workload{Kind: "ReplicaSet", Name: "web-1", Meta: ownedBy("Deployment"), Spec: "replicas: 8", Container: env("DB_HOST=db DB_POOL=10")}) {
		ledger.Put(ledger.Keep(o))
	}
	if got := demandOn(ledger, "main"); got != 80 {
		t.Errorf("demand %d, want 80", got)
	}
}

func TestEventsInAnyOrderGiveTheSameEstimates(t *testing.T) {
	sample.Seed()
	settings := func(host string, pool int) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {DB_HOST: %s, DB_POOL: '%d'}}\n", host, pool)
	}
	all := sample.Objects(t, postgres, cnpg, redis, bouncer(1, ""), bouncer(2, "DEFAULT_POOL_SIZE=7"), settings("db", 3), settings("bouncer", 40), settings("sql", 9),
		sample.Workload{Container: "envFrom: [{configMapRef: {name: web}}]"}, sample.HPA("web", 1, 9),
		client("a", "DB_POOL=5 DATABASE_URL=<web/url"), client("b", "DB_POOL=30 DATABASE_URL=postgres://b@bouncer/app"), client("c", "DATABASE_URL=<sso-app/uri"),
		declaring(client("d", "DB_POOL=5 DB_HOST=sso-ro"), "main"), service("sql", "externalName: db"), service("sql", "selector: {app: bouncer}"),
		sample.Budget("main", 50), sample.Budget("main", 50, "hosts: [db]", "counts: stated"), sample.Budget("main", 50, "secrets: [web, sso-app]", "counts: assumed"),
		sample.Budget("pool", 50, "pooler: {upstream: main, mode: session, serverConnections: 4, workload: {kind: StatefulSet, namespace: shop, name: bouncer}}"))
	figures := func(ledger *budget.Ledger) (all []any) {
		for _, e := range ledger.Estimates() {
			all = append(all, e.Name, e.Limits, e.Peak, e.Now, e.Unsized, e.Parts)
		}
		return all
	}
	rapid.Check(t, func(t *rapid.T) {
		ledger, present := budget.Read(tables()), map[object.Key]*object.Object{}
		for range 40 {
			o := all[rapid.IntRange(0, len(all)-1).Draw(t, "object")]
			if ledger = ledger.Fork(); rapid.IntRange(0, 3).Draw(t, "action") == 0 {
				ledger.Delete(o.Key)
				delete(present, o.Key)
			} else {
				ledger.Put(ledger.Keep(o))
				present[o.Key] = o
			}
			if got, want := figures(ledger), figures(budget.Read(tables(), slices.Collect(maps.Values(present))...)); !reflect.DeepEqual(got, want) {
				t.Fatalf("running sums\n%+v\nrecount\n%+v", got, want)
			}
		}
	})
}

func TestAReservationHoldsWhatAWriteAddsToAFoundPooler(t *testing.T) {
	as := func(user string) sample.Workload {
		return client(user, "DB_POOL=50 DATABASE_URL=postgres://"+user+"@bouncer/app")
	}
	small := bouncer(1, "DEFAULT_POOL_SIZE=10")
	ledger := budget.Read(tables(), sample.Objects(t, postgres, small, as("a"), sample.Budget("main", 99, "hosts: [db]", "counts: stated"))...)
	for name, row := range map[string]struct {
		write budget.Write
		want  int64
	}{
		"a larger pool": {ledger.NewWrite(sample.Object(t, bouncer(1, "DEFAULT_POOL_SIZE=40")), sample.Object(t, small)), 40},
		"more pods":     {ledger.NewWrite(sample.Object(t, bouncer(3, "DEFAULT_POOL_SIZE=10")), sample.Object(t, small)), 30},
		"a new user":    {ledger.NewWrite(sample.Object(t, as("b")), nil), 20},
	} {
		reservation, rise := ledger.Change(row.write).Reservation()
		if !rise {
			t.Fatalf("%s is no rise", name)
		}
		if got := demandOn(ledger.Reserving(*reservation), "main"); got != row.want {
			t.Errorf("%s: demand %d, want %d", name, got, row.want)
		}
	}
}

func TestAPoolersOwnClimbExhaustsItsUpstream(t *testing.T) {
	scaled := strings.Replace(sample.HPA("bouncer", 1, 9), "Deployment", "StatefulSet", 1)
	ledger := budget.Read(tables(), sample.Objects(t, postgres, bouncer(1, ""), scaled, client("a", "DB_HOST=bouncer DB_POOL=90"))...)
	if size, name := ledger.Exhaustion(object.Key{Kind: "StatefulSet", Namespace: "shop", Name: "bouncer"}); size != 5 || name != "shop/pg" {
		t.Errorf("%s at %d pods, want shop/pg at 5", name, size)
	}
}

func TestASurgeOpensMoreAndTakesNoMoreClients(t *testing.T) {
	ledger := budget.Read(tables(), sample.Objects(t, sample.Workload{Name: "bouncer"}, sample.Budget("main", 99), declaring(client("a", ""), "pool=75"),
		sample.Budget("pool", 100, "pooler: {upstream: main, mode: transaction, serverConnections: 20, workload: {kind: Deployment, namespace: shop, name: bouncer}}"))...)
	if got := estimateOf(ledger, "pool") + "; " + estimateOf(ledger, "main"); got != "150 of 100, 0 unsized; 40 of 99, 0 unsized" {
		t.Error(got)
	}
}

func TestAStatusTellsTheEstimateThatAListingLacks(t *testing.T) {
	ledger := budget.Read(tables(), sample.Objects(t, client("a", "DB_HOST=db DB_POOL=5"), sample.Budget("main", 99, "hosts: [db]")+"status: {demand: 30, estimate: 120}\n")...)
	ledger.AddElsewhere(ledger.Elsewhere())
	if demand, estimate := demandOn(ledger, "main"), estimateOf(ledger, "main"); demand != 30 || estimate != "120 of 99, 0 unsized" {
		t.Errorf("demand %d, estimate %s", demand, estimate)
	}
}

func TestAWriteInFlightCountsOnABudgetThatIsMadeMeanwhile(t *testing.T) {
	server := []any{sample.Workload{Kind: "StatefulSet", Name: "pg", Image: "postgres:17"}, service("pg", "selector: {app: pg}")}
	for host, listed := range map[string]string{"db.example.com": "db.example.com", "elsewhere": "elsewhere.shop.svc", "pg": "pg.shop.svc"} {
		ledger := budget.Read(tables(), sample.Objects(t, server...)...)
		reservation, _ := ledger.Change(ledger.NewWrite(sample.Object(t, client("web", "DB_POOL=10 DB_HOST="+host)), nil)).Reservation()
		ledger.Put(sample.Object(t, sample.Budget("db", 100, "counts: stated, hosts: ["+listed+"]")))
		if got := demandOn(ledger.Reserving(*reservation), "db"); got != 20 {
			t.Errorf("%s: the demand is %d", host, got)
		}
	}
}

func TestABudgetInFlightHasTheClientsOfItsHosts(t *testing.T) {
	listing := sample.Object(t, sample.Budget("db", 100, "counts: stated, hosts: [db.example.com]"))
	for _, stored := range []*object.Object{nil, sample.Object(t, sample.Budget("db", 100, "counts: stated"))} {
		ledger := budget.Read(tables(), sample.Object(t, client("web", "DB_POOL=10 DB_HOST=db.example.com")))
		if stored != nil {
			ledger.Put(stored)
		}
		reservation, _ := ledger.Change(ledger.NewWrite(listing, stored)).Reservation()
		if got := demandOn(ledger.Reserving(*reservation), "db"); got != 20 {
			t.Errorf("over %v, the demand is %d", stored, got)
		}
	}
}

func TestABudgetInFlightHasTheClientsOfEveryNameThatItAdds(t *testing.T) {
	listing := func(field string, count int, more string) *object.Object {
		var names []string
		for i := range count {
			names = append(names, fmt.Sprintf("db%d.example.com", i))
		}
		return sample.Object(t, sample.Budget("listing", 100, more, field+": ["+strings.Join(names, ", ")+"]"))
	}
	for field, variable := range map[string]string{"hosts": "DB_HOST=db499.example.com", "secrets": "DATABASE_URL=<db499.example.com/url"} {
		for counter, spec := range map[string]string{"listing": "counts: stated", "main": "pooler: {upstream: main, mode: transaction, serverConnections: 50}"} {
			for stored, want := range map[*object.Object]int{nil: 500, listing(field, 490, spec): 10} {
				ledger := budget.Read(tables(), sample.Objects(t, client("web", "DB_POOL=10 "+variable), sample.Budget("main", 100, "counts: stated"))...)
				if stored != nil {
					ledger.Put(stored)
				}
				r, rise := ledger.Change(ledger.NewWrite(listing(field, 500, spec), stored)).Reservation()
				if demand, held := demandOn(ledger.Reserving(*r), counter), len(r.Budget.Hosts)+len(r.Budget.Secrets); demand != 20 || held != want || !rise {
					t.Errorf("%s, %s: the demand is %d, with %d names reserved; a rise: %t", field, spec, demand, held, rise)
				}
			}
		}
	}
}

func TestAnyRaisedFactorThatABudgetMayCountIsARise(t *testing.T) {
	pool := func(spec string) sample.Workload {
		return sample.Workload{Spec: spec, Container: env("DB_POOL=10 DB_HOST=new.example.com")}
	}
	cron := func(spec string) sample.Workload {
		return declaring(sample.Workload{Kind: "CronJob", Spec: `schedule: "0 * * * *", ` + spec}, "other=5")
	}
	stated, scaler := sample.Budget("other", 100, "counts: stated"), sample.HPA("web", 1, 5)
	for name, row := range map[string]struct {
		was, is sample.Workload
		around  []any
		want    bool
	}{
		"more pods, where nothing counts what is read": {pool("replicas: 2"), pool("replicas: 3"), nil, false},
		"more pods":                     {pool("replicas: 2"), pool("replicas: 3"), []any{stated}, true},
		"more pods within the maximum":  {pool("replicas: 2"), pool("replicas: 5"), []any{stated, scaler}, false},
		"more pods than the maximum":    {pool("replicas: 2"), pool("replicas: 6"), []any{stated, scaler}, true},
		"a surge within the maximum":    {pool("replicas: 2"), pool("replicas: 2, strategy: {rollingUpdate: {maxSurge: 9}}"), []any{stated, scaler}, true},
		"a bound on Jobs that had none": {cron("concurrencyPolicy: Allow"), cron("concurrencyPolicy: Forbid"), []any{stated}, false},
		"the end of a suspension":       {cron("concurrencyPolicy: Forbid, suspend: true"), cron("concurrencyPolicy: Forbid"), []any{stated}, true},
	} {
		ledger := budget.Read(tables(), sample.Objects(t, append(row.around, row.was)...)...)
		if r, rise := ledger.Change(ledger.NewWrite(sample.Object(t, row.is), sample.Object(t, row.was))).Reservation(); r == nil || rise != row.want {
			t.Errorf("%s: reserved %v, and a rise: %t", name, r, rise)
		}
	}
}

func TestADeclaredSidecarGrowsWithItsPods(t *testing.T) {
	web := strings.Replace(sample.Workload{Spec: "replicas: 2", Container: env("DB_POOL=80 DB_HOST=localhost DB_PORT=6432")}.String(),
		"containers: [", "containers: [{name: bouncer, image: bitnami/pgbouncer, "+env("POSTGRESQL_HOST=db")+"}, ", 1)
	own := sample.Budget("own", 100, "counts: stated, pooler: {upstream: db, mode: transaction, serverConnections: 5, workload: {kind: Deployment, namespace: shop, name: web}}")
	if limit := budget.Read(tables(), sample.Objects(t, web, own)...).Standings()[0].Limits[0]; limit.Demand != 240 || limit.Capacity != 300 {
		t.Errorf("got %+v", limit)
	}
}

func TestMorePodsForAHostWithNoBudgetYetAreARise(t *testing.T) {
	at := func(replicas int) *object.Object {
		w := declaring(client("web", "DB_POOL=10 DB_HOST=new.example.com"), "other=0")
		w.Spec = fmt.Sprint("replicas: ", replicas)
		return sample.Object(t, w)
	}
	ledger := budget.Read(tables(), at(2), sample.Object(t, sample.Budget("other", 100, "counts: stated, hosts: [other.example.com]")))
	if _, rise := ledger.Change(ledger.NewWrite(at(3), at(2))).Reservation(); !rise {
		t.Error("a replica that lacks the host's budget would admit this unchecked")
	}
}
