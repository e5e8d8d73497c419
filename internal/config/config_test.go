package config_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/labels"

	"headroom/internal/config"
)

const whole = `mode: warn
mutation: overwrite
rules: {cpu-limit: off}
overrides:
  - &batch
    match: {namespace: "batch-*"}
    expires: 2030-01-31
    mode: enforce
    rules: {memory-equal: warn, cpu-limit: info}
  - match: {kind: [Job, CronJob], labels: {team: "data*"}}
    rules: {memory-equal: {severity: off}}
  - <<: *batch
    match: {group: restorers}
    mutation: off
`

func TestOverrides(t *testing.T) {
	before, after := time.Date(2030, 1, 31, 23, 59, 0, 0, time.UTC), time.Date(2030, 2, 1, 0, 0, 0, 0, time.UTC)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)
	for _, text := range []string{whole, "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"), utf16, "--- # settings\n" + whole + "---\n"} {
		c, err := config.Parse("headroom.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range []struct {
			subject config.Subject
			now     time.Time
			want    string
		}{
			{config.Subject{Namespace: "shop"}, before, "false off deny off"},
			{config.Subject{Namespace: "batch-1"}, before, "true overwrite warn info"},
			{config.Subject{Namespace: "batch-1"}, after, "false off deny off"},
			{config.Subject{Namespace: "batch-1", Kind: "Job", Labels: labels.Set{"team": "data-eng"}}, before, "true overwrite off info"},
			{config.Subject{Kind: "Job"}, before, "false off deny off"},
			{config.Subject{Groups: []string{"a", "restorers"}}, before, "true off warn info"},
		} {
			a := c.For(row.subject, row.now)
			if got := fmt.Sprintf("%t %s %s %s", a.Enforcing(), a.Mutation(), a.Severity("memory-equal", config.Deny), a.Severity("cpu-limit", config.Info)); got != row.want {
				t.Errorf("%+v: got %q, want %q", row.subject, got, row.want)
			}
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"mode: warn\nmutaton: fill":                            "line 2: unknown key \"mutaton\"",
		"\n\nscaleup:\n  maxPods: 1":                           "line 3: unknown key \"scaleup\" in the config (it takes mode, mutation, overrides, rules, scaleUp, targets); did you mean scaleUp?",
		"mode: audit":                                          "line 1: mode is \"audit\", but must be one of enforce, warn",
		"mode: warn\nmode: enforce":                            "line 2: mapping key \"mode\" already defined",
		"scaleUp:\n  maxPods: 0":                               "line 2: maxPods must be a whole number",
		"scaleUp: {periodSeconds: 1m}":                         "line 1: periodSeconds must be a whole number from 1 to 1800",
		"rules:\n  cpu-limit: error":                           "line 2: the severity of cpu-limit",
		"overrides:\n  - mode: warn":                           "line 2: an override needs a match",
		"overrides:\n  - match: {name: '['}":                   "line 2: a match takes a name or a glob",
		"overrides:\n  - match: {name: a}\n    expires: 1/2/3": "line 3: expires must be a date",
		"mode: warn\n---\nmode: enforce":                       "line 3: a second document",
		"- mode":                                               "line 1: the config must be a mapping",
		"rules:\n\tcpu-limit: off":                             "line 2: found character",
	} {
		if _, err := config.Parse("headroom.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), "headroom.yaml: "+want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
