package object

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"

	"headroom/internal/capacity"
)

// Quantity is an amount of memory or CPU.
type Quantity struct {
	// As the object states it, such as 1Gi.
	Text string `json:"text"`
	// Bytes of memory or millicores of CPU, rounded up.
	Value int64 `json:"value"`
	// The mutator added this value, and nobody has changed it since.
	Filled bool `json:"filled,omitempty"`
	// The object states none, and this is the default of the namespace's LimitRange.
	Default bool `json:"default,omitempty"`
}

// Resource is the request and limit for memory or for CPU.
type Resource struct {
	Request *Quantity `json:"request,omitempty"`
	Limit   *Quantity `json:"limit,omitempty"`
}

// Reserved returns what the scheduler sets aside: the request, which defaults to the limit.
func (r Resource) Reserved() *Quantity {
	if r.Request != nil {
		return r.Request
	}
	return r.Limit
}

// Amount returns the value, or 0 for no quantity.
func (q *Quantity) Amount() int64 {
	if q == nil {
		return 0
	}
	return q.Value
}

// ParseQuantity reads a quantity as Kubernetes does, refusing negative and absurd ones.
func ParseQuantity(text string) (resource.Quantity, error) {
	const longest, largest = 40, 1 << 62
	text = strings.TrimSpace(text)
	// A huge exponent keeps the parser busy for minutes.
	var exponent float64
	if e := strings.LastIndexAny(text, "eE"); e >= 0 {
		exponent, _ = strconv.ParseFloat(text[e+1:], 64)
	}
	if len(text) <= longest && exponent < 100 && exponent > -100 {
		if parsed, err := resource.ParseQuantity(text); err == nil && parsed.Sign() >= 0 && parsed.AsApproximateFloat64() < largest {
			return parsed, nil
		}
	}
	return resource.Quantity{}, problem(fmt.Sprintf("is %.40q, which is not a quantity; write it like 512Mi, 1Gi, 1G or 250m", text))
}

type quantityWire struct {
	text   string
	parsed resource.Quantity
}

func (q *quantityWire) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	q.text = strings.TrimSpace(token.String())
	q.parsed, err = ParseQuantity(q.text)
	return err
}

func (q *quantityWire) whole() *Quantity {
	if q.text == "" {
		return nil
	}
	return &Quantity{Text: q.text, Value: q.parsed.Value()}
}

func (q *quantityWire) milli() *Quantity {
	if q.text == "" {
		return nil
	}
	return &Quantity{Text: q.text, Value: q.parsed.MilliValue()}
}

type amountsWire struct {
	Memory quantityWire `json:"memory"`
	CPU    quantityWire `json:"cpu"`
}

type resourcesWire struct {
	Limits   amountsWire `json:"limits"`
	Requests amountsWire `json:"requests"`
}

func (r *resourcesWire) shape() (memory, cpu Resource) {
	return Resource{r.Requests.Memory.whole(), effective(r.Limits.Memory.whole())},
		Resource{r.Requests.CPU.milli(), effective(r.Limits.CPU.milli())}
}

// effective drops a limit of 0, which the kubelet takes as none.
func effective(limit *Quantity) *Quantity {
	if limit.Amount() == 0 {
		return nil
	}
	return limit
}

// shareWire is a number of pods or a percentage such as "25%".
type shareWire capacity.Share

func (s *shareWire) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return json.UnmarshalDecode(decoder, (*count)(&s.Value))
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	return s.readPercent(token.String())
}

func (s *shareWire) readPercent(text string) error {
	digits, isPercent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || !isPercent {
		return problem("must be a whole number without quotes, or a percentage such as 25%")
	}
	*s = shareWire{Value: int64(value), Percent: true}
	return nil
}

func (s *shareWire) or(fallback capacity.Share) capacity.Share {
	if s == nil {
		return fallback
	}
	return capacity.Share(*s)
}
