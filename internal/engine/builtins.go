package engine

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/builtins"
	"github.com/open-policy-agent/opa/v1/types"

	"headroom/internal/capacity"
	"headroom/internal/object"
)

func init() {
	register("headroom.quantity", types.Args(types.NewAny(types.S, types.N)), types.N, quantity)
	register("headroom.mebibytes", types.Args(types.N), types.S, mebibytes)
	register("headroom.worst_gain", types.Args(types.A, types.N), types.NewObject([]*types.StaticProperty{
		types.NewStaticProperty("from", types.N), types.NewStaticProperty("pods", types.N),
	}, nil), worstGain)
}

func register(name string, args []types.Type, result types.Type, call func(operands []*ast.Term) (*ast.Term, error)) {
	ast.RegisterBuiltin(&ast.Builtin{Name: name, Decl: types.NewFunction(args, result)})
	topdown.RegisterBuiltinFunc(name, func(_ topdown.BuiltinContext, operands []*ast.Term, iter func(*ast.Term) error) error {
		value, err := call(operands)
		if err != nil {
			return err
		}
		return iter(value)
	})
}

// quantity parses as Kubernetes does, which Rego's units.parse does not: 400m is 0.4, and 1gi is an error.
func quantity(operands []*ast.Term) (*ast.Term, error) {
	text := operands[0].String()
	if quoted, isText := operands[0].Value.(ast.String); isText {
		text = string(quoted)
	}
	parsed, err := object.ParseQuantity(text)
	if err != nil {
		return nil, err
	}
	if whole, exact := parsed.AsInt64(); exact {
		return ast.InternedTerm(whole), nil
	}
	return ast.FloatNumberTerm(parsed.AsApproximateFloat64()), nil
}

func mebibytes(operands []*ast.Term) (*ast.Term, error) {
	number, err := builtins.NumberOperand(operands[0].Value, 1)
	if err != nil {
		return nil, err
	}
	bytes, _ := builtins.NumberToFloat(number).Int64()
	return ast.StringTerm(capacity.FormatMiB(bytes)), nil
}

func worstGain(operands []*ast.Term) (*ast.Term, error) {
	const longestPeriod = 24 * 60 * 60
	scaleUp := capacity.ScaleUp{Min: wholeAt(operands[0], "min"), Max: wholeAt(operands[0], "max"), Select: textAt(operands[0], "select")}
	eachElement(operands[0].Get(ast.InternedTerm("policies")), func(policy *ast.Term) {
		scaleUp.Policies = append(scaleUp.Policies, capacity.Policy{
			Type: textAt(policy, "type"), Value: wholeAt(policy, "value"), PeriodSeconds: wholeAt(policy, "period_seconds"),
		})
	})
	period, err := builtins.IntOperand(operands[1].Value, 2)
	if err != nil || period < 1 || period > longestPeriod || scaleUp.Select == "" || scaleUp.Min < 0 || scaleUp.Max > capacity.Most {
		return nil, errors.New("it takes an autoscaler's scale_up, and a period of at most a day in seconds")
	}
	gain, from := scaleUp.WorstGain(int64(period))
	return ast.ObjectTerm(ast.Item(ast.InternedTerm("pods"), ast.InternedTerm(gain)), ast.Item(ast.InternedTerm("from"), ast.InternedTerm(from))), nil
}

// Capabilities is the sandbox: no builtin that reaches the network, a file, the environment, the clock or chance.
var Capabilities = sync.OnceValue(func() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), func(b *ast.Builtin) bool {
		// A JSON schema may refer to a file or URL. The rest of these are not marked, or cannot be cut off at a deadline.
		return b.Nondeterministic || strings.HasSuffix(b.Name, "_schema") ||
			slices.Contains([]string{"http.send", "net.lookup_ip_addr", "opa.runtime", "rego.parse_module", "strings.render_template"}, b.Name)
	})
	return capabilities
})
