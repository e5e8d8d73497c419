package object

import (
	"encoding/base64"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Data is what a ConfigMap or Secret holds. It may hold credentials.
type Data struct {
	Entries []Entry // sorted by key
	// A reduced copy has its files parsed already, in Files. It is Partial if it lacks short values that a
	// workload could refer to.
	Reduced, Partial bool
	Files            []File

	mutex          sync.Mutex
	owner, derived any
}

// Entry is a key and its value.
type Entry struct{ Key, Value string }

// File is one document of a configuration file, with the fields that are of interest. Their keys are dotted paths.
type File struct {
	Key    string
	Fields []Entry
	// It does not parse, or is beyond a limit.
	Broken bool
	// It is a template with conditions, of which every branch was read.
	Conditional bool
}

// Get returns the value of a key.
func (d *Data) Get(key string) (string, bool) { return valueIn(d.Entries, key) }

// Derived returns what derive makes of the data, and keeps it until another owner asks. It is safe for concurrent use.
func (d *Data) Derived(owner any, derive func() any) any {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.owner != owner {
		d.owner, d.derived = owner, derive()
	}
	return d.derived
}

// scalar is text, or a number or boolean as it is written. Anything else is empty: these objects are read, not judged.
type scalar string

func (s *scalar) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind == '{' || kind == '[' || kind == 'n' {
		return decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	if err == nil {
		*s = scalar(token.String())
	}
	return err
}

type configMapWire struct {
	headerWire
	Data map[string]scalar `json:"data"`
}

func (w *configMapWire) shape(o *Object) error {
	o.Data = &Data{Entries: entriesOf(w.Data)}
	return nil
}

type secretWire struct {
	headerWire
	Data       map[string]scalar `json:"data"`
	StringData map[string]scalar `json:"stringData"`
}

func (w *secretWire) shape(o *Object) error {
	values, partial := map[string]scalar{}, false
	for key, encoded := range w.Data {
		if value, err := base64.StdEncoding.DecodeString(string(encoded)); err == nil {
			values[key] = scalar(value)
		} else {
			partial = true
		}
	}
	for key, value := range w.StringData {
		values[key] = value
	}
	for key, value := range values {
		if strings.HasPrefix(string(value), "ENC[") { // encrypted by SOPS
			delete(values, key)
			partial = true
		}
	}
	o.Data = &Data{Entries: entriesOf(values), Partial: partial}
	return nil
}
