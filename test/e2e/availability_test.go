package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"headroom/test/rig"
	"headroom/test/sample"
)

const senders = 4

// traffic is steady dry-run creates, of which every other one must be denied.
type traffic struct {
	sent, wrong, failed atomic.Int64
	lastFault           atomic.Value
	stop                func()
}

func (s stage) startTraffic(good, bad any) *traffic {
	load, stopped := &traffic{}, make(chan struct{})
	var running sync.WaitGroup
	load.stop = sync.OnceFunc(func() { close(stopped); running.Wait() })
	s.t.Cleanup(load.stop)
	objects := sample.Objects(s.t, good, bad)
	for range senders {
		running.Go(func() {
			for n := 0; ; n++ {
				select {
				case <-stopped:
					return
				case <-time.After(15 * time.Millisecond):
				}
				switch answer := s.create(objects[n%2], "?dryRun=All"); answer.Code {
				case []int{http.StatusCreated, http.StatusForbidden}[n%2]:
				case http.StatusCreated, http.StatusForbidden:
					load.wrong.Add(1)
					load.lastFault.Store(answer.Body)
				default:
					load.failed.Add(1)
					load.lastFault.Store(answer.Body)
				}
				load.sent.Add(1)
			}
		})
	}
	return load
}

// settle waits for a run of answers with no failure, and checks the faults since it was last called.
func (s stage) settle(load *traffic, phase string, mostFailed int64) {
	s.t.Helper()
	s.eventually(func() error {
		failed := load.failed.Load()
		for from := load.sent.Load(); load.sent.Load() < from+50; {
			time.Sleep(10 * time.Millisecond)
		}
		if load.failed.Load() > failed {
			return fmt.Errorf("%s: requests still fail: %v", phase, load.lastFault.Load())
		}
		return nil
	})
	if wrong, failed := load.wrong.Swap(0), load.failed.Swap(0); wrong > 0 || failed > mostFailed {
		s.t.Errorf("%s: %d wrong verdicts and %d failures; the last: %v", phase, wrong, failed, load.lastFault.Load())
	}
}

func (s stage) secret(key string) string {
	text, err := base64.StdEncoding.DecodeString(s.kubectl("", "get", "--namespace", rig.Namespace, "secret/headroom-tls", "-o", "jsonpath={.data."+strings.ReplaceAll(key, ".", `\.`)+"}"))
	s.must(err)
	return string(text)
}

// handshake connects to a replica as a client that trusts one bundle.
func handshake(address, bundle string) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(bundle))
	connection, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots})
	if err != nil {
		return err
	}
	return connection.Close()
}

func TestThreeReplicasUnderLoad(t *testing.T) {
	s := newStage(t, nil)
	// The CA then lives for 48 s, and is renewed after 36.
	f := s.serveFleet(3, "--cert-lifetime=12s")
	firstCA := s.secret("ca.crt")
	load := s.startTraffic(workload{}, workload{Resources: "{}"})

	// Restarts go on until the old CA has gone, so that new connections are made in every phase of its renewal.
	for restarts := 0; restarts < 3 || strings.Contains(s.secret("ca.crt"), firstCA); restarts++ {
		f.grow()
		if code := f.takeOldest().Signal(syscall.SIGTERM); code != 0 || restarts > 60 {
			t.Fatalf("restart %d ended with exit code %d", restarts, code)
		}
	}
	s.settle(load, "rolling restarts and a CA renewal", 0)
	for _, replica := range f.replicas {
		if s.must(handshake(replica.Address, s.secret("ca.crt"))); handshake(replica.Address, firstCA) == nil {
			t.Error("a replica still serves from the first CA")
		}
	}

	f.takeOldest().Kill()
	s.settle(load, "a replica killed", senders)

	install, err := os.ReadFile(rig.Path("deploy", "install.yaml"))
	s.must(err)
	started := time.Now()
	// Replacing, unlike applying, empties the Secret and every caBundle.
	for document := range strings.SplitSeq(rig.Pointed(string(install), f.Addr().String()), "\n---\n") {
		if strings.Contains(document, "\nkind: Secret") || strings.Contains(document, "WebhookConfiguration\n") {
			_, err = s.Kubectl(document, "replace", "-f", "-")
			s.must(err)
		}
	}
	s.settle(load, "the install applied again", 1000)
	t.Logf("steady again %s after the install was applied", time.Since(started))
	f.grow()
	s.must(handshake(f.replicas[2].Address, s.secret("ca.crt")))
	s.must(handshake(f.replicas[0].Address, s.secret("ca.crt")))
}

func TestWithEveryReplicaDown(t *testing.T) {
	rig.Need(t, "kube-controller-manager")
	s := newStage(t, nil)
	s.must(s.StartControllers("deployment,replicaset,namespace"))
	w := s.serve()
	s.apply(workload{})
	s.await("pods", "{.items[*].metadata.labels.app}", "web")
	w.Kill()

	s.refusesApply("failed calling webhook", workload{Name: "new"})
	s.apply(workload{Namespace: "kube-system", Resources: "{}"}, workload{Kind: "Pod", Name: "debug"})
	s.kubectl("", "delete", "pods", "--all")
	s.kubectl("", "scale", "deployment/web", "--replicas=2")
	s.await("pods", "{.items[*].metadata.labels.app}", "web web")

	// The namespace enforces the restricted profile, so these pods exist only if they meet it.
	s.kubectl("", "--namespace", rig.Namespace, "rollout", "restart", "deployment/headroom")
	s.eventually(func() error {
		if pods := s.kubectl("", "--namespace", rig.Namespace, "get", "pods", "-o", "name"); strings.Count(pods, "\n") != 3 {
			return fmt.Errorf("headroom's own pods are %q", pods)
		}
		return nil
	})

	_, err := s.Kubectl("", "delete", "--wait=false", "-f", rig.Path("deploy", "install.yaml"))
	s.must(err)
	s.eventually(func() error {
		_, err := s.Kubectl(workload{Name: "new", Resources: "{}"}.String(), "apply", "-f", "-")
		return err
	})
	s.await("validatingwebhookconfigurations,mutatingwebhookconfigurations", "{.items}", "[]")
}

func TestTheAPIServerGoesAway(t *testing.T) {
	s := newStage(t, nil)
	w := s.serve()
	s.apply(sample.Budget("db", 100), claimant("stays", 30), claimant("goes", 50))
	s.await("connectionbudget/db", "{.status.demand}", "80")

	server := s.Env.ControlPlane.APIServer
	s.must(server.Stop())
	time.Sleep(30 * time.Second)
	// The webhook is held still for a moment, so that it misses a delete.
	s.must(w.Cmd.Process.Signal(syscall.SIGSTOP))
	s.must(server.Start())
	s.kubectl("", "delete", "statefulset/goes")
	s.must(w.Cmd.Process.Signal(syscall.SIGCONT))

	s.awaitMetric(w, `headroom_budget_demand{budget="db"}`, 30)
	s.apply(claimant("fits", 70))
	s.refusesApply("demand 101", claimant("over", 1))
	s.await("connectionbudget/db", "{.status.demand}", "100")
}
