package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"headroom/test/rig"
	"headroom/test/sample"
)

func render(t *testing.T, values string) (string, int) {
	rig.Need(t, "helm")
	return run(t, "", values, "helm", "template", "headroom", rig.Path("deploy", "chart"), "--namespace=policy", "--values=-")
}

// mountConfigMap writes the chart's ConfigMap into a folder.
func mountConfigMap(t *testing.T, rendered string) string {
	folder := t.TempDir()
	for _, o := range sample.Objects(t, rendered) {
		if o.Kind == "ConfigMap" && o.Name == "headroom" {
			for name, text := range gjson.GetBytes(o.Raw, "data").Map() {
				if err := os.WriteFile(filepath.Join(folder, name), []byte(text.Str), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	return folder
}

const everyOption = `
mode: warn
config: {mutation: off, rules: {cpu-limit: off, request-drift: {severity: info, parameters: {factor: 4}}}, scaleUp: {maxPods: 1000000}}
extraResources: [{apiGroups: [""], apiVersions: [v1], resources: [services]}]
certManager: {enabled: true}
clientCA: "two\nlines"
networkPolicy: {enabled: true, apiServerCIDRs: [192.0.2.0/24]}
monitoring: {serviceMonitor: true, alerts: true, dashboard: true, labels: {release: prometheus}}
`

func TestTheInstallPassesItsOwnRulesWithNarrowRBAC(t *testing.T) {
	withOptions, _ := render(t, everyOption)
	for _, install := range []string{read(t, rig.Path("deploy", "install.yaml")), withOptions} {
		if output, code := run(t, "", install, binary, "check", "--fail-on=info", "-"); code != 0 {
			t.Error(output)
		}
		for _, o := range sample.Objects(t, install) {
			for _, rule := range gjson.GetBytes(o.Raw, "rules").Array() {
				if strings.Contains(rule.Raw, "*") || strings.Contains(rule.Raw, "secrets") && (o.Kind != "Role" || rule.Get("resourceNames").Raw != `["headroom-tls"]`) {
					t.Errorf("%s has %s", o.Key, rule)
				}
			}
		}
	}
}

func TestTheChartFitsManagedClusters(t *testing.T) {
	for values, want := range map[string]map[string]int{
		"{}":                                 {"--listen=:10250": 1, "containerPort: 10250": 1, `admissions.enforcer/disabled: "true"`: 2, "failurePolicy: Fail": 3, "hostNetwork": 0},
		"{hostNetwork: true, opsPort: 9444}": {"hostNetwork: true": 1, "--listen=:9443": 1, "containerPort: 9444": 1},
		"{port: 8443, trustedNamespaces: [tunnel]}":                                         {"containerPort: 8443": 1, "--trusted-namespaces=kube-system,tunnel": 1},
		"{mode: warn, config: {overrides: [{match: {name: a}, rules: {cpu-limit: deny}}]}}": {"failurePolicy: Fail": 0},
		"{readConfigMaps: true}":                                                            {"configmaps": 1, "--read-configmaps": 0},
		"{readConfigMaps: false}":                                                           {"--read-configmaps=false": 1, " configmaps": 0, "namespaces, services]": 1},
		"{mode: warn, config: {overrides: [{match: {name: a}, mode: enforce}]}}":            {"failurePolicy: Fail": 3},
	} {
		rendered, _ := render(t, values)
		for text, count := range want {
			if got := strings.Count(rendered, text); got != count {
				t.Errorf("%s gives %q %d times", values, text, got)
			}
		}
	}
}

func TestChartOptions(t *testing.T) {
	rendered, _ := render(t, everyOption)
	var kinds []string
	for _, o := range sample.Objects(t, rendered) {
		kinds = append(kinds, o.Kind)
		if o.Name == "headroom-dashboard" && (!gjson.Valid(gjson.GetBytes(o.Raw, `data.headroom\.json`).Str) || o.Labels.Get("release") == "" || o.Labels.Get("grafana_dashboard") == "") {
			t.Errorf("the dashboard is %s", o.Raw)
		}
	}
	for kind, want := range map[string]bool{"Certificate": true, "NetworkPolicy": true, "ServiceMonitor": true, "PrometheusRule": true, "Secret": false} {
		if slices.Contains(kinds, kind) != want {
			t.Errorf("%s is rendered: %t", kind, !want)
		}
	}
	if strings.Count(rendered, `"resources":["services"]`) != 2 {
		t.Error("both hooks must get the extra resources")
	}
	if output, code := run(t, mountConfigMap(t, rendered), sample.Workload{Resources: "{limits: {cpu: 1}}"}.String(), binary, "check", "-"); code != 0 || !strings.Contains(output, "0 deny, 1 warn, 0 info") {
		t.Errorf("the rendered config gives %s", output)
	}
	for _, values := range []string{"replicas: 1", "mode: audit", "replica: 3", "networkPolicy: {enabled: true}", "config: {mode: warn}",
		"config: {rules: {memory-equal: wran}}", "config: {rules: {memory-equal: {severity: error}}}", "config: {overrides: [{match: {name: a}, mode: enforced}]}"} {
		if _, code := render(t, values); code == 0 {
			t.Errorf("%s was accepted", values)
		}
	}
}
