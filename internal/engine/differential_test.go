package engine

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/util"

	"headroom/internal/budget"
	"headroom/internal/config"
	"headroom/internal/facts"
	"headroom/internal/object"
	"headroom/policies"
	"headroom/test/sample"
)

var (
	madeUp           = flag.Int("rules", 150, "how many rules the differential test compares")
	firstSeed        = flag.Uint64("seed", 0, "the seed of its first rule")
	refusedOnPurpose = regexp.MustCompile(ast.TypeErr + "|nothing defines data.file")
)

// writer makes up rules and objects. It draws on few keys and values, so that a rule often holds.
type writer struct {
	*rand.Rand
	bound []string // the variables in scope
	named int
	// The rule keeps to what a guard can try, so that it is often skipped.
	plain bool
}

func (w *writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// fill picks a template, and fills in each V with a value, R a reference, K a key, C a constant and E an expression.
func (w *writer) fill(depth int, templates ...string) string {
	var text strings.Builder
	for _, letter := range w.pick(templates...) {
		switch letter {
		case 'V':
			text.WriteString(w.value(depth - 1))
		case 'R':
			text.WriteString(w.reference())
		case 'K':
			text.WriteString(w.pick(`"a"`, `"b"`, "`a`", `"é"`))
		case 'C':
			text.WriteString(w.pick("0", "1", "1.0", "1e0", "2", "9007199254740993", `"a"`, `"2"`, `""`, "true", "false", "null", "[]", "{}", `["a", 1]`))
		case 'E':
			text.WriteString(w.test(depth - 1))
		default:
			text.WriteRune(letter)
		}
	}
	return text.String()
}

func (w *writer) reference() string {
	if w.IntN(8) == 0 {
		return w.pick("input.name", "input.labels", "input.labels.a", "input.cron", "input.pods.count", "input.containers", "input.containers[0].unlimited",
			"input.containers[0].memory", "input.containers[0].memory.limit.value", "input.containers[0].formula", "input.pod_spec.containers", "input.parameters.p",
			"input.namespace_labels", "input.namespace_labels.a", "whole.namespace_labels.a", "whole.object.x", "input.object.metadata", "input.object.metadata.managedFields", "input.object.metadata.managedFields[0].fieldsV1",
			"input.pod_spec.containers[0].env", "input.pod_spec.containers[0].env[0].value", "input.object.spec.replicas")
	}
	text := w.pick(slices.Concat([]string{"input.object.x", "input.object.x", "input.pod_spec.x", "aliased", "helper", w.pick("lib.part", "lib.deep.head", "data.file.x", "other")}, w.bound, w.bound)...)
	if w.plain {
		text = w.pick(slices.Concat([]string{"input.object.x", "input.pod_spec.x", "aliased"}, w.bound)...)
	}
	for range w.IntN(3) {
		text += w.fill(0, ".a", ".a", ".b", ".b", "[K]", "[K]", "[0]", "[0]", "[1]", `["0"]`, "[input.labels.a]")
	}
	return text
}

func (w *writer) value(depth int) string {
	if depth <= 0 || w.IntN(2) == 0 || w.plain && w.IntN(2) == 0 {
		return w.fill(0, "R", "R", "R", "C")
	}
	return w.fill(depth, "object.get(R, K, V)", "object.get(R, [K, K], C)", "object.get(R, [K, 0], C)", "object.get(R, [], C)", "object.get(R, V, C)",
		`object.get(input, ["object", "x", K], C)`, "count(R)", "to_number(R)", "(R + 1)", "(1 / R)", "lower(R)", "type_name(R)", "object.keys(R)",
		"first(V)", "same(V)", "[V, V]", "{K: V}", "{K: V}[K]", "[e.a | e := R[_]]", "{k | R[k]}", "{k: e.b | some k, e in R}", "[1 | E]", "members", "keyed[K]",
		"lib.pick(V, K)", "lib.deep", "shaped(V)", "data.file", `$"{R}"`, "json.filter(R, [K])", "object.union(R, R)", "object.remove(R, [K])", "sort(R)", "upper(R)",
		"concat(K, R)", "[R, R][0]", "(V == V)")
}

// test returns an expression that binds no variable.
func (w *writer) test(depth int) string {
	return w.fill(depth, "R", "R", "not R", "not R", "V == V", "V != V", "V != C", "V = V", "V < V", "V >= V", "not V == V", "V in R", "not V in R",
		"gt(V, V)", "startswith(R, K)", "is_object(R)", "has_b(V)", "not has_b(R)", "R[_]", "R[_].a", "R[_] == V", "[R, _] = [V, R]",
		"K, V in R", "V in {C, C}", "endswith(R, K)", "contains(R, K)", "regex.match(K, R)", "glob.match(K, [], R)", "is_string(R)", "is_null(R)", "count(R) > 1",
		"object.get(R, K, false)", "equals(V, V)", "lib.holds", "lib.elements[_]", "R == R")
}

func (w *writer) body() string {
	var lines []string
	for range 1 + w.IntN(3) {
		w.named++
		name := fmt.Sprint("v", w.named)
		switch w.IntN(9) {
		case 0, 1, 2:
			line := w.fill(2, "@ := V", "@ = V", "V = @", "some @ in R", "some @, _ in R", "@ := R[_]", "some @; R[@]", `{"a": @} := R`, "[@, _] := R", "walk(R, [_, @])")
			lines, w.bound = append(lines, strings.ReplaceAll(line, "@", name)), append(w.bound, name)
		case 3:
			domain := w.reference()
			w.bound = append(w.bound, name)
			lines, w.bound = append(lines, fmt.Sprintf("every %s in %s { %s }", name, domain, w.test(1))), w.bound[:len(w.bound)-1]
		case 4:
			lines = append(lines, w.fill(2, "E", "E with input.object.x as V", "E with input.object.x.a as V", "E with helper as C", "E with first as same",
				"E with data.file.x as V", "E with input as {\"object\": {\"x\": R}}", "E with count as same"))
		case 5:
			lines = append(lines, w.fill(2, "{ E } or { E }", "{ E } and { E }", "not { e := R; e.a; E }", "{ e := R; e.a } or { e := R; e.b }"))
		default:
			lines = append(lines, w.test(2))
		}
	}
	return strings.Join(lines, "\n\t")
}

// files returns a rule, a second file of its package, and a library.
func (w *writer) files() []string {
	text := "import input.object.x.a as aliased\nimport input as whole\nimport data.library as lib\n" +
		"import future.keywords.and\nimport future.keywords.or\n" + w.pick("", "import future.keywords.not\n", "import future.keywords.not\n") +
		w.fill(0, "helper := input.object.x\n", "helper := input.pod_spec.x[K]\n", "default helper := C\nhelper := input.object.x.b if input.object.x.a\n") +
		w.fill(0, "first(x) := x.a if { x.b } else := x[0]\nsame(x) := x\nhas_b(x) if x.b\nmembers contains e.a if some e in R\nkeyed[k] := e if some k, e in R\n") +
		w.pick("", "", "gt(a, b) if a == b\n", "count(x) := x.a\n", "startswith(a, b) if a != b\n") +
		`default shaped(_) := 0` + "\n" + `shaped({"a": a, "b": _}) := a` + "\n" + `equals(x, x) := true` + "\n" +
		`_patch := {"set": {"metadata.labels.b": input.labels.a}}` + "\n" +
		`_mended(m) := {"message": m, "patch": _patch}` + "\n" +
		`_both(m, p) := {"message": m, "patch": p}` + "\n"
	for range 1 + w.IntN(2) {
		w.bound = nil
		body := w.body()
		message := w.fill(2, `"m"`, `"m"`, "json.marshal(V)")
		finding := w.pick(`{"message": @}`, `{"message": @}`, `{"message": @, "patch": _patch}`, "{\"message\": @, `patch`: _patch}", `_mended(@)`,
			`_both(@, _patch)`, `object.union({"message": @}, {"patch": _patch})`)
		text += fmt.Sprintf("findings contains %s if {\n\t%s\n}\n", strings.Replace(finding, "@", message, 1), body)
	}
	second := w.fill(0, "other := input.object.x[K]", "other := input.pod_spec.x", "other := 1\nfindings contains {\"message\": \"second\"} if input.pod_spec.x[K] == C")
	library := w.fill(0, "part := input.object.x[K]\ndeep.head := input.pod_spec.x[K]\ndeep.each[k] := 1 if input.object.x[k].a\n"+
		"pick(x, k) := x[k]\nholds if input.object.x[K] != C\nelements contains e if some e in input.object.x[K]")
	return []string{
		rule("made_up", "kinds: [Deployment], severity: deny, parameters: {p: [1, {a: 2}]}", text),
		"package rules.made_up\n" + second, "package library\n" + library,
	}
}

func (w *writer) data(depth int) string {
	if depth == 0 {
		return w.fill(0, "C")
	}
	return fmt.Sprintf(w.pick(`{"a": %[1]s, "b": %[2]s}`, `{"a": %[1]s, "b": %[2]s}`, `{"b": %[1]s, "é": %[2]s}`, "[%[1]s, %[2]s]"), w.data(depth-1), w.data(w.IntN(depth)))
}

// object writes its x into the JSON, so that numbers and escaped keys stay as they are spelt.
func (w *writer) object(t *testing.T) *object.Object {
	usual := sample.Object(t, workload{
		Meta: w.pick("", "labels: {a: a}", "labels: {a: a}, managedFields: [{fieldsV1: {a: {}}}]"), Container: w.pick("", "env: [{name: a, value: a}]"),
		Pod: "x: " + w.data(2), Resources: w.pick("", "{}"), Declares: w.pick("", "threads=2; per-thread-mib=1"),
	})
	x := strings.ReplaceAll(w.data(3), `"b":`, w.pick(`"b":`, `"b":`, `"\u0062" :`))
	o, err := object.Decode(fmt.Appendf(nil, `{"x": %s, %s`, x, usual.Raw[1:]), usual.APIVersion, usual.Kind, usual.Namespace)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// outcome is each message, with whether it has a patch; or that the rule failed.
func outcome(messages []string, failed bool) string {
	if slices.Sort(messages); failed {
		return "failed"
	}
	return strings.Join(slices.Compact(messages), "\n")
}

// plainOutcome gives OPA all of the input, with the object decoded by encoding/json.
func plainOutcome(t *testing.T, plain rego.PreparedEvalQuery, e *Engine, ledger *budget.Ledger, o *object.Object) string {
	input := ast.MustJSON(e.Input(ledger, o, e.Rule("made-up")).Value).(map[string]any)
	input["object"] = util.MustUnmarshalJSON(o.Raw)
	results, err := plain.Eval(t.Context(), rego.EvalInput(input))
	if err != nil {
		return outcome(nil, true)
	}
	var found []struct {
		Message string
		Patch   any
	}
	if err := json.Unmarshal(util.MustMarshalJSON(results[0].Expressions[0].Value), &found); err != nil {
		t.Fatal(err)
	}
	var messages []string
	for _, f := range found {
		messages = append(messages, fmt.Sprint(f.Message, f.Patch != nil))
	}
	return outcome(messages, false)
}

// bothOf loads some Rego and one data file into the engine, and into plain OPA.
func bothOf(t *testing.T, files []string, data string) (e *Engine, plain rego.PreparedEvalQuery, err, plainErr error) {
	own := Options{Deadline: time.Minute, Data: []DataFile{{policies.File{Name: "data.json", Text: data}, "file/"}}}
	options := []func(*rego.Rego){
		rego.Query("data.rules.made_up.findings"), rego.StrictBuiltinErrors(true),
		rego.Store(inmem.NewFromReader(strings.NewReader(`{"file": ` + data + "}"))),
		// The one stated difference: a patch that is undefined is null.
		rego.Module("null.rego", "package rules.made_up\ndefault _patch := null"),
	}
	for i, text := range files {
		name := fmt.Sprint(i, ".rego")
		own.Custom, options = append(own.Custom, policies.File{Name: name, Text: text}), append(options, rego.Module(name, text))
	}
	e, err = New(own)
	plain, plainErr = rego.New(options...).PrepareForEval(t.Context())
	return e, plain, err, plainErr
}

func TestARuleMeansWhatItMeansToOPA(t *testing.T) {
	var loaded, withFindings, skipped int
	ledger := budget.New(sample.Object(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+sample.Object(t, workload{}).Namespace+", labels: {a: a}}}"))
	for seed := *firstSeed; loaded < *madeUp; seed++ {
		if int(seed-*firstSeed) > 5**madeUp {
			t.Fatal("too few rules compile")
		}
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 0)), plain: seed%2 == 0}
		files, data := w.files(), `{"x": `+w.data(3)+"}"
		text := strings.Join(files, "\n") + "\n" + data
		e, plain, err, plainErr := bothOf(t, files, data)
		// The engine refuses more: what the schema rules out, and data that nothing defines.
		if (err == nil) != (plainErr == nil) && !refusedOnPurpose.MatchString(fmt.Sprint(err)) {
			t.Fatalf("seed %d: the engine says %v, and OPA %v, of\n%s", seed, err, plainErr, text)
		} else if err != nil {
			continue
		}
		loaded++
		r := e.Rule("made-up")
		for range 12 {
			o := w.object(t)
			ev := e.Evaluate(facts.Subject{Ledger: ledger, Object: o}, User{}, time.Now(), config.MutationOverwrite)
			var messages []string
			found := ev.Findings(r)
			for _, f := range found {
				messages = append(messages, fmt.Sprint(f.Message, f.Patch != nil && r.CanPatch()))
			}
			failed := len(found) > 0 && found[0].Failed
			if got, want := outcome(messages, failed), plainOutcome(t, plain, e, ledger, o); got != want {
				t.Fatalf("seed %d: the engine gives %q, and OPA %q, for\n%s\n%s", seed, messages, want, o.Raw, text)
			}
			if len(found) > 0 && !failed {
				withFindings++
			} else if !r.plan.Guard.passes(ev.inputOf(r, ev.Settings)) {
				skipped++
			}
		}
	}
	counts := fmt.Sprintf("%d rules loaded; %d evaluations had findings, and %d were skipped", loaded, withFindings, skipped)
	if t.Log(counts); min(withFindings, skipped) < loaded {
		t.Error("too little was compared")
	}
}
