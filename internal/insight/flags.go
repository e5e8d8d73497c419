package insight

import (
	"slices"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

// The ranks of the places that hold a runtime's flags. The highest wins.
const (
	rankIgnored = iota
	rankWeak    // and one more for each later entry of weak_env
	rankFile    = 100 + iota
	rankImage
	rankCommand
	rankArgumentFile
	rankStrong
)

// flagSource is some text that may hold a runtime's flags.
type flagSource struct {
	text     string
	variable *settings.Setting // nil for the command
	rank     int
	certain  bool
}

// flagSources returns the variables and the calls that hold one of a runtime's heap flags.
func (c *Container) flagSources(setting *HeapSetting) (sources []flagSource) {
	holds := func(text string) bool { return settings.ContainsAny(text, setting.allFlags) }
	variables := c.settings.Variables()
	for i := range variables {
		if v := &variables[i]; holds(v.Value) && v.HoldsFlags() {
			if source, meant := c.variableSource(setting, v); meant {
				sources = append(sources, source)
			}
		}
	}
	sources = append(sources, c.fileSources(setting, holds)...)
	for _, call := range c.calls {
		switch {
		case call.Is(shell.Mentioner|shell.Shell) || !slices.ContainsFunc(call.Args, holds):
		case slices.Contains(setting.Programs, call.Program):
			end := setting.endOfFlags(call.Args)
			sources = append(sources,
				flagSource{text: strings.Join(call.Args[:end], " "), rank: rankCommand, certain: !c.settings.CommandUnsure()},
				flagSource{text: strings.Join(call.Args[end:], " "), rank: rankIgnored})
		case c.runs(setting.Programs) && call.Program != shell.Assignment:
			// A wrapper's arguments, which are read again where they reach the runtime.
			sources = append(sources, flagSource{text: call.Line(), rank: rankIgnored})
		default:
			sources = append(sources, flagSource{text: call.Line(), rank: rankCommand})
		}
	}
	return sources
}

func (c *Container) fileSources(setting *HeapSetting, holds func(string) bool) (sources []flagSource) {
	for _, file := range c.settings.Files() {
		isOptions := len(file.Settings) == 1 && file.Settings[0].Name == setting.optionsField()
		if isOptions && holds(file.Settings[0].Value) && (c.runs(setting.Programs) || !c.runsSomethingElse()) {
			sources = append(sources, c.fileSource(setting, &file))
		}
	}
	return sources
}

// fileSource ranks a file of options. The runtime reads it where its command has @file; else an image's script may.
func (c *Container) fileSource(setting *HeapSetting, file *settings.File) flagSource {
	source := flagSource{text: file.Settings[0].Value, variable: &file.Settings[0], rank: rankFile}
	for _, call := range c.calls {
		if !slices.Contains(setting.Programs, call.Program) {
			continue
		}
		flags := call.Args[:setting.endOfFlags(call.Args)]
		at := slices.Index(flags, "@"+file.Path)
		if at < 0 {
			source.rank = rankIgnored
			continue
		}
		source.rank = rankArgumentFile
		source.certain = !c.settings.CommandUnsure() && !source.variable.Unsure && !slices.ContainsFunc(flags[at+1:], func(arg string) bool { return strings.HasPrefix(arg, "@") })
		if slices.ContainsFunc(flags[at+1:], func(arg string) bool { return settings.ContainsAny(arg, setting.Flags) }) {
			source.rank = rankFile // what follows it on the command line beats it
		}
		return source
	}
	return source
}

// endOfFlags returns the index of the script or archive, after which the arguments are the application's.
func (s *HeapSetting) endOfFlags(args []string) int {
	for i, arg := range args {
		isValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=")
		isScript := slices.ContainsFunc(s.Scripts, func(ending string) bool { return strings.HasSuffix(arg, ending) })
		if !strings.HasPrefix(arg, "-") && (isScript && !isValue || i > 0 && slices.Contains(s.ScriptFlags, args[i-1])) {
			return i
		}
	}
	return len(args)
}

// variableSource ranks a variable. It is not meant for a container that only shares a ConfigMap with the runtime's.
func (c *Container) variableSource(setting *HeapSetting, v *settings.Setting) (source flagSource, meant bool) {
	source = flagSource{text: v.Value, variable: v, rank: rankImage, certain: true}
	direct := c.runs(setting.Programs)
	switch weak := slices.Index(setting.WeakEnv, v.Name); {
	case slices.Contains(setting.StrongEnv, v.Name):
		source.rank = rankStrong
	case weak >= 0:
		source.rank, source.certain = rankWeak+weak, !c.mayOverride(setting, v)
	case direct:
		source.rank, source.certain = rankIgnored, false
	default:
		source.certain = c.settings.RunsAsBuilt() && c.hasImage(setting.ImageEnv[v.Name])
	}
	other := !direct && c.runsSomethingElse()
	source.certain = source.certain && !other && !v.Overridable
	return source, !other || v.Place != settings.InEnvFrom
}

// mayOverride reports a call of the runtime with flags that cannot be read, or with another value for the variable.
func (c *Container) mayOverride(setting *HeapSetting, v *settings.Setting) bool {
	return slices.ContainsFunc(c.calls, func(call shell.Call) bool {
		if !slices.Contains(setting.Programs, call.Program) {
			return false
		}
		value, _ := call.Env(v.Name)
		return value != v.Value || slices.ContainsFunc(call.Args[:setting.endOfFlags(call.Args)], func(arg string) bool {
			return shell.IsUnknown(arg) && !strings.HasPrefix(arg, "-")
		})
	})
}

// runsSomethingElse reports a plain image, or a command that ends in a known tool or interpreter.
func (c *Container) runsSomethingElse() bool {
	if plain := c.hasImage(c.PlainImages); plain || len(c.calls) == 0 || c.runsScript() {
		return plain
	}
	call := c.calls[len(c.calls)-1]
	last := call.Program
	isServer := slices.ContainsFunc(c.Services, func(s Service) bool { return slices.Contains(s.Programs, last) })
	return call.Is(shell.Known) && !isServer && (!call.Is(shell.Wrapper) || slices.Contains(c.Interpreters, last)) && runtimeOf(call, c.outerRuntimes()) == nil
}
