package object

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"headroom/internal/api"
)

// The quantity's own decoder can be kept busy by a huge exponent, and says nothing of the accepted form.
var validateOptions = json.JoinOptions(JSONOptions, json.WithUnmarshalers(json.UnmarshalFromFunc(
	func(decoder *jsontext.Decoder, _ *resource.Quantity) error {
		token, err := decoder.ReadToken()
		if err == nil && token.Kind() != 'n' {
			_, err = ParseQuantity(strings.TrimPrefix(token.String(), "-"))
		}
		return err
	})))

type specOnly[T any] struct {
	Spec T `json:"spec"`
}

// Validate checks the types of the fields that Decode passes over. A file, unlike a review, has not been
// through the API server.
func (o *Object) Validate() error {
	var typed any
	options := validateOptions
	switch o.Kind {
	case KindDeployment, KindReplicaSet:
		typed = new(specOnly[appsv1.DeploymentSpec])
	case KindStatefulSet:
		typed = new(specOnly[appsv1.StatefulSetSpec])
	case KindDaemonSet:
		typed = new(specOnly[appsv1.DaemonSetSpec])
	case KindJob:
		typed = new(specOnly[batchv1.JobSpec])
	case KindCronJob:
		typed = new(specOnly[batchv1.CronJobSpec])
	case KindPod:
		typed = new(specOnly[corev1.PodSpec])
	case KindHPA:
		typed = new(specOnly[autoscalingv2.HorizontalPodAutoscalerSpec])
	case KindBudget:
		// A misspelt key would silently drop a reserve or a list of namespaces.
		typed, options = new(api.ConnectionBudget), json.JoinOptions(options, json.RejectUnknownMembers(true))
	default:
		return nil
	}
	err := json.Unmarshal(o.Raw, typed, options)
	if field, ok := errors.AsType[*FieldError](explain(err, 0)); ok && errors.Is(err, json.ErrUnknownName) {
		return &FieldError{field.Path, "is not a field of a " + o.Kind}
	}
	return explain(err, 0)
}
