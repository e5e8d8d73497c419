package engine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"headroom/internal/budget"
	"headroom/internal/config"
	"headroom/internal/facts"
	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/policies"
	"headroom/test/sample"
)

type workload = sample.Workload

func build(settings string, rego ...string) (*Engine, error) {
	parsed, err := config.Parse("headroom.yaml", []byte(settings))
	if err != nil {
		return nil, err
	}
	options := Options{Config: parsed, Deadline: 20 * time.Second}
	for i, text := range rego {
		options.Custom = append(options.Custom, policies.File{Name: fmt.Sprintf("custom%d.rego", i), Text: text})
	}
	return New(options)
}

func mustBuild(t *testing.T, settings string, rego ...string) *Engine {
	t.Helper()
	e, err := build(settings, rego...)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// rule returns a custom rule of that ID, whose body starts on line 4.
func rule(id, metadata, body string) string {
	return fmt.Sprintf("# METADATA\n# custom: {%s}\npackage rules.%s\n%s\n", cmp.Or(metadata, "kinds: [Deployment], severity: deny"), id, body)
}

func summary(findings []Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", f.Severity, f.Rule, f.Message))
	}
	return strings.Join(lines, "\n")
}

func audit(t *testing.T, e *Engine, manifest any) string {
	t.Helper()
	return summary(e.Audit(budget.New(), sample.Object(t, manifest), config.Info))
}

func TestEveryRuleIsDocumentedAndTested(t *testing.T) {
	// With nothing prepared, every rule is also checked against the input's schema.
	e, err := newEngine(Options{}, policies.Rego(), prepared{})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range e.Rules() {
		stem := filepath.Join("..", "..", strings.TrimSuffix(r.Module.Name, ".rego"))
		if r.Reason == "" || r.Remedy == "" || r.Title == r.ID || filepath.Base(stem) != r.ID {
			t.Errorf("%s needs a title, a reason, a remedy, and a file of its name", r.ID)
		}
		for suffix, want := range map[string]string{"_test.rego": "\ntest_", ".fail.yaml": "# finds: " + r.ID, ".pass.yaml": "# not: " + r.ID} {
			// No manifest by itself can fail a rule about updates.
			if strings.HasSuffix(suffix, ".yaml") && strings.Contains(r.Module.Text, "input.removed") {
				continue
			}
			if text, _ := os.ReadFile(stem + suffix); !strings.Contains(string(text), want) {
				t.Errorf("%s%s is missing, or lacks %q", stem, suffix, want)
			}
		}
	}
}

func TestPlansChangeNoFinding(t *testing.T) {
	guarded, unguarded := mustBuild(t, ""), mustBuild(t, "")
	for _, r := range unguarded.rules {
		r.plan = &plan{Guard: guard{nil}, Reads: facts.Everything}
	}
	examples, _ := filepath.Glob("../../policies/*/*.yaml")
	cases, _ := filepath.Glob("../../testdata/*/*/*.yaml")
	if len(examples) == 0 || len(cases) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range append(examples, cases...) {
		text, _ := os.ReadFile(path)
		objects := manifest.Objects([]*manifest.File{sample.Parse(string(text))})
		ledger := budget.New(objects...)
		for _, o := range objects {
			if got, want := guarded.Audit(ledger, o, config.Info), unguarded.Audit(ledger, o, config.Info); !reflect.DeepEqual(got, want) {
				t.Errorf("%s:\n%s\nwith every rule run on all of the input:\n%s", path, summary(got), summary(want))
			}
		}
	}
}

func TestGuardsLetThroughWhatCanHold(t *testing.T) {
	for _, body := range []string{
		`not input.cron`,
		`count([c | c := input.cron]) == 0`,
		`some c in input.containers; not c.formula`,
		`object.get(input, "cron", 0) == 0`,
		`every c in input.containers { not c.pool }`,
		`input.cron.schedule == "x" with input.cron as {"schedule": "x"}`,
		`some _, c in input.containers; c.memory[_].value > 0`,
		`some c in input.containers; some amount in c.memory; amount.value == 536870912.0`,
		`limit := input.containers[0].limit_bytes; limit >= 1; 1 < limit; limit != "text"`,
		`not input.controller == "x"; not input.containers[0].unlimited; not input.cron.suspended`,
		`some word in ["a", "web"]; input.name == word`,
	} {
		if got := audit(t, mustBuild(t, "", rule("absent", "", `findings contains {"message": "m"} if {`+body+`}`)), workload{}); got != "deny absent: m" {
			t.Errorf("%s: got %q", body, got)
		}
	}
}

