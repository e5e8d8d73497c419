package cluster

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"headroom/internal/admission"
	"headroom/internal/object"
)

const (
	// How long the API server's word on an address is remembered. The watch of pods takes over long before.
	callerMemory = time.Minute
	mostCallers  = 1024
	callerLookup = 500 * time.Millisecond
)

// Callers tells an ordinary pod from an API server by its address. A managed cluster's API server has no client
// certificate, and calls from outside the pod network, from a node, or through a tunnel's pod in kube-system.
type Callers struct {
	Client *Client
	Cache  *admission.Cache
	// The namespaces whose pods may call.
	Trusted []string

	lookups singleflight.Group
	mu      sync.Mutex
	asked   map[netip.Addr]caller
}

type caller struct {
	pods []*object.Instance
	at   time.Time
}

// OrdinaryPod returns the pod that has an address, unless there is none or it is trusted.
func (c *Callers) OrdinaryPod(ctx context.Context, address netip.Addr) *object.Instance {
	pods := c.Cache.Snapshot().At(address)
	if len(pods) == 0 {
		pods = c.lookUp(ctx, address)
	}
	if len(pods) == 0 || slices.ContainsFunc(pods, func(pod *object.Instance) bool { return slices.Contains(c.Trusted, pod.Key.Namespace) }) {
		return nil
	}
	return pods[0]
}

// lookUp asks the API server about an address that is new, since the watch may not have shown its pod yet.
func (c *Callers) lookUp(ctx context.Context, address netip.Addr) []*object.Instance {
	c.mu.Lock()
	known, found := c.asked[address]
	c.mu.Unlock()
	if found && time.Since(known.at) < callerMemory && (len(known.pods) == 0 || time.Since(known.at) < callerLookup) {
		return known.pods
	}
	answer, _, _ := c.lookups.Do(address.String(), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callerLookup)
		defer cancel()
		kind, fresh := object.KindNamed(object.KindPod), caller{at: time.Now()}
		// With no answer the caller is let in: an API server that is slow must still get its reviews.
		_, _ = c.Client.listRaw(ctx, listing{kind: kind, fields: "spec.hostNetwork=false,status.podIP=" + address.String()}, func(raw []byte) {
			if pod, _ := decode(kind, raw); pod.Instance != nil && slices.Contains(pod.Instance.Addresses, address) {
				fresh.pods = append(fresh.pods, pod.Instance)
			}
		})
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.asked == nil || len(c.asked) == mostCallers {
			c.asked = map[netip.Addr]caller{}
		}
		c.asked[address] = fresh
		return fresh.pods, nil
	})
	return answer.([]*object.Instance)
}
