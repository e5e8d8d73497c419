package settings_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
	"headroom/test/sample"
)

var interest = settings.NewInterest(settings.Wanted{Stems: []string{"db"}, Tails: []string{"pool", "host"}, Figures: []string{"pool"}})

type sources map[string]*object.Data

func (s sources) ConfigMap(name string) *object.Data { return s[name] }
func (s sources) Secret(name string) *object.Data    { return s[name] }

func resolve(t *testing.T, w sample.Workload) *settings.Container {
	objects := sample.Objects(t, w,
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {X: a, POOL: 1, one.yaml: 'db: {pool: 1}', two.ini: 'db_pool = 2'}\n",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\ndata: {X: b}\n",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {X: cw==, W: cw==, BAD: '?'}\nstringData: {W: w}\n")
	s := sources{}
	for _, o := range objects[1:] {
		s[o.Name] = o.Data
	}
	pod := objects[0].Pod()
	c := interest.Resolve(pod, &pod.Containers[0], s)
	return &c
}

func TestVariablesFollowTheKubeletsOrder(t *testing.T) {
	const a, b = "{configMapRef: {name: a}}", "{configMapRef: {name: b}}"
	for container, want := range map[string]string{
		"envFrom: [" + a + ", " + b + "]":                                                                         "b, X in ConfigMap b, envFrom[1]",
		"envFrom: [" + a + ", {prefix: P_, configMapRef: {name: b}}]":                                             "a, X in ConfigMap a, envFrom[0]",
		"envFrom: [" + a + ", {secretRef: {name: gone}}]":                                                         "a, X in ConfigMap a, envFrom[0], overridable",
		"envFrom: [" + a + ", {secretRef: {name: s}}]":                                                            "s, X in Secret s, envFrom[1]",
		"envFrom: [" + a + "], env: [{name: X, value: '$(X)-$(L)-$$(X)'}, {name: L, value: l}]":                   "a-$(L)-$(X), X, env[0]",
		"env: [{name: X, value: one}, {name: X, value: '$(X)-two'}]":                                              "one-two, X, env[1]",
		"env: [{name: X, valueFrom: {secretKeyRef: {name: s, key: W}}}]":                                          "w, X in Secret s, env[0]",
		"env: [{name: X, valueFrom: {secretKeyRef: {name: s, key: BAD}}}]":                                        shell.Unknown("X") + ", X in Secret s, env[0]",
		"envFrom: [" + a + "], env: [{name: X, valueFrom: {configMapKeyRef: {name: b, key: Z, optional: true}}}]": "a, X in ConfigMap a, envFrom[0]",
	} {
		c := resolve(t, sample.Workload{Container: container})
		s, _ := c.Variable("X")
		got := s.Value + ", " + s.Where() + ", " + strings.TrimPrefix(c.Field(s.Origin), "spec.template.spec.containers[0].")
		if s.Overridable {
			got += ", overridable"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", container, got, want)
		}
	}
}

func TestFilesAppearWhereTheyAreMounted(t *testing.T) {
	for _, c := range []struct{ volume, mount, want string }{
		{"configMap: {name: a}", "mountPath: /c/", "/c/one.yaml=1 /c/two.ini=2"},
		{"configMap: {name: a}", "mountPath: /x.yml, subPath: one.yaml", "/x.yml=1"},
		{"configMap: {name: a, items: [{key: two.ini, path: d/x}]}", "mountPath: /c", "/c/d/x=2"},
		{"configMap: {name: a, items: [{key: two.ini, path: d/x}]}", "mountPath: /c, subPath: d", "/c/x=2"},
		{"projected: {sources: [{configMap: {name: a, items: [{key: one.yaml, path: x}]}}, {secret: {name: gone}}]}", "mountPath: /c", "/c/x=1 /c=unread"},
		{"emptyDir: {}", "mountPath: /c", ""},
	} {
		var got []string
		for _, file := range resolve(t, sample.Workload{Pod: "volumes: [{name: v, " + c.volume + "}]", Container: "volumeMounts: [{name: v, " + c.mount + "}]"}).Files() {
			if file.Unread {
				got = append(got, file.Path+"=unread")
			} else {
				got = append(got, file.Path+"="+file.Settings[0].Value)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAFileBeyondALimitIsBroken(t *testing.T) {
	aliases := "db: {pool: 1}\na0: &a0 [x, x]\n"
	for i := 1; i < 14; i++ {
		aliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%[3]d, *a%[3]d]\n", i, i, i-1)
	}
	for _, file := range [][2]string{
		{"aliases.yaml", aliases},
		{"cycle.yaml", "db: &a {pool: *a}"},
		{"deep.json", `{"db_pool": ` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + "}"},
		{"deep.toml", "db_pool = " + strings.Repeat("[", 200000)},
		{"large.ini", "db_pool = 1\n" + strings.Repeat("# padding\n", 30000)},
		{"wrong.properties", `db.pool = \u12`},
	} {
		if got := interest.Parse(file[0], file[1]); len(got) != 1 || !got[0].Broken {
			t.Errorf("%s: got %+v", file[0], got)
		}
	}
}

func TestWhatAPodRefersTo(t *testing.T) {
	pod := sample.Object(t, sample.Workload{
		Container: "envFrom: [{configMapRef: {name: b}}], env: [{name: X, valueFrom: {secretKeyRef: {name: s, key: k}}}]",
		Pod:       "volumes: [{name: u, secret: {secretName: r}}, {name: v, projected: {sources: [{configMap: {name: a}}, {configMap: {name: b}}]}}, {name: w, emptyDir: {medium: Memory, sizeLimit: 1Ki}}]",
	}).Pod()
	if configMaps, secrets := pod.References(); !slices.Equal(configMaps, []string{"a", "b"}) || !slices.Equal(secrets, []string{"r", "s"}) {
		t.Errorf("got %v and %v", configMaps, secrets)
	}
	if scratch := pod.Volumes[2].EmptyDir; !scratch.InMemory() || scratch.SizeLimit().Amount() != 1024 {
		t.Errorf("got %+v", scratch)
	}
}
