package size

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"headroom/internal/budget"
	"headroom/internal/capacity"
	"headroom/internal/engine"
	"headroom/internal/object"
	"headroom/test/sample"
)

// adviceFor sizes a container with a limit of 1Gi that has used 100Mi for a week.
func adviceFor(t *testing.T, rules *engine.Engine, w sample.Workload, around ...any) *Row {
	t.Helper()
	const step = 6 * time.Hour
	week := &reading{peak: 100 * capacity.MiB, running: true, samples: 1000}
	for at := time.Duration(0); at < Week; at += step {
		week.steps = append(week.steps, model.Time(0).Add(at))
	}
	w.Resources = "{limits: {memory: 1Gi}}"
	objects := sample.Objects(t, append([]any{w}, around...)...)
	o := objects[0]
	a := adviser{Scope{Ledger: budget.Read(rules.Knowledge(), objects...), Rules: rules}, rules.Knowledge().Thresholds, Week, step}
	return a.rowsOf(o, measured{of: map[object.Key]map[string][]*reading{o.Key: {o.Pod().Containers[0].Name: {week}}}})[0]
}

func TestMemoryIsNotLoweredWhereASecretCouldHoldACapOrACount(t *testing.T) {
	rules, err := engine.New(engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const (
		imported = "envFrom: [{secretRef: {name: keys}}]"
		volume   = "volumes: [{name: files, secret: {secretName: keys}}]"
	)
	fromSecret := func(name string) string {
		return "env: [{name: " + name + ", valueFrom: {secretKeyRef: {name: keys, key: k}}}]"
	}
	mounted := func(at string) string { return "volumeMounts: [{name: files, mountPath: " + at + "}]" }
	for w, lowered := range map[sample.Workload]bool{
		{Container: imported}: false,
		{Container: "envFrom: [{prefix: JAVA_, secretRef: {name: keys}}]"}:                        false,
		{Container: "command: [gunicorn, -w, '2'], " + imported}:                                  false, // its threads
		{Container: "command: [gunicorn, -w, $(COUNT)], " + fromSecret("COUNT")}:                  false,
		{Container: fromSecret("GOMEMLIMIT")}:                                                     false,
		{Container: fromSecret("WEB_CONCURRENCY")}:                                                false,
		{Image: "bitnami/redis", Container: imported}:                                             false,
		{Image: "redis", Container: "args: [/conf/redis.conf], " + mounted("/conf"), Pod: volume}: false,
		{Container: "command: [uwsgi, --ini, /conf/uwsgi.ini], " + mounted("/conf"), Pod: volume}: false,
		{Container: "envFrom: [{prefix: DB_, secretRef: {name: keys}}]"}:                          true,
		{Container: fromSecret("DB_PASSWORD")}:                                                    true,
		{Container: mounted("/tls"), Pod: volume}:                                                 true,
		{Container: "command: [java, -Xmx64m, -jar, a.jar], " + imported}:                         true,
		{Container: "command: [gunicorn, -w, '2', --threads, '2'], " + imported}:                  true,
		{Container: "command: [python, app.py], " + imported}:                                     true,
		{Image: "redis", Container: imported}:                                                     true,
		{Image: "envoy", Container: imported}:                                                     true,
	} {
		r := adviceFor(t, rules, w)
		if named := strings.Contains(strings.Join(r.Notes, ""), "Secret keys"); (r.Advised.MemoryLimit < r.Present.MemoryLimit) != lowered || named == lowered {
			t.Errorf("%+v: advised %s, with the notes %q", w, capacity.FormatMiB(r.Advised.MemoryLimit), r.Notes)
		}
	}
	r := adviceFor(t, rules, sample.Workload{Container: imported}, "apiVersion: v1\nkind: Secret\nmetadata: {name: keys, namespace: shop}\n")
	if r.Advised.MemoryLimit != 110*capacity.MiB {
		t.Errorf("with the Secret given: advised %s, with the notes %q", capacity.FormatMiB(r.Advised.MemoryLimit), r.Notes)
	}
}
