package budget_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"headroom/internal/budget"
	"headroom/internal/object"
	"headroom/test/sample"
)

type workload = sample.Workload

const one = "connections=db=1"

func demandOn(ledger *budget.Ledger, name string) int64 {
	standings := ledger.Standings()
	return standings[slices.IndexFunc(standings, func(s budget.Standing) bool { return s.Name == name })].Limits[0].Demand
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
		"surge in quotes":             {11, []any{rollout(`strategy: {canary: {maxSurge: "1"}}`)}},
		"stable set shrinks late":     {19, []any{rollout("strategy: {canary: {trafficRouting: {}, dynamicStableScale: true, steps: [{setWeight: 10}]}}")}},
		"even dynamic steps":          {13, []any{rollout("strategy: {canary: {trafficRouting: {}, dynamicStableScale: true, steps: [{setWeight: 30}, {setWeight: 60}, {setWeight: 90}]}}")}},
		"dynamic, in thousandths":     {15, []any{rollout("strategy: {canary: {trafficRouting: {maxTrafficWeight: 1000}, dynamicStableScale: true, steps: [{setWeight: 500}]}}")}},
		"dynamic with no steps":       {20, []any{rollout("strategy: {canary: {trafficRouting: {}, dynamicStableScale: true}}")}},
		"experiment":                  {17, []any{rollout("strategy: {canary: {maxSurge: 1, steps: [{experiment: {templates: [{replicas: 5}, {}]}}]}}")}},
		"experiment behind a router":  {27, []any{rollout("strategy: {canary: {trafficRouting: {}, steps: [{setWeight: 50}, {experiment: {templates: [{replicas: 10}, {weight: 20}]}}]}}")}},
		"blue-green, usual delay":     {20, []any{rollout("strategy: {blueGreen: {scaleDownDelaySeconds: 30}}")}},
		"blue-green keeps a set":      {30, []any{rollout("strategy: {blueGreen: {scaleDownDelaySeconds: 3600}}")}},
		"blue-green keeps three":      {50, []any{rollout("strategy: {blueGreen: {scaleDownDelaySeconds: 3600, scaleDownDelayRevisionLimit: 3}}")}},
		"target in lower case":        {25, []any{workload{Declares: one}, strings.Replace(sample.HPA("web", 1, 20), "kind: Deployment", "kind: deployment", 1)}},
		"suspended Job":               {0, []any{workload{Kind: "Job", Declares: one, Spec: "suspend: true, parallelism: 4"}}},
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
		if got := demandOn(budget.New(sample.Objects(t, append(row.manifests, sample.Budget("db", 1000))...)...), "db"); got != row.want {
			t.Errorf("%s: %d pods, want %d", name, got, row.want)
		}
	}
}

// anyManifest draws from few names, so that objects often refer to, and replace, each other.
func anyManifest(t *rapid.T) string {
	name, budgets := rapid.SampledFrom([]string{"web", "api"}).Draw(t, "name"), rapid.SampledFrom([]string{"a", "b", "c"})
	n := rapid.IntRange(1, 9).Draw(t, "n")
	w := workload{Name: name, Declares: rapid.SampledFrom([]string{"", "connections=a=3", "connections=b=2, c=1", "connections=c=5; session-features=listen-notify"}).Draw(t, "claims")}
	switch w.Kind = rapid.SampledFrom([]string{"Deployment", "Rollout", "Job", "CronJob", "ScaledJob", "DaemonSet", "ReplicaSet", "HPA", "KEDA", "Budget", "Node"}).Draw(t, "kind"); w.Kind {
	case "HPA":
		text := strings.Replace(sample.HPA(name, 1, n), "kind: Deployment, name: "+name, rapid.SampledFrom([]string{"kind: Deployment, name: web", "kind: Deployment, name: api", "kind: Rollout, name: web"}).Draw(t, "target"), 1)
		return strings.Replace(text, "shop}", "shop, "+rapid.SampledFrom([]string{"", ownedBy("ScaledObject")}).Draw(t, "owner")+"}", 1)
	case "KEDA":
		return sample.ScaledObject(name, fmt.Sprint("maxReplicaCount: ", n))
	case "Budget":
		pooler := fmt.Sprintf("pooler: {upstream: %s, mode: pinning, serverConnections: %d}", budgets.Draw(t, "upstream"), n*5)
		return sample.Budget(budgets.Draw(t, "budget"), 50, rapid.SampledFrom([]string{"", pooler}).Draw(t, "pooler"))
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
		// What is remembered of a template depends on the order of events, so this is one that its owner never had.
		w.Image = "app:0"
		w.Meta = rapid.SampledFrom([]string{"", ownedBy("Deployment")}).Draw(t, "owner")
	default:
		w.Spec = fmt.Sprint("replicas: ", n)
	}
	return w.String()
}

