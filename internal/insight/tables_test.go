package insight_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"headroom/internal/budget"
	"headroom/internal/engine"
	"headroom/policies"
	"headroom/test/sample"
)

func TestAnAuthorTeachesProgramsAndChangesThresholds(t *testing.T) {
	const programs = `package tables

sleepers contains "nap"

cpu_printers contains "cores"

host_printers contains "whereami"

mentioners contains "say"

entrypoints contains "boot"

flags contains {"programs": ["boot"], "valued": ["--as"]}
`
	text, err := os.ReadFile("../../policies/lib/thresholds.rego")
	if err != nil {
		t.Fatal(err)
	}
	load := func(percent string) (*engine.Engine, error) {
		thresholds := strings.Replace(string(text), `"advised_cap_percent": 75`, `"advised_cap_percent": `+percent, 1)
		return engine.New(engine.Options{Custom: []policies.File{{Name: "corp.rego", Text: programs}, {Name: "lib/thresholds.rego", Text: thresholds}}})
	}
	taught, err := load("50")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ container, path, before, after string }{
		{"lifecycle: {preStop: {exec: {command: [nap, 1m]}}}", "pre_stop_seconds", "", "60"},
		{"command: " + sh("gunicorn -w $(cores)"), "uncapped.runtime", "", "gunicorn"},
		{run("pg_isready -h $(whereami)"), "probes.0.reaches.0.place", "unknown", "self"},
		{"command: [say, -Xmx64m]", "heaps.0.setting", "-Xmx", ""},
		{"command: [boot, --as, postgres, gunicorn, -w, '3']", "pool.workers", "", "3"},
		{"command: [java, -Xmx2g]", "account.heaps.0.advised_mib", "384", "256"},
	} {
		o := sample.Object(t, sample.Workload{Container: c.container})
		for e, want := range map[*engine.Engine]string{rules(t): c.before, taught: c.after} {
			if got := gjson.Get(e.Input(budget.New(), o, nil).String(), "containers.0."+c.path).String(); strings.TrimPrefix(got, "0") != want {
				t.Errorf("%s: %s is %q, not %q", c.container, c.path, got, want)
			}
		}
	}
	if _, err := load("750"); err == nil || !strings.Contains(err.Error(), "thresholds needs") {
		t.Errorf("a percentage of 750 gave %v", err)
	}
}

func TestAFlagTakesAValueOnlyInItsOwnProgram(t *testing.T) {
	expectProbes(t, "certainly", "", run("wait-for-it.sh -q db:5432"), run("nc -zs 10.0.0.1 db 5432"), run("sudo -u postgres psql -h db"), run("wget -d db:5432"))
}