func TestFaultsStopTheLoadWithTheirLine(t *testing.T) {
	for _, row := range []struct{ settings, rego, want string }{
		{"", rule("a", "", `findings contains {"message": c.imag} if some c in input.containers`), "custom0.rego:4: rego_type_error: undefined ref"},
		{"", rule("a", "kinds: [Job], parameters: {most: 1}", `findings contains {"message": "m"} if input.parameters.mots`), "custom0.rego:4: rego_type_error"},
		{"", rule("a", "", `findings contains {"message": "m"} if http.send({})`), "undefined function http.send"},
		{"", rule("a", "", `findings contains {"message": opa.runtime().env.HOME}`), "undefined function opa.runtime"},
		{"", rule("a", "", `findings contains {"message": "m"} if net.lookup_ip_addr("localhost")`), "undefined function net.lookup_ip_addr"},
		{"", rule("a", "", `findings contains {"message": "m"} if json.verify_schema({})`), "undefined function json.verify_schema"},
		{"", rule("a", "", `deny contains "m"`), "custom0.rego:3: the rule defines no findings"},
		{"", rule("a", "kinds: [Deploymnet]", `findings contains {"message": "m"}`), "did you mean Deployment?"},
		{"", rule("a", "kind: [Job]", `findings contains {"message": "m"}`), "did you mean kinds?"},
		{"", rule("a", "kinds: [Servcie]", `findings contains {"message": "m"}`), "did you mean Service?"},
		{"", "package tables\nclients contains {\"programs\": [\"x\"]}", "clients needs programs and service"},
		{"", "package tables\nclients := []", "adds to a table with"},
		{"", "package main\ndeny contains 1", "custom0.rego:2: deny would never run"},
		{"", "package tables\nclients contains {\"program\": \"x\"}", `custom0.rego:2: "program" is not a table, or a key`},
		{"\nrules: {memory-eqal: warn}", "package lib.x", `headroom.yaml: line 2: unknown rule "memory-eqal"; did you mean memory-equal?`},
		{"rules: {request-drift: {parameters: {factr: 2}}}", "package lib.x", "did you mean factor?"},
		{`rules: {request-drift: {parameters: {factor: "2"}}}`, "package lib.x", "must be of type number"},
	} {
		if _, err := build(row.settings, row.rego); err == nil || !strings.Contains(err.Error(), row.want) {
			t.Errorf("%s%s: got %v, want %s", row.settings, row.rego, err, row.want)
		}
	}
}

func TestARuleThatGoesWrongIsAFinding(t *testing.T) {
	for body, want := range map[string]string{
		`findings contains {"message": "m"} if to_number(input.object.spec.template.spec.containers[0].env[0].value) > 1`: "custom0.rego:4: to_number refused its argument",
		`findings contains {"message": "m"} if 1 / count([]) > 1`:                                                         "custom0.rego:4: div refused its argument",
		`findings contains {"mesage": "m"}`:                                                                               `a finding has no key "mesage"; did you mean message?`,
		`findings contains {"message": "m", "over": "5"}`:                                                                 "the over of a finding cannot be this string",
		`findings contains "m"`: "a finding must be an object with message",
		`findings := true`:      "its result is not a set",
	} {
		got := audit(t, mustBuild(t, "", rule("a", "kinds: [workloads]", body)), workload{Container: "env: [{name: A, value: s3cr3t}]"})
		if !strings.HasPrefix(got, "warn a: rule a failed: "+want) || strings.Contains(got, "s3cr3t") {
			t.Errorf("%s: got %q", body, got)
		}
	}
}