func figures(ledger *budget.Ledger) (all []any) {
	for _, s := range ledger.Standings() {
		all = append(all, s.Limits, s.Now)
	}
	return append(all, ledger.Claims())
}

// inCycle reports poolers that lead back to themselves, which is refused, and whose demand has no meaning.
func inCycle(ledger *budget.Ledger) bool {
	return slices.ContainsFunc(ledger.OfKind(object.KindBudget), func(o *object.Object) bool { return ledger.Audit(o).Chain().Cycle })
}

func TestRunningSumsEqualARecount(t *testing.T) {
	sample.Seed()
	rapid.Check(t, func(t *rapid.T) {
		ledger, present := budget.New(), map[object.Key]*object.Object{}
		for range 60 {
			o := sample.Object(t, anyManifest(t))
			// What admission foresees for a write is what the sums become.
			foreseen := ledger.Audit(o).Claims()
			if was := present[o.Key]; was != nil && was.Replica() || o.Replica() || o.Node != nil {
				foreseen = nil // none of these is refused
			}
			if rapid.IntRange(0, 3).Draw(t, "action") == 0 {
				ledger.Delete(o.Key)
				delete(present, o.Key)
				foreseen = nil
			} else {
				ledger.Put(o)
				present[o.Key] = o
			}
			if got, want := figures(ledger), figures(budget.New(slices.Collect(maps.Values(present))...)); !reflect.DeepEqual(got, want) {
				t.Fatalf("running sums\n%+v\nrecount\n%+v", got, want)
			}
			for _, held := range foreseen {
				for _, link := range held.Limits {
					if link.Name == "connections" && !inCycle(ledger) && link.Demand != demandOn(ledger, link.Budget) {
						t.Fatalf("foresaw %+v, but the demand is %d", link, demandOn(ledger, link.Budget))
					}
				}
			}
		}
	})
}

func TestWritesInFlightMultiply(t *testing.T) {
	ledger := budget.New(sample.Object(t, sample.Budget("db", 100)))
	reserve := func(manifest any) budget.Reservation {
		reservation, rise := ledger.Change(ledger.NewWrite(sample.Object(t, manifest), nil)).Reservation()
		if !rise {
			t.Fatalf("%s is no rise", manifest)
		}
		return *reservation
	}
	web, hpa := reserve(workload{Declares: "connections=pool=10"}), reserve(sample.HPA("web", 1, 8))
	pooler := reserve(sample.Budget("pool", 1000, "pooler: {upstream: db, mode: transaction, serverConnections: 70}"))
	for want, reservations := range map[int64][]budget.Reservation{0: {web, hpa}, 20: {web, pooler, web}, 70: {hpa, pooler, web}} {
		if got := demandOn(ledger.Reserving(reservations...), "db"); got != want {
			t.Errorf("%d reservations give %d, want %d", len(reservations), got, want)
		}
	}
	if demandOn(ledger, "db") != 0 {
		t.Error("reserving changed the ledger")
	}
}

