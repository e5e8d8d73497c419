package object

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Limits on one object. Each is far above real use, and bounds the memory that decoding and judging it can take.
const (
	mostContainers  = 250 // main ones, and as many init containers
	mostAnnotations = 2000
	mostClaims      = 32
	mostSteps       = 500
	// MostValues bounds the values in the JSON of an object that an API server sends.
	MostValues = 50_000
	// LongestName is Kubernetes' own limit on a name. A longer reference can match nothing.
	LongestName = 253
)

func tooMany(most int) string {
	return "has more than " + strconv.Itoa(most) + " entries, which is headroom's limit"
}

// ValuesAtMost returns a bound on the values in some JSON, without parsing it.
func ValuesAtMost(raw []byte) int {
	return bytes.Count(raw, []byte{','}) + bytes.Count(raw, []byte{'{'}) + bytes.Count(raw, []byte{'['}) + 1
}

// DecodeBounded decodes an object that an API server sent. If it cannot, it returns an outline with the reason.
func DecodeBounded(raw []byte, apiVersion, kind, namespace string) (*Object, error) {
	o, err := (*Object)(nil), checkValues(raw)
	if err == nil {
		o, err = Decode(raw, apiVersion, kind, namespace)
	}
	if err != nil {
		o = Outline(raw, apiVersion, kind, namespace)
	}
	o.Defaulted = true
	return o, err
}

func checkValues(raw []byte) error {
	if len(raw) <= MostValues || ValuesAtMost(raw) <= MostValues {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), JSONOptions)
	for values := 0; values <= MostValues; {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil // its end, or a fault that decoding reports
		}
		within, place := decoder.StackIndex(decoder.StackDepth())
		if isName := within == '{' && place%2 == 1; !isName && token.Kind() != '}' && token.Kind() != ']' {
			values++
		}
	}
	return &FieldError{Problem: "holds more than " + strconv.Itoa(MostValues) + " values, which is headroom's limit"}
}

// containersWire stops at the limit, since even an empty container takes a kilobyte to hold.
type containersWire struct {
	list []containerWire
	at   span
}

func (w *containersWire) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	w.at, err = decodeList(decoder, &w.list, func(*containerWire) (bool, error) {
		if len(w.list) > mostContainers {
			return true, pastLimit(tooMany(mostContainers))
		}
		return false, nil
	})
	return err
}

// decodeList decodes a list in the usual way, but for the entries that take reports to have dealt with.
func decodeList[T any](decoder *jsontext.Decoder, list *[]T, take func(*T) (bool, error)) (span, error) {
	if *list = (*list)[:0]; decoder.PeekKind() != '[' {
		return span{}, json.UnmarshalDecode(decoder, list)
	}
	_, err := decoder.ReadToken()
	opening := endingHere(decoder, 1)
	for taken := false; err == nil && decoder.PeekKind() != ']'; {
		*list = append(*list, *new(T))
		entry := &(*list)[len(*list)-1]
		if taken, err = take(entry); !taken {
			err = json.UnmarshalDecode(decoder, entry)
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return span{opening.start, endingHere(decoder, 0).end}, err
}

// pastLimit is said of a list or mapping while one of its entries is being read.
type pastLimit string

func (p pastLimit) Error() string { return string(p) }