func TestAnUndefinedPatchLeavesItsFinding(t *testing.T) {
	const helpers = `
_patch := {"set": {"metadata.labels.owner": input.labels.maintainer}}
_make(m, p) := {"message": m, "patch": p}
_again(p) := _make("m", p)
_all contains {"message": "m", "patch": _patch}`
	for text, want := range map[string]string{
		`findings contains _make("m", _patch)`:                                                 "deny a: m",
		`findings contains _again(_patch)`:                                                     "deny a: m",
		`findings contains f if f := _again({"set": {"a": input.labels.a}})`:                   "deny a: m",
		`findings contains f if some f in _all`:                                                "deny a: m",
		`findings := _all | {f | f := {"message": "m", "patch": _patch}}`:                      "deny a: m",
		`findings contains f if { some f in _all; f = {"message": _, "patch": p}; p == null }`: "deny a: m",
		`findings contains {"message": "m", "patch": p} if p := _patch`:                        "",
		`findings contains {"message": "m"} if is_object({"patch": input.cron})`:               "",
		`findings := {{"message": "m", "patch": _patch}} if input.name == "other"`:             "",
	} {
		if got := audit(t, mustBuild(t, "", rule("a", "", text+helpers)), workload{}); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestAPatchMayIterate(t *testing.T) {
	const helpers = `
_words := ["x", "y"]
_make(m, p) := {"message": m, "patch": p}`
	for text, want := range map[string]string{
		`findings contains {"message": _words[i], "patch": {"set": {"a": _words[i]}}}`:           `x="x" y="y" `,
		`findings contains f if f := {"message": _words[i], "patch": {"set": {"a": _words[i]}}}`: `x="x" y="y" `,
		`findings contains _make(_words[i], {"set": {"a": _words[i]}})`:                          `x="x" y="y" `,
		`findings contains {"message": "m", "patch": {"set": {"a": _words[_]}}}`:                 `m="x" m="y" `,
	} {
		got := ""
		for _, f := range mustBuild(t, "", rule("a", "", text+helpers)).Audit(budget.New(), sample.Object(t, workload{}), config.Deny) {
			got += fmt.Sprintf("%s=%s ", f.Message, f.Patch.Edits[0].Value)
		}
		if got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestCustomRulesReplaceAndExtend(t *testing.T) {
	e := mustBuild(t, "rules: {named: {parameters: {word: set}}}\noverrides: [{match: {name: other}, rules: {named: {parameters: {word: overridden}}}}]",
		rule("memory_equal", "kinds: [workloads]", `findings contains {"message": "mine\nalone"}`),
		rule("named", "kinds: [Service, Job.batch.volcano.sh], parameters: {word: default}", `findings contains {"message": input.parameters.word}`),
		"package tables\nclients contains {\"programs\": [\"corpdb\"], \"service\": \"CorpDB\", \"host_flags\": [\"--at\"]}\n"+
			"health_paths contains {\"name\": \"the deep check\", \"suffix\": \"/deep\", \"service\": \"CorpDB\"}")
	for manifest, want := range map[any]string{
		workload{Resources: "{}"}: "warn memory-equal: mine alone",
		workload{Container: "livenessProbe: {exec: {command: [corpdb, --at, x]}}"}: "certainly depends on CorpDB",
		workload{Container: "livenessProbe: {httpGet: {path: /deep, port: 1}}"}:    "likely depends on CorpDB",
		"{apiVersion: v1, kind: Service, metadata: {name: a}}":                     "warn named: set",
		"{apiVersion: batch.volcano.sh/v1, kind: Job, metadata: {name: other}}":    "warn named: overridden",
	} {
		if got := audit(t, e, manifest); !strings.Contains(got, want) || strings.Contains(got, "deny") {
			t.Errorf("%s: got %q", manifest, got)
		}
	}
}

func TestPreparedIsOfThisRego(t *testing.T) {
	if fresh, err := Prepare(); err != nil || string(fresh) != string(preparedJSON) {
		t.Errorf("run make generate; %v", err)
	}
}

func TestTheBufferIsASetting(t *testing.T) {
	const settings = `
rules: {memory-formula: {parameters: {bufferPercent: 25}}}
overrides: [{match: {name: lean}, rules: {memory-formula: {parameters: {bufferPercent: 0}}}}]`
	usual, set := mustBuild(t, ""), mustBuild(t, settings)
	for _, row := range []struct {
		engine               *Engine
		name, declares, want string
	}{
		{usual, "web", "", "1100Mi"}, {set, "web", "", "1250Mi"}, {set, "lean", "", "1000Mi"}, {set, "web", "; buffer-mib=10", "1010Mi"},
	} {
		if got := audit(t, row.engine, workload{Name: row.name, Declares: "threads=100; per-thread-mib=10" + row.declares}); !strings.Contains(got, "the need of "+row.want) {
			t.Errorf("got %q, want %s", got, row.want)
		}
	}
	for _, percent := range []string{"-1", "101"} {
		if _, err := build("rules: {memory-formula: {parameters: {bufferPercent: " + percent + "}}}"); err == nil || !strings.Contains(err.Error(), "line 1: parameter") {
			t.Errorf("%s: got %v", percent, err)
		}
	}
}

func TestThePodSpecIsAtOnePathForEveryWorkloadKind(t *testing.T) {
	e := mustBuild(t, "", rule("a", "kinds: [workloads]", `findings contains {"message": input.pod_spec.hostname}`)).Only([]string{"a"})
	for _, kind := range object.Kinds {
		if !kind.Is(object.RunsPods | object.Judged) {
			continue
		}
		if got := audit(t, e, workload{Kind: kind.Name, Pod: "hostname: here"}); got != "warn a: here" {
			t.Errorf("%s: got %q", kind.Name, got)
		}
	}
}
