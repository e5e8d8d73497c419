package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"headroom/internal/capacity"
	"headroom/test/rig"
	"headroom/test/sample"
)

// An external metrics API that always wants more.
func greedyMetrics(w http.ResponseWriter, r *http.Request) {
	const version = "external.metrics.k8s.io/v1beta1"
	w.Header().Set("Content-Type", "application/json")
	switch {
	case strings.HasSuffix(r.URL.Path, "/backlog"):
		fmt.Fprintf(w, `{"kind":"ExternalMetricValueList","apiVersion":%q,"items":[{"metricName":"backlog","timestamp":"2026-01-01T00:00:00Z","value":"100000"}]}`, version)
	case r.URL.Path == "/apis/"+version:
		fmt.Fprintf(w, `{"kind":"APIResourceList","apiVersion":"v1","groupVersion":%q,"resources":[{"name":"backlog","namespaced":true,"kind":"ExternalMetricValueList","verbs":["get"]}]}`, version)
	default:
		http.NotFound(w, r)
	}
}

const metricsRegistration = `apiVersion: v1
kind: Service
metadata: {name: metrics, namespace: shop}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  service: {name: metrics, namespace: shop, port: %d}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
`

// Two seconds stand for the controller's 15, and policy periods shrink alike.
const syncSeconds = 2

func TestTheModelMatchesTheRealHPAController(t *testing.T) {
	rig.Need(t, "kube-controller-manager")
	s := newStage(t, nil)
	metrics := httptest.NewTLSServer(http.HandlerFunc(greedyMetrics))
	defer metrics.Close()
	s.apply(fmt.Sprintf(metricsRegistration, metrics.Listener.Addr().(*net.TCPAddr).Port))
	s.kubectl("", "wait", "--for=condition=Available", "apiservice/v1beta1.external.metrics.k8s.io")

	policy := func(kind string, value, seconds int64) capacity.Policy {
		return capacity.Policy{Type: kind, Value: value, PeriodSeconds: seconds}
	}
	scalers := map[string]capacity.ScaleUp{
		"no-behavior": {Min: 1, Max: 40, Select: "Max"},
		"pods":        {Min: 2, Max: 14, Select: "Max", Policies: []capacity.Policy{policy("Pods", 4, 60)}},
		"percent":     {Min: 50, Max: 75, Select: "Max", Policies: []capacity.Policy{policy("Percent", 10, 30)}},
		"loosest":     {Min: 4, Max: 40, Select: "Max", Policies: []capacity.Policy{policy("Pods", 4, 30), policy("Percent", 50, 30)}},
		"strictest":   {Min: 2, Max: 17, Select: "Min", Policies: []capacity.Policy{policy("Pods", 4, 30), policy("Percent", 50, 30)}},
	}
	// They are stored before headroom is installed, and together are far over their budget.
	for name, scaleUp := range scalers {
		spec := []string{`metrics: [{type: External, external: {metric: {name: backlog}, target: {type: AverageValue, averageValue: "1"}}}]`}
		var policies []string
		for _, p := range scaleUp.Policies {
			policies = append(policies, fmt.Sprintf("{type: %s, value: %d, periodSeconds: %d}", p.Type, p.Value, p.PeriodSeconds/capacity.SyncSeconds*syncSeconds))
		}
		if policies != nil {
			spec = append(spec, fmt.Sprintf("behavior: {scaleUp: {selectPolicy: %s, policies: [%s]}}", scaleUp.Select, strings.Join(policies, ", ")))
		}
		s.apply(workload{Name: name, Declares: "connections=db=20", Spec: fmt.Sprint("replicas: ", scaleUp.Min)}, sample.HPA(name, int(scaleUp.Min), int(scaleUp.Max), spec...))
	}
	w := s.serve()
	s.apply(sample.Budget("db", 100))
	s.await("connectionbudget/db", "{.status.conditions[0].status}", "True")
	s.must(s.StartControllers("horizontalpodautoscaling", fmt.Sprintf("--horizontal-pod-autoscaler-sync-period=%ds", syncSeconds)))

	for name, scaleUp := range scalers {
		s.await("deployment/"+name, "{.spec.replicas}", strconv.FormatInt(scaleUp.Max, 10))
		want := slices.Compact(scaleUp.Climb(scaleUp.Min, 100))[1:]
		s.eventually(func() error {
			var got []int64
			for line := range strings.Lines(s.kubectl("", "get", "events", "--field-selector=involvedObject.name="+name, "-o", `jsonpath={range .items[*]}{.message}{"\n"}{end}`)) {
				var size int64
				if _, err := fmt.Sscanf(line, "New size: %d;", &size); err == nil {
					got = append(got, size)
				}
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				return fmt.Errorf("%s: the controller went through %v, the model through %v", name, got, want)
			}
			return nil
		})
	}
	// The controller was asked about, and never refused.
	if allowed, _ := w.Metric(`headroom_reviews_total{hook="validate",verdict="allowed"}`); allowed < 20 || strings.Contains(w.Output(), "horizontal-pod-autoscaler") {
		t.Errorf("%v reviews were allowed", allowed)
	}
}
