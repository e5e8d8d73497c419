package object

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Process is what a container runs. It may hold credentials.
type Process struct {
	Command   []string  `json:"command"`
	Args      []string  `json:"args"`
	Env       Variables `json:"env"`
	EnvFrom   []EnvFrom `json:"envFrom"`
	Mounts    []Mount   `json:"volumeMounts"`
	Ports     []Port    `json:"ports"`
	Readiness *Handler  `json:"readinessProbe"`
	Liveness  *Handler  `json:"livenessProbe"`
	Lifecycle struct {
		PreStop *Handler `json:"preStop"`
	} `json:"lifecycle"`
	// In a reduced copy: variables were left out that a ConfigMap could refer to.
	Partial bool `json:"-"`
}

// EnvVar is one variable of a container.
type EnvVar struct {
	Name      string     `json:"name"`
	Value     string     `json:"value"`
	ValueFrom *ValueFrom `json:"valueFrom"`
	// In a reduced copy: how many variables before this one were left out.
	Skipped int32 `json:"-"`
}

// ValueFrom is where a variable's value comes from.
type ValueFrom struct {
	FieldRef         *corev1.ObjectFieldSelector `json:"fieldRef"`
	ResourceFieldRef *ResourceRef                `json:"resourceFieldRef"`
	ConfigMap        *Reference                  `json:"configMapKeyRef"`
	Secret           *Reference                  `json:"secretKeyRef"`
}

// Reference names a ConfigMap or Secret of the same namespace, or one key of it.
type Reference struct {
	Name     string `json:"name"`
	Key      string `json:"key"`
	Optional bool   `json:"optional"`
}

// EnvFrom makes a variable of every key of a ConfigMap or Secret.
type EnvFrom struct {
	Prefix    string     `json:"prefix"`
	ConfigMap *Reference `json:"configMapRef"`
	Secret    *Reference `json:"secretRef"`
}

// ResourceRef takes a variable from a container's resources.
type ResourceRef struct {
	ContainerName string       `json:"containerName"`
	Resource      string       `json:"resource"`
	Divisor       quantityWire `json:"divisor"`
}

// In returns the value that the kubelet would give the variable, if the container states that resource.
func (r *ResourceRef) In(c *Container) (int64, bool) {
	amount, divisor := c.Memory.Limit, cmp.Or(r.Divisor.whole().Amount(), 1)
	switch r.Resource {
	case "requests.memory":
		amount = c.Memory.Reserved()
	case "limits.cpu":
		amount, divisor = c.CPU.Limit, cmp.Or(r.Divisor.milli().Amount(), 1000)
	case "requests.cpu":
		amount, divisor = c.CPU.Reserved(), cmp.Or(r.Divisor.milli().Amount(), 1000)
	case "limits.memory":
	default:
		return 0, false
	}
	if amount == nil || r.ContainerName != "" && r.ContainerName != c.Name {
		return 0, false
	}
	return (amount.Value + divisor - 1) / divisor, true
}

// Port is a port that a container listens on.
type Port struct {
	Name   string `json:"name"`
	Number int32  `json:"containerPort"`
}

// Handler is the action of a probe or a lifecycle hook.
type Handler struct {
	Exec      *corev1.ExecAction  `json:"exec"`
	HTTPGet   *Endpoint           `json:"httpGet"`
	TCPSocket *Endpoint           `json:"tcpSocket"`
	Sleep     *corev1.SleepAction `json:"sleep"`
}

// Endpoint is where a handler connects to. An empty host is the pod.
type Endpoint struct {
	Host string             `json:"host"`
	Port intstr.IntOrString `json:"port"`
	Path string             `json:"path"`
}
