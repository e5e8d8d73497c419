package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script is the state of one shell: it takes every branch, in order, and keeps the variables that it sees set.
type script struct {
	*walk
	outer     Env
	variables map[string]string
	arguments []string // $0, $1, ...
	depth     int
}

var asVariables = strings.NewReplacer("\x00", "${", "\x01", "}")

func (w *walk) script(text string, env Env, arguments []string, depth int) {
	if text == "" || len(text) > longestScript || depth > deepestNesting {
		return
	}
	s := &script{walk: w, outer: env, variables: map[string]string{}, arguments: arguments, depth: depth}
	// The parser drops NUL, which marks what is unknown, so that goes back to being a variable.
	text = asVariables.Replace(text)
	// A shell also runs the statements before a syntax error, and the parser returns those along with it.
	file, _ := syntax.NewParser().Parse(strings.NewReader(text), "")
	for _, statement := range file.Stmts {
		s.run(statement)
	}
}

// environment returns the variables as they are now.
func (s *script) environment() Env {
	if len(s.variables) == 0 {
		return s.outer
	}
	variables := maps.Clone(s.variables)
	return func(name string) (string, bool) {
		if value, set := variables[name]; set {
			return value, true
		}
		return s.outer(name)
	}
}

func (s *script) run(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if len(s.calls) >= mostCalls {
			return false
		}
		switch node := node.(type) {
		case *syntax.Stmt:
			return s.statement(node)
		case *syntax.Assign:
			s.assign(node)
			return false
		case *syntax.WordIter:
			if words := s.fields(node.Items); len(words) > 0 {
				s.set(node.Name.Value, words[0])
			}
			return false
		}
		return true
	})
}

// statement records a simple command. It reports whether there is more inside to walk.
func (s *script) statement(statement *syntax.Stmt) bool {
	simple, isSimple := statement.Cmd.(*syntax.CallExpr)
	if isSimple && len(simple.Args) == 0 || !isSimple && len(statement.Redirs) == 0 {
		return true
	}
	call := Call{Env: s.environment(), Background: statement.Background}
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Hdoc != nil:
			call.Stdin = s.text(redirect.Hdoc)
		case redirect.Op == syntax.WordHdoc:
			call.Stdin = s.text(redirect.Word)
		default:
			call.Files = append(call.Files, s.text(redirect.Word))
		}
	}
	if !isSimple {
		s.command(call, nil, s.depth)
		if statement.Cmd != nil {
			s.run(statement.Cmd)
		}
		return false
	}
	for _, assign := range simple.Assigns {
		call.Env = call.Env.with(assign.Name.Value, s.text(assign.Value))
	}
	s.command(call, s.fields(simple.Args), s.depth)
	return false
}

func (s *script) assign(assign *syntax.Assign) {
	switch {
	case assign.Name == nil || assign.Naked:
	case assign.Append:
		earlier, _ := s.lookup(assign.Name.Value)
		s.set(assign.Name.Value, earlier+s.text(assign.Value))
	default:
		s.set(assign.Name.Value, s.text(assign.Value))
	}
}

func (s *script) set(name, value string) {
	const mostVariables = 256
	if len(s.variables) < mostVariables {
		s.variables[name] = clip(value)
		// A script often passes flags to a program in a variable, as with JAVA_OPTS.
		s.calls = append(s.calls, Call{Program: Assignment, Args: []string{clip(value)}, Env: s.outer})
	}
}

func (s *script) lookup(name string) (string, bool) {
	if value, set := s.variables[name]; set {
		return value, true
	}
	if position, err := strconv.ParseUint(name, 10, 16); err == nil && int(position) < len(s.arguments) {
		return s.arguments[position], true
	}
	return s.outer(name)
}

// fields expands words into arguments, splitting what an unquoted variable brings.
func (s *script) fields(words []*syntax.Word) (fields []string) {
	const mostFields = 4096
	for _, word := range words {
		if len(fields) > mostFields {
			break
		}
		if isAllArguments(word.Parts) {
			fields = append(fields, s.arguments[min(1, len(s.arguments)):]...)
			continue
		}
		splits := slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool { _, is := part.(*syntax.ParamExp); return is })
		if text := s.text(word); splits {
			fields = append(fields, strings.Fields(text)...)
		} else {
			fields = append(fields, text)
		}
	}
	return fields
}

