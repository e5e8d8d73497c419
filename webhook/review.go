package webhook

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/internal/admission"
	"headroom/internal/engine"
	"headroom/internal/object"
)

const (
	reviewAPIVersion = "admission.k8s.io/v1"
	reviewKind       = "AdmissionReview"
	scaleKind        = "Scale"
	// Far more than any name or user that an API server sends.
	longestName = 1 << 10
	longestUser = 256 << 10
)

// request is the part of an AdmissionRequest that is read. Its bytes are valid only until it is answered.
type request struct {
	UID         string                      `json:"uid"`
	Kind        metav1.GroupVersionKind     `json:"kind"`
	Resource    metav1.GroupVersionResource `json:"resource"`
	SubResource string                      `json:"subResource"`
	Namespace   string                      `json:"namespace"`
	Operation   admissionv1.Operation       `json:"operation"`
	User        engine.User                 `json:"userInfo"`
	DryRun      bool                        `json:"dryRun"`
	Object      slot                        `json:"object"`
	OldObject   slot                        `json:"oldObject"`

	unreadable error // why the object could not be decoded
	arrived    time.Time
}

// slot notes where an object is in the review. If the request's kind and namespace came first, as they do from an
// API server, it also decodes the object, which makes one pass of the whole review.
type slot struct {
	body    []byte
	of      *request // nil to only note the place
	raw     []byte
	decoded *object.Object
}

func (s *slot) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	kind := decoder.PeekKind()
	start := len(s.body) - len(bytes.TrimLeft(s.body[decoder.InputOffset():], ": \t\r\n"))
	if s.raw, s.decoded = nil, nil; kind == '{' && s.of != nil && s.of.Kind.Kind != "" && s.of.Namespace != "" {
		s.decoded, err = object.DecodeFrom(decoder, start, s.of.apiVersion(), s.of.Kind.Kind, s.of.Namespace)
	} else {
		_, err = decoder.ReadValue()
	}
	if err == nil && kind == '{' {
		s.raw = s.body[start:decoder.InputOffset()]
	} else if err == nil && kind != 'n' {
		err = errors.New("not an object")
	}
	return err
}

func (r *request) apiVersion() string {
	if r.Kind.Group == "" {
		return r.Kind.Version
	}
	return r.Kind.Group + "/" + r.Kind.Version
}

// decodeReview takes a bound on the number of values in the body.
func decodeReview(body []byte, values int) (*request, error) {
	inOnePass := values <= object.MostValues
	if !inOnePass && len(gjson.GetBytes(body, "request.userInfo").Raw) > longestUser {
		return nil, malformed("request.userInfo is too long")
	}
	r, err := decodeEnvelope(body, inOnePass)
	if _, inObject := errors.AsType[*object.FieldError](err); inObject {
		// The rest of the request is needed to answer that.
		r, err = decodeEnvelope(body, false)
	}
	if err != nil || !r.writes() {
		return r, err
	}
	if r.Object.decoded == nil {
		r.Object.decoded, r.unreadable = object.DecodeBounded(r.Object.raw, r.apiVersion(), r.Kind.Kind, r.Namespace)
	}
	o := r.Object.decoded
	if o.Raw, o.Defaulted = r.Object.raw, true; max(len(o.Kind), len(o.Namespace), len(o.Name), len(o.UID), len(o.APIVersion)) > longestName {
		return r, malformed("a name is too long")
	}
	return r, nil
}

func decodeEnvelope(body []byte, withObject bool) (*request, error) {
	review := &struct {
		APIVersion string  `json:"apiVersion"`
		Kind       string  `json:"kind"`
		Request    request `json:"request"`
	}{}
	r := &review.Request
	if r.Object.body, r.OldObject.body = body, body; withObject {
		r.Object.of = r
	}
	err := json.Unmarshal(body, review, object.JSONOptions)
	if field, inObject := errors.AsType[*object.FieldError](err); inObject {
		return r, field
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return r, malformed("%.100s has the wrong type", semantic.JSONPointer)
	}
	switch {
	case err != nil:
		return r, malformed("it is not whole JSON, or is nested too deeply")
	case review.APIVersion != reviewAPIVersion || review.Kind != reviewKind:
		return r, malformed("it is not an %s %s", reviewAPIVersion, reviewKind)
	case r.UID == "" || r.Kind.Kind == "":
		return r, malformed("request.uid or request.kind is missing")
	case !slices.Contains([]admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect}, r.Operation):
		return r, malformed("request.operation is not known")
	case r.writes() && r.Object.raw == nil, r.Operation == admissionv1.Update && r.OldObject.raw == nil:
		return r, malformed("request.object or request.oldObject is missing")
	}
	if r.Operation == admissionv1.Create {
		r.OldObject.raw = nil
	}
	return r, nil
}

func (r *request) writes() bool {
	return r.Operation == admissionv1.Create || r.Operation == admissionv1.Update
}

// exempt reports what is allowed without a look. The hooks' selectors say the same, but they can be edited.
func (r *request) exempt(ownNamespace string) bool {
	return !r.writes() || r.Namespace == engine.SystemNamespace || r.Namespace == ownNamespace && ownNamespace != "" || r.Object.decoded.Deleting
}

func (r *request) write() admission.Write {
	return admission.Write{
		Object: r.Object.decoded, Unreadable: r.unreadable, OldRaw: r.OldObject.raw, User: r.User, DryRun: r.DryRun, Time: r.arrived,
		Subresource: r.SubResource, Parent: object.KindOfResource(r.Resource.Group, r.Resource.Resource),
	}
}
