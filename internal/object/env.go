package object

import (
	"bytes"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Variables are a container's env. In a large object they are most of what is decoded.
type Variables []EnvVar

var scratchVariables = sync.Pool{New: func() any { return new([]EnvVar) }}

// UnmarshalJSONFrom gathers the variables in scratch space, so that the list is allocated once.
func (list *Variables) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	scratch := scratchVariables.Get().(*[]EnvVar)
	defer scratchVariables.Put(scratch)
	_, err := decodeList(decoder, scratch, func(v *EnvVar) (bool, error) {
		if *v = plainVariable(decoder.UnreadBuffer()); v.Name == "" {
			return false, nil
		}
		_, err := decoder.ReadValue()
		return true, err
	})
	*list = slices.Clone(*scratch)
	clear(*scratch)
	return err
}

// plainVariable reads the next entry of a list if that is {"name":"…","value":"…"} with no escapes, as an API server
// writes most variables. Otherwise it returns the zero value.
func plainVariable(next []byte) EnvVar {
	rest, named := bytes.CutPrefix(bytes.TrimPrefix(next, []byte(",")), []byte(`{"name":"`))
	if !named {
		return EnvVar{}
	}
	const between = `","value":"`
	nameEnd := max(bytes.IndexByte(rest, '"'), 0)
	value, valued := bytes.CutPrefix(rest[nameEnd:], []byte(between))
	valueEnd := max(bytes.IndexByte(value, '"'), 0)
	if !valued || !bytes.HasPrefix(value[valueEnd:], []byte(`"}`)) {
		return EnvVar{}
	}
	both := rest[:nameEnd+len(between)+valueEnd]
	if bytes.IndexByte(both, '\\') >= 0 || !utf8.Valid(both) {
		return EnvVar{}
	}
	return EnvVar{Name: string(rest[:nameEnd]), Value: string(value[:valueEnd])}
}
