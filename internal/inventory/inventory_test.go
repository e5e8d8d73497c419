package inventory_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"headroom/internal/api"
	"headroom/internal/inventory"
	"headroom/internal/object"
	"headroom/test/sample"
)

type workload = sample.Workload

const one = "connections=db=1"

func demandOn(inv *inventory.Inventory, budget string) int64 {
	standings := inv.Standings()
	return standings[slices.IndexFunc(standings, func(s inventory.Standing) bool { return s.Name == budget })].Links[0].Demand
}

func node(name, labels, spec string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Node\nmetadata: {name: %s, labels: {%s}}\nspec: {%s}\n", name, labels, spec)
}

func ownedBy(kind string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: web, controller: true}]", object.KindNamed(kind).APIVersion, kind)
}

func TestPeakPods(t *testing.T) {
	rollout := func(spec string) workload {
		return workload{Kind: "Rollout", Declares: one, Spec: "replicas: 10, " + spec}
	}
	cron := workload{Kind: "CronJob", Declares: one, Spec: "concurrencyPolicy: Forbid"}
	withDeadline := strings.Replace(workload{Kind: "CronJob", Declares: one}.String(), "jobTemplate: {spec: {", "jobTemplate: {spec: {activeDeadlineSeconds: 600, parallelism: 2, ", 1)
	jobOf := func(name, status string) workload {
		return workload{Kind: "Job", Name: name, Declares: one, Meta: ownedBy("CronJob"), Spec: "parallelism: 2", Status: status}
	}
	paused := strings.Replace(sample.ScaledObject("web", "maxReplicaCount: 4"), "shop}", `shop, annotations: {autoscaling.keda.sh/paused-replicas: "20"}}`, 1)
	daemons := workload{Kind: "DaemonSet", Declares: one, Pod: "nodeSelector: {pool: a}"}
	for name, row := range map[string]struct {
		want      int64
		manifests []any
	}{
		"surge rounds up":             {13, []any{workload{Declares: one, Spec: "replicas: 10"}}},
		"surge as a number":           {12, []any{workload{Declares: one, Spec: "replicas: 10, strategy: {rollingUpdate: {maxSurge: 2}}"}}},
		"no pods, no surge":           {0, []any{workload{Declares: one, Spec: "replicas: 0, strategy: {rollingUpdate: {maxSurge: 2}}"}}},
		"StatefulSet":                 {10, []any{workload{Kind: "StatefulSet", Declares: one, Spec: "replicas: 10"}}},
		"replicas above the maximum":  {25, []any{workload{Declares: one, Spec: "replicas: 20"}, sample.HPA("web", 1, 8)}},
		"KEDA's hidden maximum":       {125, []any{workload{Declares: one}, sample.ScaledObject("web")}},
		"KEDA's paused count":         {25, []any{workload{Declares: one}, paused}},
		"KEDA's own HPA":              {5, []any{workload{Declares: one}, sample.ScaledObject("web", "maxReplicaCount: 4"), strings.Replace(sample.HPA("web", 1, 80), "shop}", "shop, "+ownedBy("ScaledObject")+"}", 1)}},
		"basic canary":                {13, []any{rollout("strategy: {canary: {}}")}},
		"canary behind a router":      {20, []any{rollout("strategy: {canary: {trafficRouting: {}}}")}},
		"canary scaled by a step":     {40, []any{rollout("strategy: {canary: {trafficRouting: {}, steps: [{setCanaryScale: {replicas: 30}}]}}")}},
		"borrowed template":           {20, []any{workload{Declares: one, Spec: "replicas: 0"}, workload{Kind: "Rollout", Spec: "replicas: 10, strategy: {blueGreen: {}}, workloadRef: {kind: Deployment, name: web}"}}},
		"Job, at most completions":    {3, []any{workload{Kind: "Job", Declares: one, Spec: "parallelism: 9, completions: 3"}}},
		"finished Job":                {0, []any{workload{Kind: "Job", Declares: one, Status: `conditions: [{type: Complete, status: "True"}]`}}},
		"overlapping runs":            {8, []any{withDeadline}},
		"unbounded stays out":         {0, []any{workload{Kind: "CronJob", Declares: one}, jobOf("a", "")}},
		"suspended":                   {0, []any{workload{Kind: "CronJob", Declares: one, Spec: "suspend: true"}}},
		"unfinished Jobs count once":  {4, []any{cron, jobOf("a", ""), jobOf("b", ""), jobOf("c", `conditions: [{type: Failed, status: "True"}]`)}},
		"Job whose owner is gone":     {2, []any{jobOf("a", "")}},
		"ScaledJob, min and no max":   {105, []any{workload{Kind: "ScaledJob", Declares: one, Spec: "minReplicaCount: 5"}}},
		"ScaledJob, custom strategy":  {20, []any{workload{Kind: "ScaledJob", Declares: one, Spec: `maxReplicaCount: 10, scalingStrategy: {strategy: custom, customScalingRunningJobPercentage: "0.5"}`}}},
		"bare Pod":                    {1, []any{workload{Kind: "Pod", Declares: one}}},
		"controlled ReplicaSet":       {0, []any{workload{Kind: "ReplicaSet", Declares: one, Meta: ownedBy("Deployment")}}},
		"DaemonSet on its nodes":      {1, []any{daemons, node("a", "pool: a", ""), node("b", "pool: b", ""), node("c", "pool: a", "taints: [{key: k, effect: NoSchedule}]")}},
		"the largest copy, once":      {13, []any{workload{Declares: one, Spec: "replicas: 2"}, workload{Declares: one, Spec: "replicas: 10"}, workload{Declares: "connections=db=2"}}},
		"the largest autoscaler copy": {10, []any{workload{Declares: one}, sample.HPA("web", 1, 8), sample.HPA("web", 1, 4)}},
	} {
		if got := demandOn(inventory.New(sample.Objects(t, append(row.manifests, sample.Budget("db", 1000))...)...), "db"); got != row.want {
			t.Errorf("%s: %d pods, want %d", name, got, row.want)
		}
	}
}

