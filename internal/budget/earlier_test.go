package budget_test

import (
	"fmt"
	"testing"

	"headroom/internal/budget"
	"headroom/internal/object"
	"headroom/test/sample"
)

// rolling is a workload whose template changes, with the objects that its controller makes.
type rolling struct {
	*testing.T
	*budget.Ledger
	kind string
}

func (r rolling) put(manifests ...any) {
	for _, o := range sample.Objects(r, manifests...) {
		r.Put(o.Lean())
	}
}

func (r rolling) expect(stage string, want int64) {
	r.Helper()
	if got := demandOn(r.Ledger, "db"); got != want {
		r.Errorf("%s: demand %d, want %d", stage, got, want)
	}
}

func (r rolling) workload(generation, perPod int, spec, status string) workload {
	return workload{
		Kind: r.kind, Declares: fmt.Sprint("connections=db=", perPod), Image: fmt.Sprint("app:", perPod),
		Meta: fmt.Sprint("uid: u, generation: ", generation), Spec: spec, Status: status,
	}
}

func (r rolling) set(perPod, replicas int) workload {
	w := r.workload(1, perPod, fmt.Sprint("replicas: ", replicas), "")
	w.Kind, w.Name, w.Meta = "ReplicaSet", fmt.Sprint("web-", perPod), ownedBy(r.kind)
	return w
}

func podOf(kind, name, labels string) workload {
	return workload{Kind: "Pod", Name: "pod", Meta: fmt.Sprintf("labels: {%s}, ownerReferences: [{kind: %s, name: %s, controller: true}]", labels, kind, name)}
}

const revision = `{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: web-a, ownerReferences: [{kind: StatefulSet, name: web, controller: true}]}, revision: 1,
 data: {spec: {template: {$patch: replace, metadata: {labels: {app: web}}, spec: {containers: [{image: "app:10", name: app, resources: {limits: {memory: 0.5Gi}}}]}}}}}
`

var podKey = object.Key{Kind: "Pod", Namespace: "shop", Name: "pod"}

func start(t *testing.T, kind string) rolling {
	return rolling{t, budget.New(sample.Object(t, sample.Budget("db", 100))), kind}
}

func TestADeploymentsClaimCoversItsOldPodsUntilTheyAreGone(t *testing.T) {
	r := start(t, "Deployment")
	r.put(r.workload(1, 10, "replicas: 8", "observedGeneration: 1, replicas: 8, updatedReplicas: 8"))
	r.put(r.workload(2, 1, "replicas: 8", "observedGeneration: 1, replicas: 8, updatedReplicas: 8"))
	r.expect("before the controller has seen it", 100)
	r.put(r.workload(2, 1, "replicas: 8", "observedGeneration: 2, replicas: 10, updatedReplicas: 2"))
	r.expect("while no watch shows the old pods", 100)
	r.put(r.set(10, 0), r.set(1, 8), podOf("ReplicaSet", "web-10", ""), r.workload(2, 1, "replicas: 8", "observedGeneration: 2, replicas: 8, updatedReplicas: 8"))
	r.expect("while one is terminating", 100)
	r.Delete(podKey)
	r.expect("afterwards", 10)
}

func TestAStuckRolloutHoldsMoreThanALowerSurge(t *testing.T) {
	r := start(t, "Deployment")
	old, stuck := r.set(10, 4), r.workload(3, 10, "replicas: 5, strategy: {rollingUpdate: {maxSurge: 0}}", "observedGeneration: 3")
	old.Name, old.Image = "old", "old"
	present := r.set(10, 5)
	present.Name = "web" // which gives it the labels of the Deployment's template
	r.put(stuck, old, present)
	r.expect("while it is stuck", 90)
	old.Spec = "replicas: 0"
	r.put(old, podOf("ReplicaSet", "old", ""))
	r.expect("once the old pods only have to end", 50)
	stuck.Spec = "replicas: 2"
	r.put(stuck)
	r.expect("as soon as it is scaled down", 30)
}

func TestAStatefulSetHoldsItsPodsUntilTheyAreGone(t *testing.T) {
	r, pod := start(t, "StatefulSet"), podOf("StatefulSet", "web", "controller-revision-hash: web-a")
	other := pod
	other.Name = "other"
	r.put(revision, pod, other, r.workload(2, 10, "replicas: 1", "observedGeneration: 2, replicas: 2, updatedReplicas: 2"))
	r.expect("while it cannot scale down", 20)
	r.Delete(podKey)
	r.expect("afterwards", 10)
}

func TestAPausedDeploymentScalesItsNewestSet(t *testing.T) {
	r := start(t, "Deployment")
	r.put(r.set(10, 0), r.workload(3, 1, "replicas: 8, paused: true", "observedGeneration: 3"))
	r.expect("paused", 100)
}

