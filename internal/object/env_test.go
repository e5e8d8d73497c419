package object_test

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"headroom/internal/object"
)

func FuzzVariablesAreWhatTheDecoderMakesOfThem(f *testing.F) {
	for _, seed := range []string{
		`[{"name":"A","value":"1"},{"name":"B","value":""},{"name":"","value":"x"},{"name":"C"},null]`,
		`[{"name":"A","value":"a\"}"},{"name":"A\\","value":"\u00e9"},{"name":"é","value":"` + "\xff" + `"}]`,
		`[{"name":"A","value":"1","value":"2"},{"value":"1","name":"A"}, {"name":"A","value":"1"}]`,
		`[{"name":"A","valueFrom":{"secretKeyRef":{"name":"s","key":"k"}}},{"name":"B","value":"2"}]`,
		`[{"name":"A","value":1}]`, `[{"name":"A","value":"` + "\n" + `"}]`, `[,{"name":"A","value":"1"}]`, `[{"name":"A`, `{}`, `null`, `[]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got object.Variables
		var want []object.EnvVar
		err, wantErr := json.Unmarshal([]byte(text), &got, object.JSONOptions), json.Unmarshal([]byte(text), &want, object.JSONOptions)
		if (err == nil) != (wantErr == nil) || err == nil && len(got)+len(want) > 0 && !reflect.DeepEqual([]object.EnvVar(got), want) {
			t.Errorf("got %v, %v; want %v, %v", got, err, want, wantErr)
		}
	})
}
