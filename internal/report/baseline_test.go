package report

import (
	"strings"
	"testing"
)

func TestAnOldBaselineCoversAKindThatHasNoNamespace(t *testing.T) {
	baseline, err := ReadBaseline(strings.NewReader(`{"version": 1, "findings": [
		{"rule": "r", "kind": "ClusterRole", "namespace": "default", "name": "a", "subject": "s"},
		{"rule": "r", "kind": "Role", "namespace": "default", "name": "a", "subject": "s"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	r := &Report{Findings: []Finding{{Rule: "r", Kind: "ClusterRole", Name: "a", Subject: "s"}, {Rule: "r", Kind: "Role", Name: "a", Subject: "s"}}}
	if baseline.Subtract(r); len(r.Findings) != 1 || r.Findings[0].Kind != "Role" {
		t.Errorf("%+v are left", r.Findings)
	}
}
