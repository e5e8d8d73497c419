package facts

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"headroom/internal/object"
)

func termOf(text []byte) *ast.Term {
	return ast.NewTerm(ast.MustInterfaceToValue(util.MustUnmarshalJSON(text)))
}

func podOf(t *testing.T, raw []byte) Value {
	t.Helper()
	o, err := object.Decode(raw, "v1", object.KindPod, "shop")
	if err != nil {
		t.Fatal(err)
	}
	return Value{document: documentOf(o)}
}

func TestWhatCompareKnowsIsOPAsOrder(t *testing.T) {
	var values []Value
	for _, v := range []any{int64(-1), int64(10), int64(9), "9", "10", "", json.Number("10"), json.Number("9.5"), true} {
		value := valueOf(shapeOf(reflect.TypeOf(v)), reflect.ValueOf(v))
		values = append(values, value, Constant(value.Term(Everything)))
	}
	values = append(values, Constant(termOf([]byte("1e1"))), Constant(termOf([]byte("18446744073709551626"))), podOf(t, []byte("{}")))
	pairs := 0
	for _, a := range values {
		for _, b := range values {
			order, known := a.Compare(b)
			if x, y := a.Term(Everything), b.Term(Everything); known && order != x.Value.Compare(y.Value) {
				t.Errorf("%s against %s is %d", x, y, order)
			} else if known {
				pairs++
			}
		}
	}
	if want := 7*7 + 6*6; pairs != want {
		t.Errorf("it knows %d pairs, not %d", pairs, want)
	}
}

func TestAWholeDocumentIsWhatEncodingJSONMakesOfIt(t *testing.T) {
	for _, text := range []string{
		`{}`, " {\n\"a\" : [ 1 , -2.50 , 1e3 , null , true , [ ] ] } ", `{"a":1,"a":{"b":2}}`, `{"\u0061\"":"\\\"}\n\ud83d\ude00","\ud83d\ude00":0}`,
		"{\"bad\xff\":\"\xc3\"}", `{"":{"":""},"big":123456789012345678901234567890}`,
		` {"spec": {"containers": [{"name": "-#0"}] , "x": "-#1"}, "metadata": {"managedFields" : [{"a": -1}],
		  "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{\"a\":1}\n", "b": ""}}} `,
		`{"metadata":{"managedFields":null,"managedFields":[1]},"spec":{"containers":[{}],"containers":[]}}`,
	} {
		raw := []byte(text)
		got := podOf(t, raw).Term(Everything)
		clear(raw) // as the webhook reuses its buffer
		if want := termOf([]byte(text)); !got.Equal(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyThePartThatIsReadIsBuilt(t *testing.T) {
	const text = `{"a": {"b": 1, "c": [2]}, "list": [{"name": "x", "env": [3]}, {"env": []}]}`
	for paths, want := range map[string]string{
		"a":           `{"a": {}}`,
		"a.!":         `{"a": {"b": 1, "c": [2]}}`,
		"a.b missing": `{"a": {"b": 1}}`,
		"list.*.name": `{"list": [{"name": "x"}, {}]}`,
		"*.b a.c.!":   `{"a": {"b": 1, "c": [2]}, "list": []}`,
	} {
		read := &Part{}
		for path := range strings.FieldsSeq(paths) {
			part := read
			for step := range strings.SplitSeq(path, ".") {
				switch step {
				case "*":
					part = part.AddEach()
				case "!":
					part.Whole = true
				default:
					part = part.AddKey(step)
				}
			}
		}
		read.Settle()
		if got := podOf(t, []byte(text)).Term(read); !got.Equal(termOf([]byte(want))) {
			t.Errorf("%s: got %s", paths, got)
		}
	}
}

func TestAGoValueIsWhatItsJSONParsesTo(t *testing.T) {
	full := Container{Resources: Resources{Name: "app", Memory: object.Resource{Limit: &object.Quantity{Text: "1Ki", Value: 1024}}}, Unlimited: true}
	for _, c := range []Container{{}, full} {
		got := valueOf(shapeOf(reflect.TypeOf(c)), reflect.ValueOf(c)).Term(Everything)
		if want := termOf(util.MustMarshalJSON(c)); !got.Equal(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
