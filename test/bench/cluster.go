package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"headroom/test/rig"
)

const (
	bigBudget = `{"apiVersion":"headroom.dev/v1alpha1","kind":"ConnectionBudget","metadata":{"name":"orders-db"},"spec":{"maxConnections":1000000}}`
	claim     = `"headroom.dev/connections":"orders-db=2",`
)

func claiming(t template) string {
	return strings.ReplaceAll(string(t.text), `"annotations":{"headroom.dev/`, `"annotations":{`+claim+`"headroom.dev/`)
}

// fullCluster measures reviews, start-up and `check --cluster` with more and more claims on one budget.
func (b bench) fullCluster() (err error) {
	cluster, err := rig.StartCluster(nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	c, err := b.certificate()
	if err != nil {
		return err
	}
	// The webhook is called directly, so its hooks are removed, and filling the cluster does not go through it.
	if err := cluster.Install(rig.FreeAddress()); err != nil {
		return err
	}
	if _, err := cluster.Kubectl("", "delete", "mutatingwebhookconfiguration,validatingwebhookconfiguration", "headroom"); err != nil {
		return err
	}
	if _, err := cluster.Kubectl(bigBudget+`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`, "create", "-f", "-"); err != nil {
		return err
	}
	heading("Claiming workloads", "Start to ready", "Dry-run review, CPU", "Against empty", "Reserving review, CPU", "Reserving review, p50", "Peak memory", "`check --cluster`")
	var empty time.Duration
	stored := 0
	for _, size := range []int{0, 1000, 10_000} {
		if err := fill(cluster, stored, size); err != nil {
			return err
		}
		if stored = size; err == nil {
			err = b.measureCluster(cluster, c, size, &empty)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fill(cluster *rig.Cluster, from, to int) error {
	s := shape{containers: 1, envVars: 12, violating: 1 << 30}
	objects := s.template(claiming(s.template(s.deployment("1.4.2", limitMark))))
	var creators errgroup.Group
	creators.SetLimit(connections)
	for n := from; n < to; n++ {
		creators.Go(func() error {
			text, _ := objects.fill(90_000_001 + n)
			_, err := create(cluster, "shop", "", string(text), true)
			return err
		})
	}
	err := creators.Wait()
	time.Sleep(2 * time.Second) // for the API server to finish collecting garbage
	return err
}

func (b bench) measureCluster(cluster *rig.Cluster, c certificate, size int, empty *time.Duration) error {
	started := time.Now()
	w, err := cluster.StartWebhook(b.binary, rig.FreeAddress(), "--cert-dir", c.folder)
	if err != nil {
		return err
	}
	defer w.Kill()
	ready, s := time.Since(started), coreShapes[0]
	if demand, err := w.Metric(`headroom_budget_demand{budget="orders-db"}`); err != nil || int(demand) != size*8 {
		return errors.Join(fmt.Errorf("the demand of %d workloads is %v", size, demand), err)
	}
	dry := hook(w, c, "/validate")
	if err := compare(s.template(strings.Replace(claiming(s.review()), `"dryRun":false`, `"dryRun":true`, 1)), dry); err != nil {
		return err
	}
	if size == 0 {
		*empty = median(dry.cpu)
	}
	cpu, latency, err := reserve(cluster, hook(w, c, "/validate"))
	if err != nil {
		return err
	}
	audit, err := measure(command{args: []string{b.binary, "check", "--cluster", "--kubeconfig", cluster.Kubeconfig, "--format", "json"}, shows: `"objects"`})
	row(size, ready, median(dry.cpu), ratio(median(dry.cpu), *empty), cpu, latency, peakMemory(w.Cmd.Process.Pid), audit.wall)
	return err
}

// reserve sends real creates one by one. None is ever stored, so the reservations are cleared after each.
func reserve(cluster *rig.Cluster, t *target) (cpu, latency time.Duration, err error) {
	const count = 200
	s := shape{containers: 1, envVars: 12, violating: 1 << 30}
	reviews, pid := s.template(claiming(s.review())), t.process.Cmd.Process.Pid
	var latencies []time.Duration
	before := cpuTime(pid)
	for n := range count {
		took, err := t.send(reviews.fill(n + 1))
		if err == nil {
			_, err = cluster.Call(http.MethodPatch, "/apis/headroom.dev/v1alpha1/connectionbudgets/orders-db/status", `{"status":{"reservations":null}}`)
		}
		if err != nil {
			return 0, 0, err
		}
		latencies = append(latencies, took)
	}
	return (cpuTime(pid) - before) / count, median(latencies), nil
}
