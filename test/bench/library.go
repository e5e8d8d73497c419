package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"runtime"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"headroom/test/rig"
)

// library measures the parts of controller-runtime that headroom has its own of.
func (b bench) library() (err error) {
	cluster, err := rig.StartCluster(nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := installUnhooked(cluster); err != nil {
		return err
	}
	klog.SetLogger(logr.Discard()) // the outage below makes client-go complain
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	heading("controller-runtime's", "What is measured", "Result")
	return errors.Join(libraryHandler(), b.libraryServer(ctx), libraryCache(ctx, cluster), libraryElection(ctx, cluster))
}

// decodingHook only decodes a Deployment, and allows it.
func decodingHook() http.Handler {
	decoder := admission.NewDecoder(scheme.Scheme)
	return &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, review admission.Request) admission.Response {
		return admission.ValidationResponse(decoder.Decode(review, &appsv1.Deployment{}) == nil, "")
	})}
}

func libraryHandler() error {
	hook := decodingHook()
	for _, s := range coreShapes {
		text, _ := s.review().fill(1)
		took := make([]time.Duration, 1000)
		for i := range took {
			call, answer := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/", bytes.NewReader(text)), httptest.NewRecorder()
			call.Header.Set("Content-Type", "application/json")
			started := time.Now()
			hook.ServeHTTP(answer, call)
			if took[i] = time.Since(started); !bytes.Contains(answer.Body.Bytes(), []byte(`"allowed":true`)) {
				return fmt.Errorf("the library's handler answered %s", answer.Body)
			}
		}
		row("Admission handler", fmt.Sprintf("Decoding the %.0f KB %s, with no HTTP and no rule", float64(len(text))/1000, s.name), median(took))
	}
	return nil
}

func (b bench) libraryServer(ctx context.Context) error {
	c, err := b.certificate()
	if err != nil {
		return err
	}
	address := netip.MustParseAddrPort(rig.FreeAddress())
	server := webhook.NewServer(webhook.Options{Host: address.Addr().String(), Port: int(address.Port()), CertDir: c.folder})
	server.Register("/validate", decodingHook())
	go func() { _ = server.Start(ctx) }() // if it fails, so do the connections below
	own, err := b.standalone(c)
	if err != nil {
		return err
	}
	defer own.Kill()
	const stalls, wait = 200, 40 * time.Second
	var open [2]int
	var stalled [2][]net.Conn
	dialer := tls.Dialer{Config: c.client().Transport.(*http.Transport).TLSClientConfig}
	for i, to := range []string{address.String(), own.Address} {
		for range stalls {
			conn, err := dialer.DialContext(ctx, "tcp", to)
			if err != nil {
				return err
			}
			defer conn.Close()
			fmt.Fprint(conn, "POST /validate HTTP/1.1\r\nHost: headroom\r\nContent-Type: application/json\r\nContent-Length: 1000\r\n\r\n{")
			stalled[i] = append(stalled[i], conn)
		}
	}
	time.Sleep(wait)
	for i := range stalled {
		for _, conn := range stalled[i] {
			_ = conn.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
			if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
				open[i]++
			}
		}
	}
	row("Webhook server", fmt.Sprintf("Of %d clients that stall in mid-review, those still held after %s", stalls, wait), fmt.Sprintf("%d (headroom: %d)", open[0], open[1]))
	return nil
}

func liveHeap() mebibytes {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return mebibytes(stats.HeapAlloc >> 20)
}

func libraryCache(ctx context.Context, cluster *rig.Cluster) error {
	const size = 1000
	if err := fill(cluster, 0, size); err != nil {
		return err
	}
	before := liveHeap()
	informers, err := cache.New(cluster.Env.Config, cache.Options{DefaultTransform: cache.TransformStripManagedFields()})
	for _, kind := range []client.Object{&appsv1.Deployment{}, &appsv1.ReplicaSet{}, &corev1.Pod{}} {
		if err == nil {
			_, err = informers.GetInformer(ctx, kind)
		}
	}
	if err != nil {
		return err
	}
	go func() { _ = informers.Start(ctx) }() // it fails only if it is started twice
	if !informers.WaitForCacheSync(ctx) {
		return errors.New("the library's cache did not fill")
	}
	row("Cache and client", fmt.Sprintf("The live heap for %d workloads and %d pods, without managed fields", size, size*podsEach), liveHeap()-before)
	return nil
}

func libraryElection(ctx context.Context, cluster *rig.Cluster) error {
	link, err := cluster.StartLink()
	if err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", cluster.WebhookKubeconfig)
	if err != nil {
		return err
	}
	m, err := manager.New(config, manager.Options{
		LeaderElection: true, LeaderElectionID: "headroom", LeaderElectionNamespace: rig.Namespace, Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- m.Start(ctx) }()
	select {
	case <-m.Elected():
	case err := <-ended:
		return errors.Join(errors.New("the library's manager was not elected"), err)
	}
	link.Delay(15 * time.Second)
	started := time.Now()
	if <-ended == nil {
		return errors.New("the library's manager outlived the outage")
	}
	row("Election", "The time from an outage of the API server until the manager ends", time.Since(started))
	return nil
}
