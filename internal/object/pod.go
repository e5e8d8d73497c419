package object

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The roles of a container.
const (
	RoleMain    = "main"
	RoleSidecar = "sidecar" // an init container that runs for the pod's life
	RoleInit    = "init"
)

const defaultGraceSeconds = 30

// injectedImage marks a placeholder, which Istio replaces with a container of its own making.
const injectedImage = "auto"

// Pod is a pod template, or a bare Pod.
type Pod struct {
	Field         string // the path of its spec
	Labels        Labels
	Containers    []Container // the main ones first
	Memory, CPU   Resource    // at pod level
	Volumes       []Volume
	RestartPolicy string
	GraceSeconds  int64
	NodeSelector  map[string]string
	NodeAffinity  *corev1.NodeAffinity
	Tolerations   []corev1.Toleration // kept for a DaemonSet only

	memo         *Memo
	containersAt span
}

// Container is one container of a pod.
type Container struct {
	Name, Image string
	Role        string
	Field       string
	Memory, CPU Resource
	Sizing      *Sizing  // nil if the annotations say nothing of it
	Process     *Process // nil in a lean copy
}

type containerWire struct {
	Name          string        `json:"name"`
	Image         string        `json:"image"`
	RestartPolicy string        `json:"restartPolicy"`
	Resources     resourcesWire `json:"resources"`
	Process
}

type podSpecWire struct {
	Containers     containersWire      `json:"containers"`
	InitContainers containersWire      `json:"initContainers"`
	Resources      resourcesWire       `json:"resources"`
	RestartPolicy  string              `json:"restartPolicy"`
	GraceSeconds   *int64              `json:"terminationGracePeriodSeconds"`
	Volumes        []Volume            `json:"volumes"`
	NodeSelector   map[string]string   `json:"nodeSelector"`
	Tolerations    []corev1.Toleration `json:"tolerations"`
	Affinity       struct {
		NodeAffinity *corev1.NodeAffinity `json:"nodeAffinity"`
	} `json:"affinity"`
}

type templateWire struct {
	Metadata labelledWire `json:"metadata"`
	Spec     podSpecWire  `json:"spec"`
}

func (w *podSpecWire) shape(field string, labels map[string]string) *Pod {
	pod := &Pod{
		Field: field, Labels: LabelsOf(labels), memo: new(Memo), containersAt: w.Containers.at, RestartPolicy: w.RestartPolicy, GraceSeconds: defaultGraceSeconds,
		Volumes: w.Volumes, NodeSelector: w.NodeSelector, NodeAffinity: w.Affinity.NodeAffinity,
		Containers: make([]Container, 0, len(w.Containers.list)+len(w.InitContainers.list)),
	}
	if w.GraceSeconds != nil {
		pod.GraceSeconds = *w.GraceSeconds
	}
	pod.Memory, pod.CPU = w.Resources.shape()
	for i := range w.Containers.list {
		pod.Containers = append(pod.Containers, w.Containers.list[i].shape(RoleMain, field+".containers["+strconv.Itoa(i)+"]"))
	}
	for i := range w.InitContainers.list {
		role := RoleInit
		if w.InitContainers.list[i].RestartPolicy == "Always" {
			role = RoleSidecar
		}
		pod.Containers = append(pod.Containers, w.InitContainers.list[i].shape(role, field+".initContainers["+strconv.Itoa(i)+"]"))
	}
	pod.defaultRequest(&pod.Memory, MemoryOf)
	pod.defaultRequest(&pod.CPU, CPUOf)
	return pod
}

func (w *containerWire) shape(role, field string) Container {
	c := Container{Name: w.Name, Image: w.Image, Role: role, Field: field, Process: &w.Process}
	c.Memory, c.CPU = w.Resources.shape()
	return c
}

// defaultRequest gives a pod-level limit its request: the containers' total if they state any, else the limit.
func (p *Pod) defaultRequest(level *Resource, of func(*Container) Resource) {
	if level.Limit == nil || level.Request != nil {
		return
	}
	level.Request = level.Limit
	if total := p.sum(func(c *Container) *Quantity { return of(c).Reserved() }); total > 0 {
		level.Request = &Quantity{Text: strconv.FormatInt(total, 10), Value: total}
	}
}

// MemoryOf selects a container's memory.
func MemoryOf(c *Container) Resource { return c.Memory }

// CPUOf selects a container's CPU.
func CPUOf(c *Container) Resource { return c.CPU }

// sum totals an amount as the scheduler does: all that runs together, or an init container's peak if that is more.
func (p *Pod) sum(amount func(*Container) *Quantity) int64 {
	const ceiling = 1 << 61
	var main, sidecars, starting int64
	for i := range p.Containers {
		switch value := min(amount(&p.Containers[i]).Amount(), ceiling); p.Containers[i].Role {
		case RoleMain:
			main = min(main+value, ceiling)
		case RoleSidecar:
			sidecars = min(sidecars+value, ceiling)
		default:
			starting = max(starting, sidecars+value)
		}
	}
	return max(main+sidecars, starting)
}

// Totals is what one pod asks for in all.
type Totals struct {
	// Bytes.
	MemoryRequest int64 `json:"memory_request"`
	// Bytes; containers with no limit add nothing.
	MemoryLimit int64 `json:"memory_limit"`
	// Millicores.
	CPURequest int64 `json:"cpu_request"`
}

// Totals returns what one pod asks for in all.
func (p *Pod) Totals() Totals {
	return Totals{
		MemoryRequest: cmp.Or(p.Memory.Request.Amount(), p.sum(func(c *Container) *Quantity { return c.Memory.Reserved() })),
		MemoryLimit:   cmp.Or(p.Memory.Limit.Amount(), p.sum(func(c *Container) *Quantity { return c.Memory.Limit })),
		CPURequest:    cmp.Or(p.CPU.Request.Amount(), p.sum(func(c *Container) *Quantity { return c.CPU.Reserved() })),
	}
}

// Container returns the container of that name, or nil.
func (p *Pod) Container(name string) *Container {
	for i := range p.Containers {
		if p.Containers[i].Name == name {
			return &p.Containers[i]
		}
	}
	return nil
}

type podWire struct {
	headerWire
	Spec struct {
		podSpecWire
		HostNetwork bool `json:"hostNetwork"`
	} `json:"spec"`
	Status podStatusWire `json:"status"`
}

func (w *podWire) shape(o *Object) error {
	o.Workload = &Workload{Pod: w.Spec.shape("spec", w.Metadata.Labels), Replicas: 1, Finished: w.Status.ended()}
	o.Instance = w.Status.instance(o, w.Spec.HostNetwork)
	o.ChartTest = slices.ContainsFunc(splitList(w.Metadata.Annotations.get(helmHookKey)), func(hook string) bool { return strings.HasPrefix(hook, "test") })
	o.declare(layer{"metadata", w.Metadata.Annotations})
	return nil
}