func isAllArguments(parts []syntax.WordPart) bool {
	if len(parts) != 1 {
		return false
	}
	if quoted, is := parts[0].(*syntax.DblQuoted); is {
		return isAllArguments(quoted.Parts)
	}
	parameter, is := parts[0].(*syntax.ParamExp)
	return is && parameter.Param != nil && (parameter.Param.Value == "@" || parameter.Param.Value == "*")
}

func (s *script) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return s.join(word.Parts)
}

var unescape = strings.NewReplacer(`\"`, `"`, `\$`, `$`, `\\`, `\`, `\ `, ` `, `\'`, `'`, `\&`, `&`, `\?`, `?`)

func (s *script) join(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		if text.Len() > longestScript {
			break
		}
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape.Replace(part.Value))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(s.join(part.Parts))
		case *syntax.ParamExp:
			text.WriteString(s.parameter(part))
		case *syntax.CmdSubst:
			text.WriteString(s.output(part))
		case *syntax.ArithmExp:
			text.WriteString(s.arithmetic(part.X))
		default:
			s.run(part)
			text.WriteString(Unknown(""))
		}
	}
	return text.String()
}

func (s *script) parameter(p *syntax.ParamExp) string {
	if p.Param == nil {
		return Unknown("")
	}
	value, set := s.lookup(p.Param.Value)
	if p.Exp != nil {
		switch p.Exp.Op {
		case syntax.DefaultUnsetOrNull, syntax.AssignUnsetOrNull, syntax.DefaultUnset, syntax.AssignUnset:
			if value == "" {
				value, set = s.text(p.Exp.Word), true
			}
			if p.Exp.Op == syntax.AssignUnsetOrNull || p.Exp.Op == syntax.AssignUnset {
				s.set(p.Param.Value, value)
			}
		case syntax.AlternateUnsetOrNull, syntax.AlternateUnset:
			if value == "" {
				return ""
			}
			return s.text(p.Exp.Word)
		case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		default:
			set = value == Self
		}
	}
	if !set || p.Length || p.Slice != nil || p.Repl != nil {
		return Unknown(p.Param.Value)
	}
	return value
}

// output records the calls in $(...), and returns what is known of their output.
func (s *script) output(substitution *syntax.CmdSubst) string {
	first := len(s.calls)
	for _, statement := range substitution.Stmts {
		s.run(statement)
	}
	if first == len(s.calls) {
		return Unknown("")
	}
	switch call := s.calls[first]; {
	case call.Is(HostPrinter):
		return Self
	case call.Is(CPUPrinter):
		return NodeCPUs
	default:
		// $(DB_HOST) that the kubelet fills from envFrom looks like a command to a parser.
		return Unknown(call.Program)
	}
}

// arithmetic evaluates sums and products of known numbers, such as $((2 * CORES + 1)).
func (s *script) arithmetic(expression syntax.ArithmExpr) string {
	switch e := expression.(type) {
	case *syntax.ParenArithm:
		return s.arithmetic(e.X)
	case *syntax.Word:
		text := s.text(e)
		if value, set := s.lookup(text); set && syntax.ValidName(text) {
			return value
		}
		return text
	case *syntax.BinaryArithm:
		left, right := s.arithmetic(e.X), s.arithmetic(e.Y)
		if left == NodeCPUs || right == NodeCPUs {
			return NodeCPUs
		}
		x, errX := strconv.ParseInt(left, 10, 32)
		y, errY := strconv.ParseInt(right, 10, 32)
		results := map[syntax.BinAritOperator]int64{syntax.Add: x + y, syntax.Sub: x - y, syntax.Mul: x * y}
		if y != 0 {
			results[syntax.Quo] = x / y
		}
		if result, known := results[e.Op]; known && errX == nil && errY == nil {
			return strconv.FormatInt(result, 10)
		}
	}
	return Unknown("")
}
