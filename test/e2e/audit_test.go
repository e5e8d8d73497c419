package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"headroom/test/rig"
	"headroom/test/sample"
)

func TestTheLeaderKeepsPolicyReports(t *testing.T) {
	s := newStage(t, nil)
	s.apply(workload{Name: "old", Resources: "{}"})
	s.serveFleet(2)
	s.installCRDs(&policyReports)
	const results = "{range .items[*]}{.scope.name}:{.results[*].policy}={.results[*].result};{end}"
	s.await("policyreports", results, "old:memory-equal=fail;")
	version := s.kubectl("", "get", "policyreports", "-o", "jsonpath={.items[0].metadata.resourceVersion}")

	// A neighbour's change is a change too, and a report is written only when it differs.
	s.kubectl("", "label", "deployment/old", "team=checkout")
	s.apply(workload{}, sample.HPA("web", 2, 5, `metrics: [{type: External, external: {metric: {name: m}, target: {type: Value, value: "1"}}}]`))
	s.await("policyreports", results, "old:memory-equal=fail;web:disruption-budget-missing=warn;")
	s.await("policyreports", "{.items[0].metadata.resourceVersion}", version)
	s.kubectl("", "create", "poddisruptionbudget", "web", "--selector=app=web", "--max-unavailable=1")
	s.kubectl("", "delete", "deployment/old")
	s.await("policyreports", results, "")

	s.apply(sample.Budget("db", 10), claimant("a", 10))
	s.apply(sample.Budget("db", 9))
	s.await("policyreports", results, "a:connection-budget=fail;")

	var containers []string
	for n := range 80 {
		containers = append(containers, fmt.Sprintf("{name: c%d, image: a, resources: {limits: {cpu: 1, memory: 1Mi}}}", n))
	}
	s.apply(strings.Replace(workload{Name: "wide"}.String(), "containers: [", "containers: ["+strings.Join(containers, ", ")+", ", 1))
	s.await("policyreport/headroom-deployment-wide", "{.summary.warn} {.results[-1].policy}", "80 cpu-limit")
	if count := strings.Count(s.kubectl("", "get", "policyreport/headroom-deployment-wide", "-o", "jsonpath={.results[*].policy}"), "cpu-limit"); count != 50 {
		t.Errorf("the report holds %d results", count)
	}
}

func TestBreakGlassAndOverrides(t *testing.T) {
	s := newStage(t, func(c *rig.Cluster) error {
		policy := filepath.Join(c.Folder, "audit-policy.yaml")
		c.Env.ControlPlane.APIServer.Configure().Set("audit-policy-file", policy).Set("audit-log-path", filepath.Join(c.Folder, "audit.log"))
		return os.WriteFile(policy, []byte("apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, verbs: [create], namespaces: [shop]}]"), 0o600)
	})
	w := s.serve("--config", s.file("headroom.yaml", "overrides: [{match: {user: restorer}, reason: restores come as they were, mode: warn}]"))
	s.kubectl("", "create", "role", "deployer", "--verb=get,create,patch", "--resource=statefulsets,statefulsets/status")
	s.kubectl("", "create", "rolebinding", "deployers", "--role=deployer", "--user=dev", "--user=on-call", "--user=restorer")
	s.kubectl("", "create", "rolebinding", "on-call", "--clusterrole=headroom-break-glass", "--user=on-call")
	s.apply(sample.Budget("db", 100))
	until := func(d time.Duration) string {
		return time.Now().Add(d).UTC().Format(time.RFC3339) + ", restoring orders"
	}
	over := func(glass string) string {
		return workload{Kind: "StatefulSet", Declares: "connections=db=150; break-glass=" + glass}.String()
	}
	s.refusesApply("headroom.dev/break-glass", claimant("web", 150))
	s.refuses("whom RBAC allows", over(until(time.Hour)), "--as=dev", "apply", "-f", "-")
	s.refuses("at most 24 hours", over(until(25*time.Hour)), "--as=on-call", "apply", "-f", "-")
	s.refuses("[connection-budget]", over(until(-time.Hour)), "--as=on-call", "apply", "-f", "-")

	valid := over(until(time.Hour))
	s.contains(s.kubectl(valid, "--as=on-call", "apply", "-f", "-"), "Warning: [connection-budget] db: demand 150", "created")
	s.contains(fmt.Sprint(s.check(sample.Join(sample.Budget("db", 100), valid), "-")), "connection-budget deny")
	s.await("connectionbudget/db", "{.status.demand}", "150")
	s.refusesApply("demand 151", claimant("other", 1))

	// While it holds it holds for all, but nobody else may extend it, not even through the status.
	s.kubectl("", "--as=dev", "patch", "statefulset/web", "-p", `{"spec":{"replicas":2}}`)
	longer := fmt.Sprintf(`{"metadata":{"annotations":{"headroom.dev/break-glass":%q}}}`, until(2*time.Hour))
	s.refuses("whom RBAC allows", "", "--as=dev", "patch", "statefulset/web", "-p", longer)
	s.refuses("whom RBAC allows", "", "--as=dev", "patch", "statefulset/web", "--subresource=status", "-p", longer)

	s.contains(s.kubectl(claimant("restored", 5).String(), "--as=restorer", "apply", "-f", "-"), "Warning: [connection-budget]", "created")
	s.awaitMetric(w, `headroom_break_glass_total{outcome="used"}`, 2)
	s.awaitMetric(w, `headroom_overrides_total{index="0"}`, 1)
	s.contains(w.Output(), `"msg":"break glass"`, `"user":"on-call"`, `"reason":"restoring orders"`)
	s.eventually(func() error {
		log, err := os.ReadFile(filepath.Join(s.Folder, "audit.log"))
		for _, want := range []string{`/denied":"connection-budget"`, `/break-glass":"connection-budget: restoring orders"`, `/overrides":"0: restores come as they were"`} {
			if !strings.Contains(string(log), "workloads.headroom.dev"+want) {
				return fmt.Errorf("the audit log lacks %s", want)
			}
		}
		return err
	})
}
