package size

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// Week is how much data a size should rest on: load has a weekly rhythm.
const Week = 7 * 24 * time.Hour

// Kubernetes makes its hashes without vowels, which keeps worker from matching the pods of a Job named worker-migrate.
const hash, suffix = "-[0-9bcdfghjklmnpqrstvwxz]{1,10}", "-[a-z0-9]{5}"

// What each kind adds to its name to name a pod.
var podSuffixes = map[string]string{
	"deployment": hash + suffix, "rollout": hash + suffix, "statefulset": "-[0-9]+", "daemonset": suffix, "replicaset": suffix,
	"job": "(-[0-9]+)?" + suffix, "cronjob": "-[0-9]+(-[0-9]+)?" + suffix, "scaledjob": suffix + suffix, "pod": "",
}

// Query names a container in Prometheus, which must scrape cAdvisor, and for the CPU request kube-state-metrics.
type Query struct {
	URL       string
	Namespace string
	Workload  string // name, or kind/name
	Container string // may be empty if the pod has one
	Window    time.Duration
}

// History is what Prometheus knows of a container.
type History struct {
	Measurements
	Container string
	// From the first sample to the last.
	Span time.Duration
}

type session struct {
	api prometheus.API
	at  time.Time
}

// Measure asks Prometheus.
func (q Query) Measure(ctx context.Context) (*History, error) {
	pods, err := podPattern(q.Workload)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(q.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--prometheus must be a URL such as http://localhost:9090")
	}
	client, err := api.NewClient(api.Config{Address: q.URL})
	if err != nil {
		return nil, err
	}
	s, window := session{prometheus.NewAPI(client), time.Now()}, model.Duration(q.Window).String()
	ofPods := fmt.Sprintf("namespace=%q,pod=~%q", q.Namespace, pods)
	// cAdvisor also has series for the whole pod and for its sandbox.
	peaks, err := s.byContainer(ctx, fmt.Sprintf(`max by (container) (max_over_time(container_memory_working_set_bytes{%s,container!="",container!="POD"}[%s]))`, ofPods, window))
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(peaks))
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("no data: Prometheus has no container_memory_working_set_bytes for the pods of %s in namespace %s over the last %s; "+
			"check the name, the kind (such as statefulset/NAME) and --namespace, and that it scrapes cAdvisor", q.Workload, q.Namespace, window)
	case q.Container == "" && len(names) > 1 || q.Container != "" && !slices.Contains(names, q.Container):
		return nil, fmt.Errorf("pass one of the containers that have data with --container: %q", names)
	}
	h := &History{Container: cmp.Or(q.Container, names[0])}
	h.PeakBytes = int64(peaks[h.Container])
	return h, s.details(ctx, h, fmt.Sprintf("%s,container=%q", ofPods, h.Container), window)
}

func podPattern(workload string) (string, error) {
	kind, name, qualified := strings.Cut(workload, "/")
	if !qualified {
		kind, name = "deployment", workload
	}
	ending, known := podSuffixes[strings.ToLower(kind)]
	if !known || name == "" {
		return "", fmt.Errorf("the workload must be NAME or KIND/NAME, with one of these kinds: %s", strings.Join(slices.Sorted(maps.Keys(podSuffixes)), ", "))
	}
	// A pod's name is cut to 58 characters before its last five.
	const longestStem, longestHash = 58, 12
	if len(name) > longestStem-longestHash && ending != "" {
		return regexp.QuoteMeta(name[:min(len(name), longestStem)]) + "[-a-z0-9]{1,17}", nil
	}
	return regexp.QuoteMeta(name) + ending, nil
}

func (s session) details(ctx context.Context, h *History, labels, window string) error {
	fill := strings.NewReplacer("LABELS", labels, "WINDOW", window)
	var failure error
	ask := func(query string) (value float64, found bool) {
		values, err := s.byContainer(ctx, fill.Replace(query))
		value, found = values[""]
		failure = cmp.Or(failure, err)
		return value, found && !math.IsNaN(value)
	}
	// The very lowest sample is that of a process still starting.
	idle, _ := ask(`min(quantile_over_time(0.05, container_memory_working_set_bytes{LABELS}[WINDOW]))`)
	span, _ := ask(`max_over_time(max(timestamp(container_memory_working_set_bytes{LABELS}))[WINDOW:5m])` +
		` - min_over_time(min(timestamp(container_memory_working_set_bytes{LABELS}))[WINDOW:5m])`)
	h.IdleBytes, h.Span = int64(idle), time.Duration(span)*time.Second
	use, measured := ask(`quantile_over_time(0.95, avg(rate(container_cpu_usage_seconds_total{LABELS}[15m]))[WINDOW:5m])`)
	if !measured {
		return failure
	}
	request, _ := ask(`max(kube_pod_container_resource_requests{LABELS,resource="cpu"})` +
		` or max(last_over_time(kube_pod_container_resource_requests{LABELS,resource="cpu"}[WINDOW]))`)
	h.CPU = &CPU{Use: max(int64(math.Round(use*1000)), 1), Request: int64(math.Round(request * 1000))}
	if share, limited := ask(`sum(increase(container_cpu_cfs_throttled_periods_total{LABELS}[WINDOW]))` +
		` / sum(increase(container_cpu_cfs_periods_total{LABELS}[WINDOW]))`); limited {
		h.CPU.Throttled = &share
	}
	return failure
}

func (s session) byContainer(ctx context.Context, query string) (map[string]float64, error) {
	value, _, _, err := s.api.Query(ctx, query, s.at)
	// The URL may hold credentials.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, fmt.Errorf("asking Prometheus: %w", err)
	}
	samples, _ := value.(model.Vector)
	values := map[string]float64{}
	for _, sample := range samples {
		values[string(sample.Metric["container"])] = float64(sample.Value)
	}
	return values, nil
}