// anyManifest draws from few names, so that objects often refer to, and replace, each other.
func anyManifest(t *rapid.T) string {
	name, budget := rapid.SampledFrom([]string{"web", "api"}).Draw(t, "name"), rapid.SampledFrom([]string{"a", "b", "c"})
	n := rapid.IntRange(1, 9).Draw(t, "n")
	w := workload{Name: name, Declares: rapid.SampledFrom([]string{"", "connections=a=3", "connections=b=2, c=1", "connections=c=5; session-features=listen-notify"}).Draw(t, "claims")}
	switch w.Kind = rapid.SampledFrom([]string{"Deployment", "Rollout", "Job", "CronJob", "ScaledJob", "DaemonSet", "ReplicaSet", "HPA", "KEDA", "Budget", "Node"}).Draw(t, "kind"); w.Kind {
	case "HPA":
		text := strings.Replace(sample.HPA(name, 1, n), "kind: Deployment, name: "+name, rapid.SampledFrom([]string{"kind: Deployment, name: web", "kind: Deployment, name: api", "kind: Rollout, name: web"}).Draw(t, "target"), 1)
		return strings.Replace(text, "shop}", "shop, "+rapid.SampledFrom([]string{"", ownedBy("ScaledObject")}).Draw(t, "owner")+"}", 1)
	case "KEDA":
		return sample.ScaledObject(name, fmt.Sprint("maxReplicaCount: ", n))
	case "Budget":
		pooler := fmt.Sprintf("pooler: {upstream: %s, mode: pinning, serverConnections: %d}", budget.Draw(t, "upstream"), n*5)
		return sample.Budget(budget.Draw(t, "budget"), 50, rapid.SampledFrom([]string{"", pooler}).Draw(t, "pooler"))
	case "Node":
		return node(name, fmt.Sprintf("pool: p%d", n%2), "")
	case "DaemonSet":
		w.Pod = "nodeSelector: {pool: p1}"
	case "Job":
		w.Spec, w.Meta = fmt.Sprint("parallelism: ", n), rapid.SampledFrom([]string{"", ownedBy("CronJob"), ownedBy("ScaledJob")}).Draw(t, "owner")
	case "CronJob":
		w.Spec = "concurrencyPolicy: " + rapid.SampledFrom([]string{"Forbid", "Allow"}).Draw(t, "policy")
	case "ScaledJob":
		w.Spec = fmt.Sprint("maxReplicaCount: ", n)
	case "Rollout":
		w.Spec = fmt.Sprint("replicas: ", n, rapid.SampledFrom([]string{"", ", workloadRef: {name: web}", ", workloadRef: {name: api}"}).Draw(t, "template"))
	case "ReplicaSet":
		w.Meta = rapid.SampledFrom([]string{"", ownedBy("Deployment")}).Draw(t, "owner")
	default:
		w.Spec = fmt.Sprint("replicas: ", n)
	}
	return w.String()
}

