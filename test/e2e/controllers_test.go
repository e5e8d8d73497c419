package e2e

import (
	"fmt"
	"strings"
	"testing"

	"headroom/test/rig"
	"headroom/test/sample"
)

const memoryOfFirst = "{.spec.template.spec.containers[0].resources..memory}"

func TestControllersAreNeverFought(t *testing.T) {
	rig.Need(t, "kube-controller-manager")
	s := newStage(t, nil)
	s.must(s.StartControllers("deployment,replicaset,garbagecollector,job,cronjob"))
	const formula = "threads=100; per-thread-mib=1; buffer-mib=0"
	s.apply(workload{Name: "old", Declares: formula, Resources: "{}", Meta: "finalizers: [example.com/keep]"})
	s.await("pods", "{.items[*].metadata.labels.app}", "old")
	s.serve()

	// An old violator takes a label with a warning, and no patch.
	replicaSets := s.kubectl("", "get", "replicasets", "-o", "name")
	s.contains(s.kubectl("", "label", "deployment/old", "team=checkout"), "Warning: [memory-formula]", "labeled")
	s.await("deployment/old", "{.metadata.generation} "+memoryOfFirst, "1 ")

	// Its pod is replaced.
	pod := s.kubectl("", "get", "pods", "-o", "name")
	s.kubectl("", "delete", strings.TrimSpace(pod))
	s.await("pods", "{.items[*].metadata.labels.app}", "old")
	if after := s.kubectl("", "get", "replicasets", "-o", "name"); after != replicaSets || s.kubectl("", "get", "pods", "-o", "name") == pod {
		t.Errorf("the ReplicaSets went from %s to %s", replicaSets, after)
	}

	// Its finalizer can be removed.
	s.kubectl("", "delete", "deployment/old", "--wait=false")
	s.kubectl("", "patch", "deployment/old", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	s.await("deployments", "{.items[*].metadata.name}", "")

	// Server-side apply, and its dry run, give the same object twice.
	filled := workload{Declares: formula, Resources: "{}"}
	applied := func(flags ...string) string {
		output := s.kubectl(filled.String(), append([]string{"apply", "--server-side", "-f", "-", "-o", "jsonpath=>{.metadata.annotations.headroom\\.dev/filled} {.spec}"}, flags...)...)
		return output[strings.LastIndex(output, ">"):]
	}
	first := applied("--dry-run=server")
	for _, flags := range [][]string{nil, nil, {"--dry-run=server"}} {
		if again := applied(flags...); again != first {
			t.Errorf("with %v:\n%s\nat first:\n%s", flags, again, first)
		}
	}
	s.await("deployment/web", memoryOfFirst, "100Mi 100Mi")

	// What was filled follows the formula, by any way of writing.
	filled.Declares = strings.Replace(formula, "100", "1024", 1)
	applied()
	s.await("deployment/web", memoryOfFirst, "1Gi 1Gi")
	s.contains(s.kubectl("", "annotate", "--overwrite", "deployment/web", "headroom.dev/threads=2000"), "set the memory limit and request to 2000Mi")
	s.await("replicasets", "{.items[*].metadata.labels.app}", "web web web")

	// A value that its author has since stated is no longer the mutator's to change.
	filled.Declares, filled.Resources = strings.Replace(formula, "100", "2000", 1), "{limits: {memory: 2000Mi}, requests: {memory: 2000Mi}}"
	applied("--force-conflicts")
	filled.Declares = formula
	applied("--force-conflicts")
	s.await("deployment/web", memoryOfFirst, "2000Mi 2000Mi")

	// A Job started by hand is judged, and counts against its CronJob's claim.
	s.apply(sample.Budget("db", 20),
		strings.Replace(workload{Kind: "CronJob", Declares: "connections=db=10", Spec: "concurrencyPolicy: Forbid"}.String(), "*/5 * * * *", "0 0 29 2 *", 1))
	s.await("connectionbudget/db", "{.status.demand}", "10")
	for n := range 2 {
		s.kubectl("", "create", "job", fmt.Sprint("by-hand-", n), "--from=cronjob/web")
	}
	s.await("connectionbudget/db", "{.status.demand}", "20")
	s.refuses("demand 30 exceeds capacity 20", "", "create", "job", "one-too-many", "--from=cronjob/web")
}
