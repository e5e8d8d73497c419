package cluster

import (
	"context"
	"crypto/rand"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const leaseName = "headroom"

// Lead runs work whenever this replica holds the lease, until the context ends. Losing the lease only stops the
// work: controller-runtime's manager would end the process, and with it admission, whenever the API server is away.
func (c *Client) Lead(ctx context.Context, namespace string, work func(context.Context)) error {
	leases, err := coordination.NewForConfig(c.config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	var term sync.Mutex // the elector does not wait for one term's work before it starts the next
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: leaseName}, Client: leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { term.Lock(); defer term.Unlock(); work(ctx) },
			OnStoppedLeading: func() {},
		},
	})
	for err == nil && ctx.Err() == nil {
		elector.Run(ctx)
	}
	return err
}
