package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/print"

	"headroom/internal/facts"
)

// program is a module and what it needs, compiled. Each rule has its own, so that a run which needs few starts quickly.
type program struct {
	compiler *ast.Compiler
	data     *documents
	path     ast.Ref // of the module's package
	canPatch bool
	custom   bool // it has custom Rego in it
	// Those of a rule.
	findings, follows query
}

func (p *program) ref(name string) ast.Ref { return p.path.Append(ast.StringTerm(name)) }

// plan is what the engine learns from a compiled rule, to spare it work.
type plan struct {
	Guard      guard       `json:"guard"`
	Reads      *facts.Part `json:"reads"`
	CanPatch   bool        `json:"can_patch,omitzero"`
	HasFollows bool        `json:"has_follows,omitzero"`
}

func (p *program) plan() *plan {
	findings, follows := p.definitions(findingsName), p.definitions(followsName)
	reads := partRead(p.compiler, slices.Concat(findings, follows))
	reads.Settle()
	return &plan{guardOf(findings), reads, p.canPatch || len(follows) > 0, len(follows) > 0}
}

const resultVar = ast.Var("result")

// query is one prepared question to a program.
type query struct {
	*program
	queryCompiler ast.QueryCompiler
	body          ast.Body
}

func (p *program) prepare(ref ast.Ref) (q query, err error) {
	q = query{program: p, queryCompiler: p.compiler.QueryCompiler()}
	q.body, err = q.queryCompiler.Compile(ast.NewBody(ast.Equality.Expr(ast.NewTerm(ref), ast.NewTerm(resultVar))))
	return q, plain(err)
}

// evaluate returns nil for a result that is undefined.
func (e *Engine) evaluate(q query, input *ast.Term, dog *watchdog) (result *ast.Term, err error) {
	dog.start()
	defer dog.stop()
	evaluation := topdown.NewQuery(q.body).WithCompiler(q.compiler).WithQueryCompiler(q.queryCompiler).
		WithStore(q.data.store).WithTransaction(q.data.txn).WithInput(input).WithCancel(dog).
		WithMetrics(metrics.NoOp()).WithStrictBuiltinErrors(true).WithPrintHook(printHook(e.options.Print))
	if !q.custom {
		evaluation = evaluation.WithVirtualCache(rulesOnly{topdown.NewVirtualCache()})
	}
	if e.tracer != nil {
		evaluation = evaluation.WithQueryTracer(e.tracer)
	}
	err = evaluation.Iter(context.Background(), func(bindings topdown.QueryResult) error { result = bindings[resultVar]; return nil })
	if dog.reason != nil {
		return nil, dog.reason
	}
	return result, withoutOperands(err)
}

// rulesOnly keeps the values of rules, and not those of calls. The built-in functions are cheaper to call again than to
// look up by their arguments.
type rulesOnly struct{ topdown.VirtualCache }

func isCall(key ast.Ref) bool { _, isRef := key[0].Value.(ast.Ref); return isRef }

func (c rulesOnly) Get(key ast.Ref) (*ast.Term, bool) {
	if isCall(key) {
		return nil, false
	}
	return c.VirtualCache.Get(key)
}

func (c rulesOnly) Put(key ast.Ref, value *ast.Term) {
	if !isCall(key) {
		c.VirtualCache.Put(key, value)
	}
}

// withoutOperands keeps a builtin's complaint from echoing its input, which may be an env value.
func withoutOperands(err error) error {
	failure, ok := errors.AsType[*topdown.Error](err)
	if !ok || failure.Location == nil {
		return err
	}
	// What follows the first line is the values that were in conflict.
	message, _, _ := strings.Cut(failure.Message, ":\n")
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
