package manifest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"headroom/internal/manifest"
	"headroom/test/rig"
	"headroom/test/sample"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    spec:
      containers:
      - name: app
        image: app:1
        resources:
          limits:
            memory: 1Gi # measured
`

const limitField = "spec.template.spec.containers[0].resources.limits.memory"

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func indent(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	var pretty bytes.Buffer
	compact := sample.Object(t, deployment).Raw
	_ = json.Indent(&pretty, compact, "", "\t")
	for name, row := range map[string]struct {
		text string
		line int
	}{
		"plain":                  {deployment, 15},
		"CRLF and a BOM":         {"\ufeff" + strings.ReplaceAll(deployment, "\n", "\r\n"), 15},
		"CR alone":               {strings.ReplaceAll("# a\n---\n"+deployment, "\n", "\r"), 17},
		"UTF-16 LE":              {utf16(unicode.LittleEndian, deployment), 15},
		"UTF-16 BE":              {utf16(unicode.BigEndian, deployment), 15},
		"Latin-1 comment":        {"# caf\xe9\n" + deployment, 16},
		"no final newline":       {strings.TrimSpace(deployment), 15},
		"separators":             {"%YAML 1.1\n--- # first\n---\n# nothing\n---  \n\ufeff" + deployment + "...\n---\n", 20},
		"beside other YAML":      {"replicas: 3\nkind: Deployment\n---\n- a\n---\n" + deployment, 20},
		"a List":                 {"apiVersion: v1\nkind: List\nitems:\n- " + indent(deployment), 18},
		"a DeploymentList":       {"apiVersion: apps/v1\nkind: DeploymentList\nitems:\n- " + indent(strings.SplitN(deployment, "\n", 3)[2]), 16},
		"a duplicate key":        {strings.Replace(deployment, "        resources:", "        resources: {requests: {memory: 1}}\n        resources:", 1), 16},
		"an anchor":              {"x: &r {limits: {memory: 1Gi}}\n" + strings.SplitAfter(deployment, "resources:")[0] + " {<<: *r}\n", 1},
		"JSON with tabs":         {pretty.String(), 21},
		"JSON with an escape":    {strings.Replace(string(compact), `"app:1"`, `"a\/\ud83d\ude00"`, 1), 1},
		"a stream of JSON":       {"{\"a\": 1}\n" + string(compact), 2},
		"JSON, a trailing comma": {strings.TrimSuffix(string(compact), "}") + ",}", 1},
	} {
		file := sample.Parse(row.text)
		if len(file.Documents) != 1 || len(file.Errors)+len(file.Skipped) > 0 {
			t.Errorf("%s: %d objects, %v, %v", name, len(file.Documents), file.Errors, file.Skipped)
			continue
		}
		d := file.Documents[0]
		if memory := d.Object.Pod().Containers[0].Memory; memory.Limit.Amount() != 1<<30 || memory.Request != nil || d.Object.Namespace != "shop" || d.Line(limitField) != row.line {
			t.Errorf("%s: %+v at line %d", name, memory, d.Line(limitField))
		}
	}
}

func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	rig.Need(t, "kubectl")
	kubectl, _ := rig.Tool("kubectl")
	const text = `apiVersion: v1
kind: Sample
metadata: {name: a, labels: {a: b}}
scalars: [y, n, Off, "Off", yes, !!str on, 0755, 0o17, 1_000, 0x1f, 1e3, 1.0, 1.50, 2001-01-01, 1:30, ~, .5, +1, 0b11, 089, -0, TRUE]
keys: {1: a, on: b, same: 1, same: 2}
twice: {a: 1}
twice: {b: 2}
base: &base {x: 1, z: 1}
merged: {x: 2, <<: *base, z: 3}
several: {<<: [{k: 1}, {k: 2, l: 2}]}
folded: >-
  a
  b
