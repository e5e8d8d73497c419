// Package telemetry defines the metrics. No label takes a value from a review, and the number of series is bounded.
package telemetry

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"headroom/internal/admission"
	"headroom/internal/object"
)

const namespace = "headroom"

// Metrics is all that one replica exports.
type Metrics struct {
	Registry   *prometheus.Registry
	Reviews    *prometheus.CounterVec
	Seconds    *prometheus.HistogramVec
	Findings   *prometheus.CounterVec
	Overrides  *prometheus.CounterVec
	BreakGlass *prometheus.CounterVec
	reloads    *prometheus.CounterVec
	stale      prometheus.Gauge
}

// New registers the metrics. expiry returns the end of the serving certificate, and unreadable counts the objects
// that cannot be decoded.
func New(admitter *admission.Admitter, expiry func() time.Time, unreadable func() int) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), budgetCollector{admitter})
	register := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return register.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	register.NewGaugeFunc(prometheus.GaugeOpts{
		Namespace: namespace, Name: "certificate_expiry_timestamp_seconds", Help: "When the serving certificate ends.",
	}, func() float64 { return float64(max(expiry().Unix(), 0)) })
	register.NewGaugeFunc(prometheus.GaugeOpts{
		Namespace: namespace, Name: "unreadable_objects", Help: "Stored objects that cannot be decoded. Each counts as it last could be.",
	}, func() float64 { return float64(unreadable()) })
	m := &Metrics{
		Registry:   registry,
		Reviews:    counter("reviews_total", "Reviews by hook and verdict: allowed, patched, denied, deferred (told to try again), refused (for its caller) or error.", "hook", "verdict"),
		Findings:   counter("findings_total", "Findings in admission by rule and outcome: denied, warned, patched or failed.", "rule", "outcome"),
		Overrides:  counter("overrides_total", "Validations that an override applied to, by its place in the config.", "index"),
		BreakGlass: counter("break_glass_total", "Writes where break glass was used or refused.", "outcome"),
		reloads:    counter("reloads_total", "Reloads of rules and config by result: success or failure.", "result"),
		stale: register.NewGauge(prometheus.GaugeOpts{
			Namespace: namespace, Name: "reload_failing", Help: "1 while the mounted rules or config do not compile, and the last good set serves.",
		}),
		Seconds: register.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "review_duration_seconds", Help: "Time to answer a review.",
			Buckets: prometheus.ExponentialBuckets(0.00005, 3, 11),
		}, []string{"hook"}),
	}
	// An alert on an increase needs the series to exist before it.
	m.reloads.WithLabelValues("success")
	m.reloads.WithLabelValues("failure")
	m.BreakGlass.WithLabelValues("used")
	m.BreakGlass.WithLabelValues("refused")
	return m
}

// Reloaded records the outcome of a reload.
func (m *Metrics) Reloaded(err error) {
	if err != nil {
		m.reloads.WithLabelValues("failure").Inc()
		m.stale.Set(1)
		return
	}
	m.reloads.WithLabelValues("success").Inc()
	m.stale.Set(0)
}

var (
	budgetCapacity = prometheus.NewDesc(namespace+"_budget_capacity", "A budget's capacity in connections.", []string{"budget"}, nil)
	budgetDemand   = prometheus.NewDesc(namespace+"_budget_demand", "The sum of the claims on a budget at their peak.", []string{"budget"}, nil)
	budgetExceeded = prometheus.NewDesc(namespace+"_budget_exceeded", "1 while the demand is above any limit of a ConnectionBudget.", []string{"budget"}, nil)
	reservations   = prometheus.NewDesc(namespace+"_reservations", "Admitted writes that are not known to be over, in the whole cluster.", nil, nil)
	sumsStale      = prometheus.NewDesc(namespace+"_sums_stale", "1 while the replica cannot vouch for what it knows of a kind, and so admits no rise.", []string{"kind"}, nil)
)

// budgetCollector reads the sums at each scrape, so that a deleted budget leaves no series.
type budgetCollector struct{ *admission.Admitter }

func (budgetCollector) Describe(to chan<- *prometheus.Desc) {
	to <- budgetCapacity
	to <- budgetDemand
	to <- budgetExceeded
	to <- budgetEstimate
	to <- budgetUnsized
	to <- namespaceDemand
	to <- namespaceEstimate
	to <- reservations
	to <- sumsStale
}

func (c budgetCollector) Collect(to chan<- prometheus.Metric) {
	status := c.Status()
	to <- prometheus.MustNewConstMetric(reservations, prometheus.GaugeValue, float64(status.Reservations))
	for _, kind := range c.Cache.Watched() {
		if kind.Is(object.Summed) || kind.Is(object.Informs) {
			to <- prometheus.MustNewConstMetric(sumsStale, prometheus.GaugeValue, oneIf(slices.Contains(status.Doubted, kind.Name)), kind.Name)
		}
	}
	ledger := c.Cache.Snapshot()
	collectEstimates(ledger.Estimates(), to)
	for _, standing := range ledger.Standings() {
		to <- prometheus.MustNewConstMetric(budgetCapacity, prometheus.GaugeValue, float64(standing.Limits[0].Capacity), standing.Name)
		to <- prometheus.MustNewConstMetric(budgetDemand, prometheus.GaugeValue, float64(standing.Limits[0].Demand), standing.Name)
		to <- prometheus.MustNewConstMetric(budgetExceeded, prometheus.GaugeValue, oneIf(standing.Exceeded()), standing.Name)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
