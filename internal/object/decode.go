package object

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSONOptions read JSON as the API server does: the last of two equal keys wins, and bad UTF-8 is replaced.
var JSONOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// FieldError is a value that the API server would not accept. It never holds an env value.
type FieldError struct {
	Path    Path
	Problem string
}

func (e *FieldError) Error() string {
	if len(e.Path) == 0 {
		return "the object " + e.Problem
	}
	return e.Path.String() + " " + e.Problem
}

// wire is the part of one kind's JSON that headroom reads. Decoding nothing else is what makes a review fast.
type wire interface {
	header() *headerWire
	shape(*Object) error
}

func wireOf[T any, P interface {
	*T
	wire
}]() wire {
	return P(new(T))
}

type headerWire struct {
	Metadata struct {
		Name              string      `json:"name"`
		GenerateName      string      `json:"generateName"`
		Namespace         string      `json:"namespace"`
		UID               string      `json:"uid"`
		ResourceVersion   string      `json:"resourceVersion"`
		Generation        int64       `json:"generation"`
		DeletionTimestamp string      `json:"deletionTimestamp"`
		OwnerReferences   []ownerWire `json:"ownerReferences"`
		ManagedFields     span        `json:"managedFields"`
		labelledWire
	} `json:"metadata"`
}

type labelledWire struct {
	Labels      map[string]string `json:"labels"`
	Annotations annotations       `json:"annotations"`
}

type referenceWire struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

func (r referenceWire) keyBeside(o *Object) Key {
	return o.Sibling(targetKind(r.APIVersion, r.Kind), r.Name)
}

type ownerWire struct {
	referenceWire
	UID        string `json:"uid"`
	Controller bool   `json:"controller"`
}

func (h *headerWire) header() *headerWire { return h }

// shape serves the kinds of which only the metadata is read.
func (h *headerWire) shape(*Object) error { return nil }

// object returns an object with only the metadata filled in.
func (h *headerWire) object(apiVersion, kind, namespace string) *Object {
	meta := &h.Metadata
	o := &Object{
		Key:        Key{QualifiedKind(apiVersion, kind), cmp.Or(meta.Namespace, namespace), cmp.Or(meta.Name, meta.GenerateName)},
		APIVersion: apiVersion, UID: meta.UID, Version: ParseVersion(meta.ResourceVersion), Generation: meta.Generation,
		Labels: LabelsOf(meta.Labels), Deleting: meta.DeletionTimestamp != "", Unplaced: meta.Namespace == "",
	}
	if o.kind = KindNamed(o.Kind); o.isGlobal() {
		o.Namespace = ""
	}
	for _, owner := range meta.OwnerReferences {
		// Keycloak's operator does not always mark itself as the controller.
		if kind := QualifiedKind(owner.APIVersion, owner.Kind); owner.Controller || kind == KindKeycloak && o.Kind == KindStatefulSet {
			o.Controller = &Owner{kind, owner.Name, owner.UID}
		}
	}
	return o
}

// Decode reads one object. namespace is used if the object is namespaced and names none.
func Decode(raw []byte, apiVersion, kind, namespace string) (*Object, error) {
	return decodeAs(wireFor(apiVersion, kind), raw, apiVersion, kind, namespace)
}

// DecodeStored reads an object that an API server holds, as DecodeBounded does. Of a controller's Pod it reads only
// the instance.
func DecodeStored(raw []byte, kind *Kind) (*Object, error) {
	if kind.Name == KindPod {
		if o, err := decodeAs(&instanceWire{}, raw, kind.APIVersion, kind.Name, ""); err == nil && o.Controller != nil {
			return o, nil
		}
	}
	return DecodeBounded(raw, kind.APIVersion, kind.Name, "")
}

// DecodeFrom reads the next value of a larger document as Decode does. That value starts at an offset of the decoder's
// input, and the caller gives it to the object as Raw.
func DecodeFrom(decoder *jsontext.Decoder, offset int, apiVersion, kind, namespace string) (*Object, error) {
	w, depth := wireFor(apiVersion, kind), decoder.StackDepth()
	if err := json.UnmarshalDecode(decoder, w); err != nil {
		return nil, explain(err, depth)
	}
	return shaped(w, offset, apiVersion, kind, namespace)
}

