package object

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"headroom/internal/api"
)

// Prefix starts every annotation that a workload declares with.
const Prefix = api.Group + "/"

// The annotations of other projects that headroom reads.
const (
	lastAppliedKey        = "kubectl.kubernetes.io/last-applied-configuration"
	defaultContainerKey   = "kubectl.kubernetes.io/default-container"
	manualJobKey          = "cronjob.kubernetes.io/instantiate"
	helmHookKey           = "helm.sh/hook"
	argoHookKey           = "argocd.argoproj.io/hook"
	behaviorKey           = "autoscaling.alpha.kubernetes.io/behavior"
	metricsKey            = "autoscaling.alpha.kubernetes.io/metrics"
	pausedKey             = "autoscaling.keda.sh/paused-replicas"
	deploymentRevisionKey = "deployment.kubernetes.io/revision"
)

// What `kubectl rollout restart` adds to a pod template.
const restartedKey = "kubectl.kubernetes.io/restartedAt"

type annotation struct{ key, value string }

// annotations holds only those that headroom reads, so that last-applied is passed over and never copied.
type annotations struct {
	entries     []annotation
	lastApplied span
}

func (a *annotations) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	opening, err := decoder.ReadToken()
	if err != nil || opening.Kind() == 'n' {
		return err
	}
	if opening.Kind() != '{' {
		return problem(mismatch(reflect.TypeFor[struct{}](), opening.Kind()))
	}
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		key := name.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if value.Kind() != '"' && value.Kind() != 'n' {
			return &FieldError{Path{key}, mismatch(reflect.TypeFor[string](), value.Kind())}
		}
		if key == lastAppliedKey {
			a.lastApplied = endingHere(decoder, len(value))
		} else if isRead(key) && !bytes.Equal(value, []byte("null")) {
			// The decoder has checked the syntax, so all that can be reported is bad UTF-8, which is replaced.
			text, _ := jsontext.AppendUnquote(make([]byte, 0, 64), value)
			if a.entries = append(a.entries, annotation{key, string(text)}); len(a.entries) > mostAnnotations {
				return pastLimit(tooMany(mostAnnotations))
			}
		}
	}
	_, err = decoder.ReadToken()
	return err
}

func isRead(key string) bool {
	switch key {
	case defaultContainerKey, manualJobKey, helmHookKey, argoHookKey, behaviorKey, metricsKey, pausedKey, deploymentRevisionKey:
		return true
	}
	return strings.HasPrefix(key, Prefix) || meantName(key) != ""
}

// meantName returns threads for a key such as headroom.io/threads or headroom.dev/threads.worker, and otherwise "".
func meantName(key string) string {
	const project = "headroom"
	if len(key) <= len(project) || !strings.EqualFold(key[:len(project)], project) || !strings.ContainsAny(key[len(project):len(project)+1], "./") {
		return ""
	}
	for word := range strings.FieldsFuncSeq(key, func(r rune) bool { return r == '.' || r == '/' }) {
		if slices.Contains(declaredNames, word) {
			return word
		}
	}
	return ""
}

func (a annotations) get(key string) (value string) {
	for _, entry := range a.entries {
		if entry.key == key {
			value = entry.value
		}
	}
	return value
}

func annotationField(metadataField, key string) string {
	return metadataField + ".annotations[" + strconv.Quote(key) + "]"
}
