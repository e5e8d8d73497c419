package engine

import (
	"strings"
	"testing"
)

// outcomeOf returns what some files find in a valid workload, or why they do not load.
func outcomeOf(t *testing.T, rego ...string) string {
	e, err := build("", rego...)
	if err != nil {
		return err.Error()
	}
	return audit(t, e, workload{})
}

func TestRulesAreLaidOutAsInOPA(t *testing.T) {
	const (
		gatekeeper = "package k8s\nviolation contains {\"msg\": input.review.object.kind} if data.inventory.cluster"
		shared     = "package shared\nx := input.parameters.x\ny := input.parameters.y"
	)
	for name, row := range map[string]struct {
		files []string
		want  string
	}{
		"a rule in two files": {[]string{"package rules.a\nfindings contains {\"message\": word}", rule("a", "", `word := "m"`)}, "deny a: m"},
		"a ref head in the parent package": {[]string{
			rule("a", "", `findings contains {"message": "m"} if false`), "package rules\na.findings contains {\"message\": word}", "package rules\nword := \"parent\"",
		}, "deny a: parent"},
		"facts that leave keys out": {[]string{rule("a", "", `findings contains {"message": "m"} if {
			not input.containers[0].memory == {}
			not input.containers == [{"name": "a"}]
		}`)}, "deny a: m"},
		"data that only with supplies": {[]string{rule("a", "", `findings contains {"message": m} if m := data.mock.word with data.mock as {"word": "m"}`)}, "deny a: m"},
		"a policy of Gatekeeper's": {[]string{gatekeeper, rule("a", "", `findings contains {"message": v.msg} if {
			some v in data.k8s.violation with input as {"review": {"object": input.object}} with data.inventory as {"cluster": {}}
		}`)}, "deny a: Deployment"},
		"a library for rules with different parameters": {[]string{
			shared,
			rule("a", "kinds: [Deployment], parameters: {x: one}", `findings contains {"message": data.shared.x}`),
			rule("b", "kinds: [Deployment], parameters: {y: two}", `findings contains {"message": data.shared.y}`),
		}, "warn a: one\nwarn b: two"},
	} {
		if got := outcomeOf(t, row.files...); got != row.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWhatCouldNeverWorkIsRefused(t *testing.T) {
	finds := func(body string) string { return rule("a", "", `findings contains {"message": "m"} if `+body) }
	ofKind := func(kind string) string { return rule("a", "kinds: ["+kind+"]", `findings contains {"message": "m"}`) }
	for want, files := range map[string][]string{
		"custom1.rego: rule a is also in custom0.rego":                     {finds("true"), finds("false")},
		"custom1.rego:3: deny would never run":                             {finds("data.h.ok"), "package h\nok := true\ndeny contains 1"},
		"custom1.rego:3: rego_type_error: undefined ref: input.nam":        {finds("data.h.ok"), "package h\nok if false\nelse := input.nam"},
		"custom1.rego:2: rego_type_error: undefined ref: input.parameters": {finds("data.h.ok"), "package h\nok if input.parameters.x"},
		"custom1.rego:2: nothing defines data.nope":                        {finds("true"), "package h\nok if data.nope"},
		"custom0.rego:4: findings must be a set":                           {rule("a", "", `findings[{"message": "m"}] if true`)},
		"input.review.object; the object is input.object":                  {finds("input.review.object")},
		"input.spec.replicas; the object is input.object":                  {finds("input.spec.replicas")},
		"time.now_ns; headroom leaves this builtin out":                    {finds("time.now_ns()")},
		"custom0.rego:4: rego_type_error: match error":                     {finds(`input.pods.count == "1"`)},
		"undefined ref: input.pods.cuont":                                  {rule("a", "", "import input.pods as p\nfindings contains {\"message\": p.cuont}")},
		"custom0.rego:4: nothing defines data.inventory":                   {finds("data.inventory.a\ntest_it if findings with data.inventory as {\"a\": 1}")},
		"opa fmt --v0-v1":             {rule("a", "", `findings[f] { f := 1 }`)},
		"app is not an API group":     {ofKind("Deployment.app")},
		"v1.apps is not an API group": {ofKind("Deployment.v1.apps")},
		"apps/v1 is not an API group": {ofKind("Deployment.apps/v1")},
		"core is not an API group":    {ofKind("Service.core")},
	} {
		if got := outcomeOf(t, files...); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNamespacesAreReadForEveryRuleThatMaySeeTheirLabels(t *testing.T) {
	for body, want := range map[string]bool{
		`input.namespace_labels.tier`:                      true,
		`object.union(input, {}).namespace_labels.tier`:    true,
		`some k in ["namespace_labels"]; input[k].tier`:    true,
		`input.labels.tier`:                                false,
		`object.get(input, ["object", "kind"], "") == "a"`: false,
	} {
		if mustBuild(t, "", rule("a", "", `findings contains {"message": "m"} if {`+body+`}`)).ReadsNamespaceLabels() != want {
			t.Errorf("%s: want %t", body, want)
		}
	}
}
