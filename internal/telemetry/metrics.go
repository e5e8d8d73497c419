// Package telemetry defines the metrics. No label takes a value from a review, so the number of series is bounded.
package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"headroom/internal/inventory"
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

// New registers the metrics. expiry returns the end of the serving certificate.
func New(inv *inventory.Inventory, expiry func() time.Time) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), budgetCollector{inv})
	register := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return register.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	register.NewGaugeFunc(prometheus.GaugeOpts{
		Namespace: namespace, Name: "certificate_expiry_timestamp_seconds", Help: "When the serving certificate ends.",
	}, func() float64 { return float64(max(expiry().Unix(), 0)) })
	m := &Metrics{
		Registry:   registry,
		Reviews:    counter("reviews_total", "Reviews by hook and verdict: allowed, patched, denied or error.", "hook", "verdict"),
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
)

// budgetCollector reads the sums at each scrape, so that a deleted budget leaves no series.
type budgetCollector struct{ inv *inventory.Inventory }

func (budgetCollector) Describe(to chan<- *prometheus.Desc) {
	to <- budgetCapacity
	to <- budgetDemand
}

func (c budgetCollector) Collect(to chan<- prometheus.Metric) {
	for _, standing := range c.inv.Standings() {
		to <- prometheus.MustNewConstMetric(budgetCapacity, prometheus.GaugeValue, float64(standing.Links[0].Capacity), standing.Name)
		to <- prometheus.MustNewConstMetric(budgetDemand, prometheus.GaugeValue, float64(standing.Links[0].Demand), standing.Name)
	}
}