`
	output, err := rig.Run(text, kubectl, "label", "--local", "--overwrite", "--filename=-", "--output=json", "a=b")
	var theirs, ours any
	if err != nil || json.Unmarshal([]byte(output), &theirs) != nil || json.Unmarshal(sample.Object(t, text).Raw, &ours) != nil || !reflect.DeepEqual(ours, theirs) {
		t.Errorf("ours\n%v\nkubectl's\n%v\n%v", ours, theirs, err)
	}
}

func TestNothingPassesInSilence(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(deployment, old, replacement, 1) }
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d {<<: [%s{}], l: [%[2]s]}\n", i, strings.Repeat(fmt.Sprintf("{k: *a%d}, ", i-1), 9))
	}
	for text, want := range map[string]string{
		with("1Gi", "1GB"): `error 15: Deployment: ` + limitField + ` is "1GB", which is not a quantity`,
		with("spec:\n", "spec:\n  replicas: three\n"):                                       "error 6: Deployment: spec.replicas must be a whole number, not text",
		with("memory: 1Gi", "ephemeral-storage: 1GB"):                                       "error 15: Deployment: spec.template.spec.containers[0].resources.limits.ephemeral-storage is",
		with("image: app:1", "image: a\n        stdin: 5"):                                  "error 13: Deployment: spec.template.spec.containers[0].stdin must be true or false",
		with("name: web", "name: web\n  annotations: {a.dev/b: 5}"):                         `error 5: Deployment: metadata.annotations["a.dev/b"] must be text, not a number; kubectl reads it so because it is unquoted`,
		with("name: web", "labels: {}"):                                                     "error 3: Deployment: metadata.name is missing",
		with("apiVersion: apps/v1\n", ""):                                                   "error 1: the object needs both apiVersion and kind",
		with("  name: web", "\tname: web"):                                                  "error 4: not valid YAML: found character that cannot start any token (a line is indented with a tab)",
		with("image: app:1", "image: *hunter2"):                                             "error 12: not valid YAML: an alias names no anchor",
		with("name: web", "name: '{{ a }}'\n name: b"):                                      "error 4: not valid YAML",
		with("kind: Deployment", "kind: deployment"):                                        "error 2: apps/v1 has no kind",
		deployment + "apiVersion: v1\nkind: Service\n":                                      "skipped 17: kind is stated twice",
		"{apiVersion: template.openshift.io/v1, kind: Template, objects: []}":               "skipped 1: this is a template",
		with("1Gi", "${MEMORY}"):                                                            "skipped 15: Deployment is a template",
		with("1Gi", "{{ .Values.memory }}"):                                                 "skipped 1: this is a template",
		"{{- if .Values.on }}\n" + deployment + "{{- end }}\n":                              "skipped 1: this is a template",
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: 2}}": "skipped 1: Deployment a is a fragment",
		"{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: a}, spec: {updatePolicy: {updateMode: Off}}}": "kubectl reads an unquoted Off as false",
		sample.Budget("db", 9, "reserve: 3"): "error 4: ConnectionBudget: spec.reserve is not a field",
		sample.HPA("web", 5, 2):              "error 4: HorizontalPodAutoscaler: spec.maxReplicas must be",
		"a\x00p\x00i\x00":                    "error 1: the file is binary, or UTF-16 without a byte order mark",
		bomb:                                 "aliases expand past the limit",
		"a: &a [*a]":                         "nested deeper than the limit",
		strings.Repeat("[", 1<<20):           "nested deeper than the limit",
		strings.Repeat(`{"a":`, 1<<18):       "nested deeper than the limit",
	} {
		// Whatever is wrong, the next document is still read.
		file, got := sample.Parse(text+"\n---\n"+with("web", "next")), ""
		for label, problems := range map[string][]manifest.Problem{"error": file.Errors, "skipped": file.Skipped} {
			for _, p := range problems {
				got += fmt.Sprintf("%s %d: %s\n", label, p.Line, p.Message)
			}
		}
		if !strings.Contains(got, want) || strings.Count(got, "\n") != 1 || strings.Contains(got, "hunter2") || len(file.Documents) == 0 && !strings.Contains(want, "binary") {
			t.Errorf("%.200s:\ngot %swant %s", text, got, want)
		}
	}
}

func TestAFilePastTheSizeLimitIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.yaml")
	if err := os.WriteFile(path, nil, 0o600); err != nil || os.Truncate(path, 1<<36) != nil {
		t.Fatal("no sparse file")
	}
	if err := manifest.Failure(manifest.Read([]string{path}, manifest.Options{})); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestManyObjectsKeepTheirOrderAndTheirLines(t *testing.T) {
	const count, lines = 50, 15
	stream, list := "", "apiVersion: v1\nkind: List\nitems:\n"
	for n := range count {
		text := strings.Replace(deployment, "name: web", fmt.Sprint("name: web-", n), 1)
		stream, list = stream+"---\n"+text, list+"- "+indent(text)
	}
	inStream, inList := sample.Parse(stream).Documents, sample.Parse(list).Documents
	if len(inStream) != count || len(inList) != count {
		t.Fatalf("%d objects in the stream, and %d in the list", len(inStream), len(inList))
	}
	for n := range count {
		for d, line := range map[*manifest.Document]int{inStream[n]: (n + 1) * (lines + 1), inList[n]: 3 + (n+1)*lines} {
			if d.Object.Name != fmt.Sprint("web-", n) || d.Line(limitField) != line {
				t.Errorf("object %d is %s, with its limit at line %d and not %d", n, d.Object.Name, d.Line(limitField), line)
			}
		}
	}
}