func wireFor(apiVersion, kind string) wire {
	if known := KindNamed(QualifiedKind(apiVersion, kind)); known != nil {
		return known.newWire()
	}
	return &headerWire{}
}

func decodeAs(w wire, raw []byte, apiVersion, kind, namespace string) (*Object, error) {
	if err := json.Unmarshal(raw, w, JSONOptions); err != nil {
		return nil, explain(err, 0)
	}
	o, err := shaped(w, 0, apiVersion, kind, namespace)
	if err == nil {
		if o.Raw = raw; o.Instance != nil && o.Instance.Killed != nil {
			o.Instance.readLimits(raw)
		}
	}
	return o, err
}

func shaped(w wire, offset int, apiVersion, kind, namespace string) (*Object, error) {
	o := w.header().object(apiVersion, kind, namespace)
	if err := w.shape(o); err != nil {
		return nil, err
	}
	if o.Workload == nil && o.Revision == nil {
		o.declare(layer{"metadata", w.header().Metadata.Annotations})
	}
	o.bulk = bulkOf(w, o, int32(offset))
	if pod := o.Pod(); pod != nil {
		pod.Containers = slices.DeleteFunc(pod.Containers, func(c Container) bool { return c.Image == injectedImage })
	}
	return o, nil
}

// ParseVersion reads a resource version, which the API server issues in rising order within a kind.
func ParseVersion(text string) int64 {
	if text == "" {
		return 0
	}
	version, _ := strconv.ParseInt(text, 10, 64)
	return version
}

// problem is what a field's own decoder says of its value.
type problem string

func (p problem) Error() string { return string(p) }

// explain turns a decoding error into a FieldError. depth is that of the object in the document.
func explain(err error, depth int) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	path := Path(slices.Collect(semantic.JSONPointer.Tokens()))
	path = path[min(depth, len(path)):]
	if within, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{append(path, within.Path...), within.Problem}
	}
	if limit, ok := errors.AsType[pastLimit](err); ok {
		if last := len(path) - 1; last >= 0 && IsIndex(path[last]) {
			path = path[:last]
		}
		return &FieldError{path, string(limit)}
	}
	if stated, ok := errors.AsType[problem](err); ok {
		return &FieldError{path, string(stated)}
	}
	if semantic.GoType == nil || semantic.GoType.PkgPath() == "k8s.io/apimachinery/pkg/util/intstr" {
		return &FieldError{path, "must be a whole number or text"}
	}
	return &FieldError{path, mismatch(semantic.GoType, semantic.JSONKind)}
}

func mismatch(want reflect.Type, got jsontext.Kind) string {
	wanted := "a mapping"
	switch kind := want.Kind().String(); {
	case kind == "string":
		wanted = "text"
	case kind == "bool":
		wanted = "true or false"
	case kind == "slice":
		wanted = "a list"
	case strings.Contains(kind, "int"):
		wanted = "a whole number"
	}
	found := map[jsontext.Kind]string{'"': "text", '0': "a number", 't': "true", 'f': "false", '{': "a mapping", '[': "a list"}[got]
	if found == "" || got == '0' && wanted == "a whole number" {
		return fmt.Sprintf("must be %s within the range of the field", wanted)
	}
	return fmt.Sprintf("must be %s, not %s", wanted, found)
}

// count is a number of pods or seconds, which Kubernetes refuses below zero.
type count int64

func (c *count) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return err
	}
	if value.Kind() != '0' {
		return problem(mismatch(reflect.TypeFor[int](), value.Kind()))
	}
	n, err := strconv.ParseUint(string(value), 10, 63)
	if err != nil {
		return problem("must be a whole number, 0 or more")
	}
	*c = count(min(n, 1<<40))
	return nil
}

func (c *count) or(fallback int64) int64 {
	if c == nil {
		return fallback
	}
	return int64(*c)
}

func (c *count) stated() *int64 { return (*int64)(c) }
