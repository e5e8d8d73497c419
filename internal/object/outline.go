package object

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// Outline returns what can be told of an object that cannot be decoded: who it is, who controls it, its labels and its
// break-glass annotation. It takes little memory whatever the object holds.
func Outline(raw []byte, apiVersion, kind, namespace string) *Object {
	const longestPart = 32 << 10
	meta, header := gjson.GetBytes(raw, "metadata"), &headerWire{}
	part := func(name string, into any) {
		if value := meta.Get(name); len(value.Raw) <= longestPart {
			_ = json.UnmarshalRead(strings.NewReader(value.Raw), into, JSONOptions) // a part that cannot be read stays empty
		}
	}
	m := &header.Metadata
	for name, into := range map[string]*string{
		"name": &m.Name, "generateName": &m.GenerateName, "namespace": &m.Namespace, "uid": &m.UID,
		"resourceVersion": &m.ResourceVersion, "deletionTimestamp": &m.DeletionTimestamp,
	} {
		part(name, into)
	}
	part("labels", &m.Labels)
	part("ownerReferences", &m.OwnerReferences)
	o := header.object(apiVersion, kind, namespace)
	o.Outlined = true
	var glass string
	if part("annotations."+gjson.Escape(Prefix+BreakGlassName), &glass); glass != "" {
		o.declare(layer{"metadata", annotations{entries: []annotation{{Prefix + BreakGlassName, glass}}}})
	}
	return o
}
