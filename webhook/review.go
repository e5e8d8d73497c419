package webhook

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/internal/engine"
	"headroom/internal/inventory"
	"headroom/internal/object"
)

const (
	reviewAPIVersion = "admission.k8s.io/v1"
	reviewKind       = "AdmissionReview"
)

// request is the part of an AdmissionRequest that is read. Its bytes are valid only until it is answered.
type request struct {
	UID         string                      `json:"uid"`
	Kind        metav1.GroupVersionKind     `json:"kind"`
	Resource    metav1.GroupVersionResource `json:"resource"`
	SubResource string                      `json:"subResource"`
	Name        string                      `json:"name"`
	Namespace   string                      `json:"namespace"`
	Operation   admissionv1.Operation       `json:"operation"`
	User        engine.User                 `json:"userInfo"`
	DryRun      bool                        `json:"dryRun"`
	Object      slot                        `json:"object"`
	OldObject   slot                        `json:"oldObject"`

	invalid *object.FieldError // why the object could not be decoded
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
	start, kind := decoder.InputOffset(), decoder.PeekKind()
	if s.raw, s.decoded = nil, nil; kind == '{' && s.of != nil && s.of.Kind.Kind != "" && s.of.Namespace != "" {
		s.decoded, err = object.DecodeFrom(decoder, s.of.apiVersion(), s.of.Kind.Kind, s.of.Namespace)
	} else {
		_, err = decoder.ReadValue()
	}
	if err == nil && kind == '{' {
		s.raw = bytes.TrimLeft(s.body[start:decoder.InputOffset()], ": \t\r\n")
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

func (r *request) decode(raw []byte) (*object.Object, error) {
	return object.Decode(raw, r.apiVersion(), r.Kind.Kind, r.Namespace)
}

func decodeReview(body []byte) (*request, error) {
	r, err := decodeEnvelope(body, true)
	if _, inObject := errors.AsType[*object.FieldError](err); inObject {
		// The rest of the request is needed to answer that.
		r, err = decodeEnvelope(body, false)
	}
	if err != nil {
		return r, err
	}
	if !r.writes() {
		return r, nil
	}
	if r.Object.decoded == nil {
		r.Object.decoded, err = r.decode(r.Object.raw)
		r.invalid, _ = errors.AsType[*object.FieldError](err)
		if r.invalid != nil {
			return r, nil
		} else if err != nil {
			return r, malformed("%v", err)
		}
	}
	r.Object.decoded.Raw = r.Object.raw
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
	if !r.writes() || r.Namespace == engine.SystemNamespace || r.Namespace == ownNamespace && ownNamespace != "" {
		return true
	}
	if r.invalid != nil {
		return gjson.GetBytes(r.Object.raw, "metadata.deletionTimestamp").Str != ""
	}
	return r.Object.decoded.Deleting
}

// write returns the request in the engine's terms. The old object is decoded only if something asks for it.
func (r *request) write() *engine.Request {
	return &engine.Request{Object: r.Object.decoded, OldRaw: r.OldObject.raw, User: r.User, Write: inventory.Write{
		Old: sync.OnceValue(func() *object.Object {
			if r.OldObject.raw == nil {
				return nil
			}
			// One that cannot be read gives nothing to ratchet against, so the write is judged as a create.
			old, _ := r.decode(r.OldObject.raw)
			return old
		}),
	}}
}
