package rig

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Webhook is a running `headroom serve`.
type Webhook struct {
	*Process
	Address, OpsAddress string
}

// StartWebhook starts a replica on an address, and waits until it is ready.
func StartWebhook(binary, address string, flags ...string) (*Webhook, error) {
	w := &Webhook{Address: address, OpsAddress: FreeAddress()}
	var err error
	w.Process, err = Start(exec.Command(binary, append([]string{"serve", "--listen", w.Address, "--ops-listen", w.OpsAddress}, flags...)...))
	if err != nil {
		return nil, err
	}
	return w, w.Await(func() error { _, err := Get("http://" + w.OpsAddress + "/readyz"); return err })
}

// StartWebhook starts a replica under the shipped RBAC. It is killed when the cluster stops.
func (c *Cluster) StartWebhook(binary, address string, flags ...string) (*Webhook, error) {
	w, err := StartWebhook(binary, address, append([]string{"--kubeconfig", c.WebhookKubeconfig, "--namespace", Namespace}, flags...)...)
	if err == nil {
		c.processes = append(c.processes, w.Process)
	}
	return w, err
}

var plainClient = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{}}

// Get returns the body of a page, which must answer 200.
func Get(url string) (string, error) {
	response, err := plainClient.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// Metric returns the value of one series, written as in the metrics page, or 0 if there is none.
func (w *Webhook) Metric(series string) (float64, error) {
	page, err := Get("http://" + w.OpsAddress + "/metrics")
	for line := range strings.Lines(page) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, err
}

// InstallAndServe installs headroom with one replica, and waits until the API server calls it.
func (c *Cluster) InstallAndServe(binary string, flags ...string) (*Webhook, error) {
	address := FreeAddress()
	if err := c.Install(address); err != nil {
		return nil, err
	}
	w, err := c.StartWebhook(binary, address, flags...)
	if err != nil {
		return nil, err
	}
	return w, c.AwaitHooks()
}
