package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/print"
	"github.com/open-policy-agent/opa/v1/util"

	"headroom/internal/facts"
	"headroom/policies"
)

var (
	resultVar     = ast.Var("result")
	parametersKey = ast.StringTerm("parameters")
	// There is no base data: tables are Rego. One read transaction, never closed, serves every evaluation.
	emptyStore = inmem.New()
	emptyTxn   = storage.NewTransactionOrDie(context.Background(), emptyStore)
)

// query is one prepared question to a compiler.
type query struct {
	compiler      *ast.Compiler
	queryCompiler ast.QueryCompiler
	body          ast.Body
}

func prepare(compiler *ast.Compiler, ref ast.Ref) (query, error) {
	q := query{compiler: compiler, queryCompiler: compiler.QueryCompiler()}
	var err error
	q.body, err = q.queryCompiler.Compile(ast.NewBody(ast.Equality.Expr(ast.NewTerm(ref), ast.NewTerm(resultVar))))
	return q, plain(err)
}

// run evaluates the query. The result is nil if it is undefined.
//
// It takes no context: a review that is in flight at shutdown must finish, and the deadline bounds it.
func (e *Engine) run(q query, input *ast.Term, slots chan struct{}) (result *ast.Term, err error) {
	dog := e.watch()
	defer dog.stop()
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		evaluation := topdown.NewQuery(q.body).WithCompiler(q.compiler).WithQueryCompiler(q.queryCompiler).
			WithStore(emptyStore).WithTransaction(emptyTxn).WithInput(input).WithCancel(dog.Cancel).
			WithMetrics(metrics.NoOp()).WithStrictBuiltinErrors(true).WithPrintHook(printHook(e.options.Print))
		if e.options.Tracer != nil {
			evaluation = evaluation.WithQueryTracer(e.options.Tracer)
		}
		err = evaluation.Iter(context.Background(), func(bindings topdown.QueryResult) error { result = bindings[resultVar]; return nil })
	case <-dog.cut:
		return nil, dog.reason
	}
	if err != nil && dog.Cancelled() {
		return nil, dog.reason
	}
	return result, withoutOperands(err)
}

// withoutOperands keeps a builtin's complaint from echoing its input, which may be an env value.
func withoutOperands(err error) error {
	failure, ok := errors.AsType[*topdown.Error](err)
	if !ok || failure.Location == nil {
		return err
	}
	message := failure.Message
	if builtin, _, named := strings.Cut(message, ":"); named && failure.Code == topdown.BuiltinErr {
		message = builtin + " refused its argument"
	}
	return fmt.Errorf("%s:%d: %s", failure.Location.File, failure.Location.Row, message)
}

type printHook func(line string)

func (hook printHook) Print(at print.Context, text string) error {
	if hook != nil {
		hook(fmt.Sprintf("%s: %s", at.Location, text))
	}
	return nil
}

// program is a compiled rule.
type program struct {
	findings, follows query
	reads             []int // the facts that it reads, as indexes of facts.All
}

func (e *Engine) compileRule(rule *Rule) (*program, error) {
	var schemas *ast.SchemaSet
	// The project's tests check the built-in rules against the schema, which spares every start the work.
	if e.options.Eager || e.touchesCustom(rule.Module) {
		schemas = schemaFor(rule)
	}
	compiler, err := e.compileWith(rule.Module, schemas)
	if err != nil {
		return nil, err
	}
	p, path := &program{reads: factsRead(compiler)}, rule.Module.Parsed.Package.Path
	if p.findings, err = prepare(compiler, path.Append(ast.StringTerm(findingsName))); err == nil && rule.hasFollows {
		p.follows, err = prepare(compiler, path.Append(ast.StringTerm(followsName)))
	}
	return p, err
}

// factsRead returns the facts that compiled modules name. A use of the input as a whole reads them all.
func factsRead(compiler *ast.Compiler) (read []int) {
	for _, module := range compiler.Modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			for i, fact := range facts.All {
				if ref.HasPrefix(ast.InputRootRef) && (len(ref) == 1 || !ref[1].IsGround() || ref[1].Equal(fact.Key)) {
					read = append(read, i)
				}
			}
			return false
		})
	}
	slices.Sort(read)
	return slices.Compact(read)
}

// inputOf builds an input from some facts and a rule's parameters.
func inputOf(source *facts.Source, reads []int, parameters ast.Object, patches string) (*ast.Term, error) {
	items := make([][2]*ast.Term, 0, 16)
	if patches != "" {
		items = append(items, ast.Item(patchesKey, ast.InternedTerm(patches)))
	}
	for _, i := range reads {
		term, err := source.Get(i)
		if err != nil {
			return nil, err
		}
		if term != nil {
			items = append(items, ast.Item(facts.All[i].Key, term))
		}
	}
	return ast.ObjectTerm(append(items, ast.Item(parametersKey, ast.NewTerm(parameters)))...), nil
}

// inputSchema is JSON Schema, which has no fixed shape.
var inputSchema = sync.OnceValue(func() map[string]any {
	return util.MustUnmarshalJSON(policies.InputSchema).(map[string]any)
})

// schemaFor closes the schema's parameters to the rule's own, so that a misspelt one fails at load too.
func schemaFor(rule *Rule) *ast.SchemaSet {
	own := map[string]any{}
	for _, name := range rule.ParameterNames() {
		own[name] = map[string]any{}
	}
	schema := maps.Clone(inputSchema())
	properties := maps.Clone(schema["properties"].(map[string]any))
	properties["parameters"] = map[string]any{"type": "object", "properties": own, "additionalProperties": false}
	schema["properties"] = properties
	set := ast.NewSchemaSet()
	set.Put(ast.SchemaRootRef, schema)
	return set
}