func TestMorePodsOfATemplateThatIsNotSeenAreARise(t *testing.T) {
	rollout := func(replicas int) *object.Object {
		return sample.Object(t, workload{Kind: "Rollout", Spec: fmt.Sprintf("replicas: %d, workloadRef: {kind: Deployment, name: late}", replicas)})
	}
	scaler := strings.Replace(sample.HPA("web", 1, 8), "apiVersion: apps/v1, kind: Deployment", "apiVersion: argoproj.io/v1alpha1, kind: Rollout", 1)
	for want, ledger := range map[bool]*budget.Ledger{true: budget.New(rollout(2)), false: budget.New(rollout(2), sample.Object(t, scaler))} {
		if _, rise := ledger.Change(ledger.NewWrite(rollout(3), rollout(2))).Reservation(); rise != want {
			t.Errorf("with an autoscaler %t, a rise %t", !want, rise)
		}
	}
}

func TestAPoolerThatIsFullOnlyInFlightShieldsNothing(t *testing.T) {
	stored := budget.New(sample.Object(t, sample.Budget("db", 20)))
	change := func(l *budget.Ledger, manifest any) *budget.Change {
		return l.Change(l.NewWrite(sample.Object(t, manifest), nil))
	}
	pooler, _ := change(stored, poolerFor("pool", "db", 30)).Reservation()
	filler, _ := change(stored, workload{Name: "filler", Declares: "connections=pool=30"}).Reservation()
	web := workload{Declares: "connections=pool=30"}
	if !change(stored.Reserving(*pooler, *filler), web).Outcome().Hides(change(stored, web).Outcome()) {
		t.Error("if the filler is lost, this write overruns the database")
	}
}

func TestAPoolerThatItsClientIsLeavingShieldsNothing(t *testing.T) {
	on := func(claim string) *object.Object {
		return sample.Object(t, workload{Kind: "Job", Name: "mover", Declares: "connections=" + claim})
	}
	stored := budget.New(append(sample.Objects(t, sample.Budget("db", 100), poolerFor("pool", "db", 30)), on("pool=100"))...)
	move, _ := stored.Change(stored.NewWrite(on("db=100"), on("pool=100"))).Reservation()
	write := stored.NewWrite(sample.Object(t, workload{Declares: "connections=pool=10"}), nil)
	if !stored.Reserving(*move).Change(write).Outcome().Hides(stored.Change(write).Outcome()) {
		t.Error("once the move is stored, this write overruns the database")
	}
}

// A new owner can be stored only once the old one is deleted, which a replica may not have seen.
func TestANewOwnerInFlightCoversWhatTheOldOneMadeWhetherItIsStoredOrNot(t *testing.T) {
	with := func(uid string, manifest any) *object.Object {
		o := sample.Object(t, manifest)
		o.UID = uid
		return o
	}
	madeBy := func(kind string, manifest any) *object.Object {
		o := with("made", manifest)
		o.Controller = &object.Owner{Kind: kind, Name: "web", UID: "old"}
		return o
	}
	cron := workload{Kind: "CronJob", Declares: "connections=db=10", Spec: `schedule: "0 * * * *", concurrencyPolicy: Forbid`}
	scaled := "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: web, namespace: shop}\nspec: {scaleTargetRef: {name: web}, maxReplicaCount: 2}\n"
	for name, row := range map[string]struct {
		owner any
		rest  []*object.Object
	}{
		"a Job with more pods": {cron, []*object.Object{madeBy("CronJob", workload{Kind: "Job", Name: "web-1", Spec: "parallelism: 6"})}},
		"a Job":                {cron, []*object.Object{madeBy("CronJob", workload{Kind: "Job", Name: "web-1", Declares: "connections=db=10"})}},
		"an HPA":               {scaled, []*object.Object{madeBy("ScaledObject", sample.HPA("web", 1, 8)), sample.Object(t, workload{Declares: "connections=db=10"})}},
	} {
		old, next := with("old", row.owner), with("new", row.owner)
		ledger := budget.New(append(row.rest, old, sample.Object(t, sample.Budget("db", 100)))...)
		reservation, _ := ledger.Change(ledger.NewWrite(next, nil)).Reservation()
		before, inFlight := demandOn(ledger, "db"), demandOn(ledger.Reserving(*reservation), "db")
		if ledger.Put(next); inFlight < max(before, demandOn(ledger, "db")) {
			t.Errorf("%s: the demand is %d, then %d in flight, and %d once stored", name, before, inFlight, demandOn(ledger, "db"))
		}
	}
}