func figures(inv *inventory.Inventory) (all []any) {
	for _, s := range inv.Standings() {
		all = append(all, s.Links, s.Now)
	}
	return append(all, inv.Claims())
}

func TestRunningSumsEqualARecount(t *testing.T) {
	sample.Seed()
	rapid.Check(t, func(t *rapid.T) {
		inv, present := inventory.New(), map[object.Key]*object.Object{}
		for range 60 {
			o := sample.Object(t, anyManifest(t))
			// What admission foresees for a write is what the sums become.
			foreseen := inv.Around(o, &inventory.Write{Old: func() *object.Object { return present[o.Key] }}).Claims()
			if rapid.IntRange(0, 3).Draw(t, "action") == 0 {
				inv.Delete(o)
				delete(present, o.Key)
				foreseen = nil
			} else {
				inv.Put(o)
				present[o.Key] = o
			}
			if got, want := figures(inv), figures(inventory.New(slices.Collect(maps.Values(present))...)); !reflect.DeepEqual(got, want) {
				t.Fatalf("running sums\n%+v\nrecount\n%+v", got, want)
			}
			for _, held := range foreseen {
				for _, link := range held.Links {
					if link.Limit == "connections" && link.Demand != demandOn(inv, link.Budget) {
						t.Fatalf("foresaw %+v, but the demand is %d", link, demandOn(inv, link.Budget))
					}
				}
			}
		}
	})
}

func TestReservationsCountUntilTheirWriteIsSeen(t *testing.T) {
	now := time.Now()
	other := sample.Object(t, workload{Kind: "StatefulSet", Name: "other", Declares: "connections=db=30", Meta: `uid: u1, resourceVersion: "7"`})
	budget := sample.Object(t, sample.Budget("db", 100))
	reservation := api.Reservation{
		Budget: "db", Workload: api.Reference(other.Key), Connections: 30, Expires: metav1.NewTime(now.Add(time.Minute)),
		Writes: []api.Write{{Object: api.Reference(other.Key), UID: "u1"}},
	}
	budget.Budget.Status.Reservations = []api.Reservation{reservation, reservation}
	inv, behind := inventory.New(budget), inventory.New(budget)
	expect := func(stage string, want int64) {
		t.Helper()
		write := &inventory.Write{Old: func() *object.Object { return nil }}
		if got := inv.Around(sample.Object(t, workload{Kind: "StatefulSet", Declares: one}), write).Claims()[0].Links[0].Demand; got != want {
			t.Errorf("%s: demand %d, want %d", stage, got, want)
		}
	}
	expect("reserved twice by a retry", 31)
	if len(inv.Tidied(budget.Budget.Status, now).Reservations) != 2 || len(inv.Tidied(budget.Budget.Status, now.Add(time.Hour)).Reservations) != 0 {
		t.Error("a reservation must stay until it expires, and no longer")
	}
	inv.Put(other)
	expect("stored", 31)
	tidied := inv.Tidied(budget.Budget.Status, now)
	if len(tidied.Reservations) != 0 || !inv.CaughtUp(tidied, now) || behind.CaughtUp(tidied, now) {
		t.Errorf("a replica that has not seen the write must wait: %+v", tidied)
	}
	inv.Delete(other)
	expect("deleted at once", 1)
}

func TestHostsFollowTheSearchPath(t *testing.T) {
	hosts := inventory.New(sample.Object(t, sample.Budget("db", 1, "hosts: [orders.data.svc, 'rds.example.com:5432']"))).Hosts()
	for host, want := range map[string]string{
		"orders.data.svc.cluster.local. shop": "db", "ORDERS.data shop": "db", "orders data": "db", "rds.example.com shop": "db",
		"orders shop": "", "orders.other.svc data": "", "my-orders.data.svc shop": "",
	} {
		if name, namespace, _ := strings.Cut(host, " "); hosts.BudgetAt(name, namespace) != want {
			t.Errorf("%s: want %q", host, want)
		}
	}
}
