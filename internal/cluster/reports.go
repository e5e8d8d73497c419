package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/internal/object"
)

// A report is for one object, and these keep it small whatever that object or a rule holds.
const (
	mostResults    = 50
	longestMessage = 1000
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	digestKey      = "audit.headroom.dev/digest"
)

// The kinds of report, the preferred one first. They have the same fields.
var reportKinds = []*object.Kind{
	{Name: "Report", APIVersion: "openreports.io/v1alpha1", Resource: "reports", Traits: object.Optional},
	{Name: "PolicyReport", APIVersion: "wgpolicyk8s.io/v1alpha2", Resource: "policyreports", Traits: object.Optional},
}

type policyReport struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta      `json:"metadata"`
	Scope    corev1.ObjectReference `json:"scope"`
	Results  []policyResult         `json:"results"`
	Summary  map[string]int         `json:"summary"`
}

type policyResult struct {
	Source   string `json:"source"`
	Policy   string `json:"policy"`
	Result   string `json:"result"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Scored   bool   `json:"scored"`
	Where    struct {
		Field string `json:"field"`
	} `json:"properties"`
}

type reportKey struct{ namespace, name string }

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func reportKeyOf(key object.Key) reportKey {
	const longestName = 200
	name := key.Name
	if len(name) > longestName || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-") != "" {
		name = digest([]byte(name))
	}
	return reportKey{key.Namespace, "headroom-" + strings.ToLower(key.Kind) + "-" + name}
}

func reportOf(kind *object.Kind, o *object.Object, findings []engine.Finding) *policyReport {
	key := reportKeyOf(o.Key)
	report := &policyReport{
		TypeMeta: metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: kind.Name},
		Metadata: metav1.ObjectMeta{
			Namespace: key.namespace, Name: key.name, Labels: map[string]string{managedByLabel: "headroom"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: o.APIVersion, Kind: o.Kind, Name: o.Name, UID: types.UID(o.UID)}},
		},
		Scope:   corev1.ObjectReference{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: types.UID(o.UID)},
		Summary: map[string]int{"pass": 0, "fail": 0, "warn": 0, "error": 0, "skip": 0},
	}
	slices.SortStableFunc(findings, func(a, b engine.Finding) int { return int(b.Severity - a.Severity) })
	for _, f := range findings {
		result := policyResult{Source: "headroom", Policy: f.Rule, Result: "warn", Severity: "info", Scored: true, Message: fmt.Sprintf("%.*s", longestMessage, f.Message)}
		switch result.Where.Field = fmt.Sprintf("%.*s", longestMessage, f.Field); {
		case f.Failed:
			result.Result, result.Severity = "error", "high"
		case f.Severity == config.Deny:
			result.Result, result.Severity = "fail", "high"
		case f.Severity == config.Warn:
			result.Severity = "medium"
		}
		if report.Summary[result.Result]++; len(report.Results) < mostResults {
			report.Results = append(report.Results, result)
		}
	}
	return report
}

// discover notes which kinds of report the cluster has. A change starts the reports afresh.
func (r *reporter) discover(ctx context.Context) error {
	if time.Since(r.lastDiscovery) < discoveryInterval {
		return nil
	}
	var kinds []*object.Kind
	for _, kind := range reportKinds {
		if served, err := r.Client.serves(ctx, kind); err != nil {
			return err
		} else if served {
			kinds = append(kinds, kind)
		}
	}
	if r.lastDiscovery = time.Now(); !slices.Equal(kinds, r.kinds) {
		r.kinds, r.written = kinds, nil
	}
	return nil
}

func (r *reporter) listReports(ctx context.Context, kind *object.Kind) (map[reportKey]string, error) {
	written := map[reportKey]string{}
	_, err := r.Client.listRaw(ctx, listing{kind: kind, labels: managedByLabel + "=headroom"}, func(raw []byte) {
		meta := gjson.GetManyBytes(raw, "metadata.namespace", "metadata.name", "metadata.annotations."+gjson.Escape(digestKey))
		written[reportKey{meta[0].Str, meta[1].Str}] = meta[2].Str
	})
	return written, err
}

// report writes an object's report if it has changed, and removes it if the object, or every finding, is gone.
func (r *reporter) report(ctx context.Context, of object.Key, o *object.Object) error {
	var findings []engine.Finding
	if o != nil && !o.Outlined && o.Namespace != "" {
		findings = r.rules.Audit(r.Cache.Snapshot(), o, config.Info)
	}
	key := reportKeyOf(of)
	if len(findings) == 0 {
		return r.deleteReport(ctx, key)
	}
	report := reportOf(r.kinds[0], o, findings)
	content, err := json.Marshal(report, json.Deterministic(true), object.JSONOptions)
	if err != nil || r.written[key] == digest(content) {
		return err
	}
	report.Metadata.Annotations = map[string]string{digestKey: digest(content)}
	_, err = send(ctx, r.Client.request("PATCH", r.kinds[0], key.namespace).Name(key.name).
		SetHeader("Content-Type", string(types.ApplyPatchType)).Param("fieldManager", "headroom").Param("force", "true"), report)
	if err == nil {
		r.written[key] = digest(content)
	}
	// One namespace that is going away, or is out of quota, must not hold up the others.
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "quota") {
		return nil
	}
	return err
}

func (r *reporter) deleteReport(ctx context.Context, key reportKey) error {
	if _, exists := r.written[key]; !exists {
		return nil
	}
	delete(r.written, key)
	return r.remove(ctx, r.kinds[0], key)
}

func (r *reporter) remove(ctx context.Context, kind *object.Kind, key reportKey) error {
	_, err := send(ctx, r.Client.request("DELETE", kind, key.namespace).Name(key.name), nil)
	return ignoreRace(err)
}

// removeAll removes headroom's reports of a kind that it no longer keeps current.
func (r *reporter) removeAll(ctx context.Context, kind *object.Kind) error {
	stale, err := r.listReports(ctx, kind)
	for key := range stale {
		err = errors.Join(err, r.remove(ctx, kind, key))
	}
	return err
}
