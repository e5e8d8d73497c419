// Package sample writes small manifests for tests: a valid object, plus the change that a test is about.
package sample

import (
	"cmp"
	"flag"
	"fmt"
	"strings"

	"headroom/internal/manifest"
	"headroom/internal/object"
)

// Seed makes property tests repeat. A seed on the command line still wins.
func Seed() {
	if seed := flag.Lookup("rapid.seed"); seed != nil && seed.Value.String() == "0" {
		_ = seed.Value.Set("1") // a valid number
	}
}

// Workload is a valid workload. Each text is some entries of a flow mapping, such as "replicas: 3".
type Workload struct {
	Kind, Name, Namespace string // by default Deployment, web and shop
	Declares              string // annotations without their prefix: "threads=4; per-thread-mib=2"
	Meta, Spec, Pod       string
	Container, Status     string
	Image                 string
	// By default a limit of 512Mi.
	Resources string
}

func entries(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text != "" {
			kept = append(kept, text)
		}
	}
	return "{" + strings.Join(kept, ", ") + "}"
}

func (w Workload) String() string {
	kind, name := cmp.Or(w.Kind, object.KindDeployment), cmp.Or(w.Name, "web")
	var annotations []string
	for entry := range strings.SplitSeq(w.Declares, "; ") {
		if key, value, found := strings.Cut(entry, "="); found {
			annotations = append(annotations, fmt.Sprintf("%q: %q", object.Prefix+key, value))
		}
	}
	container := entries("name: app", fmt.Sprintf("image: %q", cmp.Or(w.Image, "app:1")), "resources: "+cmp.Or(w.Resources, "{limits: {memory: 512Mi}}"), w.Container)
	pod, labels := "containers: ["+container+"]", "{app: "+name+"}"
	job := "template: {spec: " + entries(pod, "restartPolicy: Never", w.Pod) + "}"
	spec := entries("selector: {matchLabels: "+labels+"}", "template: {metadata: {labels: "+labels+"}, spec: "+entries(pod, w.Pod)+"}", w.Spec)
	switch kind {
	case object.KindPod:
		spec = entries(pod, w.Pod)
	case object.KindJob:
		spec = entries(job, w.Spec)
	case object.KindCronJob:
		spec = entries(`schedule: "*/5 * * * *"`, "jobTemplate: {spec: {"+job+"}}", w.Spec)
	case object.KindScaledJob:
		spec = entries("jobTargetRef: {"+job+"}", "triggers: [{type: cron, metadata: {}}]", w.Spec)
	}
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: %s\nspec: %s\n", object.KindNamed(kind).APIVersion, kind,
		entries("name: "+name, "namespace: "+cmp.Or(w.Namespace, "shop"), "annotations: "+entries(annotations...), w.Meta), spec)
	if w.Status != "" {
		text += "status: {" + w.Status + "}\n"
	}
	return text
}

// Capped is the behavior that scale-up-rate asks for.
const Capped = "behavior: {scaleUp: {policies: [{type: Pods, value: 4, periodSeconds: 60}]}}"

// HPA scales the Deployment of its own name in the namespace shop.
func HPA(name string, least, most int, spec ...string) string {
	return fmt.Sprintf("apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: %s, namespace: shop}\nspec: %s\n", name,
		entries(append(spec, "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "+name+"}", fmt.Sprintf("minReplicas: %d, maxReplicas: %d", least, most))...))
}

// ScaledObject scales the Deployment of its own name in the namespace shop.
func ScaledObject(name string, spec ...string) string {
	return fmt.Sprintf("apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: %s, namespace: shop}\nspec: %s\n", name,
		entries(append(spec, "scaleTargetRef: {name: "+name+"}", "triggers: [{type: cron, metadata: {}}]")...))
}

// Budget is a ConnectionBudget.
func Budget(name string, connections int, spec ...string) string {
	return fmt.Sprintf("apiVersion: headroom.dev/v1alpha1\nkind: ConnectionBudget\nmetadata: {name: %s}\nspec: %s\n", name,
		entries(append(spec, fmt.Sprint("maxConnections: ", connections))...))
}

// Join makes one file of several manifests.
func Join(manifests ...any) string {
	var texts []string
	for _, m := range manifests {
		texts = append(texts, fmt.Sprint(m))
	}
	return strings.Join(texts, "---\n")
}

// Parse reads a file of any kinds.
func Parse(text string) *manifest.File {
	return manifest.Parse("sample.yaml", []byte(text), manifest.Options{Namespace: "shop", KeepText: true, Reads: func(string, string) bool { return true }})
}

// Failer is the part of a test that Objects needs, which a property test has too.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Objects decodes manifests that must be valid.
func Objects(t Failer, manifests ...any) []*object.Object {
	t.Helper()
	file := Parse(Join(manifests...))
	if len(file.Errors)+len(file.Skipped) > 0 {
		t.Fatalf("%v %v in\n%s", file.Errors, file.Skipped, Join(manifests...))
	}
	return manifest.Objects([]*manifest.File{file})
}

// Object decodes one manifest that must be valid.
func Object(t Failer, text any) *object.Object {
	t.Helper()
	return Objects(t, text)[0]
}
