package object

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Nine tenths of an object's JSON are its managed fields, its last-applied copy and its containers. Decoding notes where
// these are, so that a rule which reads a field beside them does not go through them again.

// span is where a value is in the decoder's input. It is empty if there was none.
type span struct{ start, end int32 }

// UnmarshalJSONFrom passes over a value, faster than the decoder skips an unknown member.
func (s *span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	*s = endingHere(decoder, len(value))
	return err
}

func endingHere(decoder *jsontext.Decoder, length int) span {
	end := int32(decoder.InputOffset())
	return span{end - int32(length), end}
}

type bulk [3]span

// bulkOf takes the offset of the object in the decoder's input.
func bulkOf(w wire, o *Object, offset int32) *bulk {
	meta := &w.header().Metadata
	b := &bulk{meta.ManagedFields, meta.Annotations.lastApplied}
	if pod := o.Pod(); pod != nil {
		b[2] = pod.containersAt
	}
	for i := range b {
		b[i] = span{b[i].start - offset, b[i].end - offset}
	}
	slices.SortFunc(b[:], func(a, b span) int { return int(a.start - b.start) })
	return b
}

// Abridged is an object's JSON in which short marks stand for the bulky values.
type Abridged struct {
	Text  string
	parts [len(bulk{})][]byte
}

// A mark ends where a number would, but no JSON value starts like one.
const markStart = "-#"

// Abridged returns the object's JSON with its bulk taken out.
func (o *Object) Abridged() (a Abridged) {
	var text strings.Builder
	var spans bulk
	if o.bulk != nil {
		spans = *o.bulk
	}
	kept, from := len(o.Raw), int32(0)
	for _, s := range spans {
		kept -= int(s.end - s.start)
	}
	text.Grow(kept + len(spans)*(len(markStart)+1))
	for i, s := range spans {
		if s.end > s.start {
			text.Write(o.Raw[from:s.start])
			text.WriteString(markStart)
			text.WriteByte(byte('0' + i))
			a.parts[i], from = o.Raw[s.start:s.end], s.end
		}
	}
	text.Write(o.Raw[from:])
	a.Text = strings.TrimSpace(text.String())
	return a
}

// Restored returns a value of the text as it was written: that is the value itself, unless it is a mark.
func (a *Abridged) Restored(value string) string {
	if index, isMark := strings.CutPrefix(value, markStart); isMark {
		return string(a.parts[index[0]-'0'])
	}
	return value
}
