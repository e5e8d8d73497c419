package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	watchtools "k8s.io/client-go/tools/watch"

	"headroom/internal/engine"
	"headroom/internal/object"
)

// PodBook takes each pod as it is listed or changes.
type PodBook interface {
	Put(*corev1.Pod)
	Delete(*corev1.Pod)
}

// Clients is what tells who the clients of a server are.
type Clients struct {
	*Snapshot
	// The CRD of the budgets is installed.
	HasBudgets bool

	pods    typed.PodInterface
	version string
}

// ReadClients lists what claims and peaks follow from, and hands every pod to a book. Of the pods, the snapshot holds
// those that are workloads themselves.
func (c *Client) ReadClients(ctx context.Context, rules *engine.Engine, namespace string, book PodBook) (*Clients, error) {
	read := &Clients{Snapshot: c.scope(ctx, namespace)}
	if len(read.Errors) > 0 {
		return nil, errors.New(read.Errors[0])
	}
	// Pods far outnumber the rest, and the API server writes them several times faster as protobuf.
	config := rest.CopyConfig(c.config)
	config.ContentType = runtime.ContentTypeProtobuf
	core, err := typed.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	var bare []*object.Object
	var lists sync.WaitGroup
	read.pods = core.Pods(read.Namespace)
	lists.Go(func() { bare, err = read.listPods(ctx, book) })
	c.readKinds(ctx, rules, kindsWhere(func(kind *object.Kind) bool {
		return (kind.Is(object.Summed) || kind.Is(object.Informs)) && kind.Name != object.KindPod && kind.Name != object.KindRevision
	}), read.Snapshot)
	read.HasBudgets, _ = c.serves(ctx, budgetKind) // listing the budgets has met any failure too
	if lists.Wait(); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	read.Objects = append(read.Objects, bare...)
	return read, nil
}

func (c *Clients) listPods(ctx context.Context, book PodBook) (bare []*object.Object, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, pageTimeout)
		defer cancel()
		page, err := c.pods.List(ctx, options)
		if err == nil {
			c.version = page.ResourceVersion
		}
		return page, err
	})
	pages.PageBufferSize = 1
	err = pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		pod := item.(*corev1.Pod)
		if book.Put(pod); metav1.GetControllerOfNoCopy(pod) != nil {
			return nil
		}
		pod.ManagedFields = nil
		raw, err := json.Marshal(pod)
		// A pod that cannot be decoded still holds its connections, and claims none.
		if o, unread := decode(object.KindNamed(object.KindPod), raw); unread == nil {
			bare = append(bare, o)
		}
		return err
	})
	return bare, err
}

// Follow keeps a book current from where the listing ended, until the context ends.
func (c *Clients) Follow(ctx context.Context, book PodBook) error {
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, c.version, &cache.ListWatch{WatchFuncWithContext: c.pods.Watch})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		switch pod, isPod := event.Object.(*corev1.Pod); {
		case event.Type == watch.Error && ctx.Err() == nil:
			return fmt.Errorf("watching pods: %w", apierrors.FromObject(event.Object))
		case event.Type == watch.Deleted && isPod:
			book.Delete(pod)
		case isPod:
			book.Put(pod)
		}
	}
	return nil
}
