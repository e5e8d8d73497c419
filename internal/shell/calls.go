package shell

import (
	"slices"
	"strings"
)

// Limits on the work that one command line can cause.
const (
	deepestNesting = 6
	longestScript  = 64 << 10
	mostCalls      = 2000
)

// Assignment stands as the program of a call that sets a variable. Its one argument is the value.
const Assignment = "="

// Call is one program that is run.
type Call struct {
	Program string // its base name
	Args    []string
	Stdin   string   // a here-document or here-string
	Files   []string // the targets of its redirections
	Env     Env
	// The script goes on beside it.
	Background bool
	traits     Trait
}

// Is reports whether the program has any of some traits. The calls of a Shell's script, or of what a Wrapper runs, follow it.
func (c Call) Is(traits Trait) bool { return c.traits&traits != 0 }

// Line returns the arguments as one text.
func (c Call) Line() string { return strings.Join(c.Args, " ") }

// Calls returns the calls that a command line makes, in order.
func (r *Reader) Calls(argv []string, env Env) []Call {
	w := walk{Reader: r}
	w.command(Call{Env: env}, argv, 0)
	return w.calls
}

type walk struct {
	*Reader
	calls []Call
}

// command records one command line. call brings its environment and redirections.
func (w *walk) command(call Call, argv []string, depth int) {
	if depth > deepestNesting || len(w.calls) >= mostCalls {
		return
	}
	if len(argv) > 0 {
		call.Program, call.Args = ProgramName(argv[0]), argv[1:]
	}
	call.traits = w.traitsOf(call.Program)
	w.calls = append(w.calls, call)
	call.Files = nil
	switch {
	case call.Program == "eval":
		w.script(call.Line(), call.Env, nil, depth+1)
	case call.Is(Shell), call.Program == ImageEntrypoint && len(call.Args) > 0 && call.Args[0] == "-c":
		w.shell(call, depth)
	case call.Program == "command" && slices.ContainsFunc(call.Args, func(arg string) bool { return arg == "-v" || arg == "-V" }):
		// It only looks the program up.
	case call.Is(Wrapper):
		w.wrapped(call, depth)
	}
}

// shell follows sh -c SCRIPT in any spelling (-ec, -c -e, -o pipefail -c), a script on stdin, or a script file.
func (w *walk) shell(call Call, depth int) {
	inline := false
	for i := 0; i < len(call.Args); i++ {
		switch arg := call.Args[i]; {
		case strings.HasPrefix(arg, "--") || arg == "-":
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			inline = inline || strings.Contains(arg, "c")
			if strings.ContainsAny(arg, "oO") {
				i++
			}
		case inline:
			w.script(arg, call.Env, call.Args[i+1:], depth+1)
			return
		case !call.Is(UserWrapper):
			w.command(call, call.Args[i:], depth+1)
			return
		}
	}
	w.script(call.Stdin, call.Env, nil, depth+1)
}

func (w *walk) wrapped(call Call, depth int) {
	for i, arg := range call.Args {
		name, value, assigns := strings.Cut(arg, "=")
		// A user is often named like a program: gosu postgres.
		isUser := i == 0 && call.Is(UserWrapper) || w.IsValue(call, i)
		switch traits := w.traitsOf(ProgramName(arg)); {
		case assigns && !strings.HasPrefix(arg, "-") && !strings.ContainsAny(name, " (\n"):
			call.Env = call.Env.with(name, value)
		case strings.ContainsAny(arg, " (\n"):
			return // inline code, whose arguments follow
		case !assigns && !isUser && traits&(Known|Wrapper|Shell) != 0:
			w.command(call, call.Args[i:], depth+1)
			return
		case traits&Mentioner != 0:
			return
		}
	}
}

// Option returns the last value that the call gives any of the flags, as -w 4, -w4, --workers 4 or --workers=4.
func Option(args, flags []string) (value string, found bool) {
	for i, arg := range args {
		for _, flag := range flags {
			rest, matches := strings.CutPrefix(arg, flag)
			switch {
			case !matches:
			case rest == "" && i+1 < len(args):
				value, found = args[i+1], true
			case strings.HasPrefix(rest, "="):
				value, found = rest[1:], true
			case len(flag) == 2 && rest != "":
				value, found = rest, true
			}
		}
	}
	return value, found
}

// HasLongFlag reports a call that is given one of some words as --word.
func HasLongFlag(calls []Call, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(calls, func(call Call) bool { return slices.Contains(call.Args, "--"+word) })
	})
}
