package main

import (
	"slices"
	"testing"

	"gopkg.in/yaml.v3"
)

func TestTheChartGetsEachKindWhereItBelongs(t *testing.T) {
	text, err := chartKinds()
	var lists map[string][]resources
	if err != nil || yaml.Unmarshal(text, &lists) != nil {
		t.Fatalf("%v in %s", err, text)
	}
	for _, c := range []struct {
		list, group, resource string
		want                  bool
	}{
		{"watched", "apps", "controllerrevisions", true},
		{"watched", "", "secrets", false},
		{"judged", "apps", "deployments", true},
		{"judged", "", "configmaps", false},
		{"scale", "argoproj.io", "rollouts/scale", true},
		{"scale", "apps", "daemonsets/scale", false},
		{"status", "apps", "deployments/status", true},
	} {
		has := func(r resources) bool { return r.Groups[0] == c.group && slices.Contains(r.Resources, c.resource) }
		if slices.ContainsFunc(lists[c.list], has) != c.want {
			t.Errorf("%s among the %s is not %v", c.resource, c.list, c.want)
		}
	}
}
