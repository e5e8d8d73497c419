package observe

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/internal/object"
)

// Pods knows which pod has which address. A watch may change it while it is read.
type Pods struct {
	mu sync.Mutex
	// By each address and name. An entry stays when its last pod has gone.
	at    map[string][]*pod
	byKey map[object.Key]*pod
	// The nodes' names by their addresses, as far as pods tell them.
	nodes map[string]string
}

// pod is a pod that has not ended, and has a network of its own.
type pod struct {
	object.Key
	controller *object.Owner
	gateway    bool
	addresses  []string
}

// NewPods returns one that knows no pod.
func NewPods() *Pods {
	return &Pods{at: map[string][]*pod{}, byKey: map[object.Key]*pod{}, nodes: map[string]string{}}
}

func keyOf(p *corev1.Pod) object.Key {
	return object.Key{Kind: object.KindPod, Namespace: p.Namespace, Name: p.Name}
}

// Put adds or replaces a pod.
func (all *Pods) Put(p *corev1.Pod) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.remove(keyOf(p))
	// One that has ended keeps its address in its status, while another pod may have it now.
	if p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed {
		return
	}
	for _, host := range append(p.Status.HostIPs, corev1.HostIP{IP: p.Status.HostIP}) {
		all.nodes[canonical(host.IP)] = p.Spec.NodeName
	}
	kept := &pod{Key: keyOf(p), gateway: isGateway(p.Labels)}
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil && owner.Kind != object.KindNode {
		kept.controller = &object.Owner{Kind: object.QualifiedKind(owner.APIVersion, owner.Kind), Name: owner.Name, UID: string(owner.UID)}
	}
	for _, own := range p.Status.PodIPs {
		if p.Spec.HostNetwork {
			all.nodes[canonical(own.IP)] = p.Spec.NodeName
		} else {
			kept.addresses = append(kept.addresses, canonical(own.IP))
		}
	}
	if len(kept.addresses) > 0 && p.Spec.Hostname != "" && p.Spec.Subdomain != "" {
		kept.addresses = append(kept.addresses, p.Spec.Hostname+"."+p.Spec.Subdomain+"."+p.Namespace+".svc")
	}
	all.byKey[kept.Key] = kept
	for _, address := range kept.addresses {
		all.at[address] = append(slices.Clip(all.at[address]), kept)
	}
}

// isGateway reports a pod through which a mesh passes the traffic of others.
func isGateway(labels map[string]string) bool {
	return strings.HasSuffix(labels["istio"], "gateway") || labels["gateway.networking.k8s.io/gateway-name"] != ""
}

// Delete removes a pod.
func (all *Pods) Delete(p *corev1.Pod) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.remove(keyOf(p))
}

func (all *Pods) remove(key object.Key) {
	if was := all.byKey[key]; was != nil {
		for _, address := range was.addresses {
			all.at[address] = slices.DeleteFunc(slices.Clone(all.at[address]), func(p *pod) bool { return p == was })
		}
		delete(all.byKey, key)
	}
}

// having returns the pods with an address, and whether any has had it.
func (all *Pods) having(address string) (pods []*pod, ever bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	pods, ever = all.at[address]
	return pods, ever
}

func (all *Pods) node(address string) (name string, known bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	name, known = all.nodes[address]
	return name, known
}

// The names that the DNS of a cluster, and that of EC2, make from an address.
var nameOfAddress = sync.OnceValue(func() *regexp.Regexp {
	const ipv4, ipv6, inCluster = `(\d+(?:-\d+){3})`, `([0-9a-f]*(?:-[0-9a-f]*){2,7})`, `\.(?:[^.]+\.[^.]+\.svc|[^.]+\.pod)\.`
	return regexp.MustCompile(`^(?:` + ipv4 + inCluster + `|ip-` + ipv4 + `\.(?:ec2|[^.]+\.compute)\.internal$|` + ipv6 + inCluster + `)`)
})

// canonical returns the one way to write an address. MySQL gives the name that it looked up instead, by default.
func canonical(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().String()
	}
	text = strings.ToLower(text)
	if parts := nameOfAddress().FindStringSubmatch(text); parts != nil {
		if address, err := netip.ParseAddr(strings.ReplaceAll(parts[1]+parts[2], "-", ".") + strings.ReplaceAll(parts[3], "-", ":")); err == nil {
			return address.String()
		}
	}
	if name, _, inCluster := strings.Cut(text, ".svc."); inCluster {
		return name + ".svc"
	}
	return text
}