func TestAnotherReplicaLearnsFromTheStatusWhatARevisionDoesNotSay(t *testing.T) {
	r, pod := start(t, "StatefulSet"), podOf("StatefulSet", "web", "controller-revision-hash: web-a")
	lowered := r.workload(2, 1, "replicas: 1", "observedGeneration: 2, replicas: 1")
	r.put(revision, pod, r.workload(1, 10, "replicas: 1", ""), lowered)
	r.expect("with the old pod", 10)

	status := sample.Object(t, sample.Budget("db", 100))
	status.Budget.Status.Earlier = r.Earlier()["db"]
	other := start(t, "StatefulSet")
	other.put(lowered, pod, revision)
	other.expect("without the status", 1)
	other.Put(status)
	other.expect("with it", 10)
	other.Delete(podKey)
	other.put(r.workload(2, 1, "replicas: 1", "observedGeneration: 2, replicas: 1, updatedReplicas: 1"))
	if other.expect("afterwards", 1); len(other.Earlier()) > 0 {
		t.Errorf("the status would keep %v", other.Earlier())
	}
}

func TestARolloutCountsEverySetThatItKeeps(t *testing.T) {
	r := start(t, "Rollout")
	r.put(r.workload(4, 4, "replicas: 5, strategy: {blueGreen: {}}", `currentPodHash: "4"`), r.set(1, 5), r.set(2, 5), r.set(3, 5), r.set(4, 5))
	r.expect("three sets beside the present one", 80)
}

func TestACronJobsRunningJobKeepsItsPool(t *testing.T) {
	r := start(t, "CronJob")
	job := workload{Kind: "Job", Name: "run", Image: "app:10", Meta: ownedBy("CronJob")}
	r.put(r.workload(1, 10, "concurrencyPolicy: Forbid", ""), job, r.workload(2, 1, "concurrencyPolicy: Forbid", ""))
	r.expect("while it runs", 10)
	job.Status = `conditions: [{type: Complete, status: "True"}]`
	r.put(job)
	r.expect("afterwards", 1)
}

// revisionOf is a StatefulSet's revision with the image and the claim of rolling.workload.
func revisionOf(perPod, number int, meta string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: ControllerRevision, revision: %d,
 metadata: {name: web-%[2]d, annotations: {headroom.dev/connections: db=%[2]d}, labels: {controller.kubernetes.io/hash: h}, %s},
 data: {spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{image: "app:%[2]d", name: app, resources: {limits: {memory: 512Mi}}}]}}}}}
`, number, perPod, meta)
}

func TestAnUndoBringsBackWhatItsRevisionOpened(t *testing.T) {
	r, owned := start(t, "StatefulSet"), ownedBy("StatefulSet")
	undone := r.workload(3, 1, "replicas: 8", "observedGeneration: 3, replicas: 8, updatedReplicas: 8")
	undone.Image = "app:10"
	r.put(revisionOf(10, 1, owned), undone)
	r.expect("annotated lower, with no other revision", 8)
	r.put(revisionOf(1, 2, owned))
	r.expect("with the annotation of the revision that was undone", 80)
}

func TestTheStatusKeepsAClaimThatItsRevisionLacks(t *testing.T) {
	r := start(t, "StatefulSet")
	annotated := r.workload(1, 10, "replicas: 8", "observedGeneration: 1, replicas: 8, updatedReplicas: 8")
	annotated.Image = "app:1"
	r.put(revisionOf(1, 1, ownedBy("StatefulSet")), annotated)
	if kept := r.Earlier()["db"]; len(kept) != 1 || kept[0].PerPod != 10 {
		t.Errorf("the status keeps %v", kept)
	}
}

func TestOrphansCountUntilTheyAreAdoptedAndThenOnce(t *testing.T) {
	r := start(t, "StatefulSet")
	for i := range 8 {
		r.put(workload{Kind: "Pod", Name: fmt.Sprint("web-", i), Meta: "labels: {app: web, controller-revision-hash: web-10, statefulset.kubernetes.io/pod-name: x}"})
	}
	r.put(revisionOf(10, 1, ""))
	r.expect("orphaned", 80)
	again := sample.Object(t, r.workload(1, 10, "replicas: 8", ""))
	if limit := r.Change(r.NewWrite(again, nil)).Claims()[0].Limits[0]; limit.Demand != 80 || limit.Raised {
		t.Errorf("created again: %+v", limit)
	}
	again.Pod().Labels = object.Labels{{Key: "app", Value: "another"}}
	if limit := r.Change(r.NewWrite(again, nil)).Claims()[0].Limits[0]; limit.Demand != 160 {
		t.Errorf("with a selector that adopts none: %+v", limit)
	}
}
