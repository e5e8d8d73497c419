package connections

import (
	"slices"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

// commandWords returns the words of the container's name and command, each between spaces.
func (c *container) commandWords() string {
	words := settings.Words(c.Spec.Name)
	for _, call := range c.process.Calls() {
		words = append(words, settings.Words(call.Program+" "+call.Line())...)
	}
	return " " + strings.Join(words, " ") + " "
}

// What each sign of a framework weighs. A setting that is an application's own weighs more than one of a library.
const (
	byHint             = 1
	byScheme           = 2
	byRuntime          = 4
	bySetting          = 6
	byCommand          = 12
	byApplicationsOwn  = 16
	byImage            = 32
	byUnconditionalKey = 128
)

// framework returns the entry that the container shows most clearly, or an empty one.
func (s sizer) framework(service string) *Framework {
	best, most := &noFramework, 0
	for i := range s.tables.Pools {
		if f := &s.tables.Pools[i]; family(f.Service) == service {
			if weight := s.weigh(f) + count(s.isHinted(f))*byHint; weight > most {
				best, most = f, weight
			}
		}
	}
	return best
}

var noFramework Framework

func (s sizer) weigh(f *Framework) int {
	if f.unconditional() {
		return count(s.all.find(f.Size) != nil || s.all.find(f.Host) != nil) * byUnconditionalKey
	}
	isApplication, setting := len(f.Images) > 0, bySetting
	if isApplication {
		setting = byApplicationsOwn
	}
	weight := count(s.Image.IsOneOf(f.Images))*byImage + count(s.all.find(f.Signs) != nil)*setting +
		count(slices.Contains(f.Runtimes, s.workers.Runtime))*byRuntime + count(slices.ContainsFunc(s.all, f.hasScheme))*byScheme
	mode := s.all.find(f.CommandEnv)
	commanded := slices.ContainsFunc(f.Commands, func(word string) bool {
		return strings.Contains(s.command, " "+word+" ") || mode != nil && mode.Value == word
	})
	// One of an application's programs takes both the application and the command.
	if isApplication && len(f.Commands) > 0 && (!commanded || weight == 0) {
		return 0
	}
	return weight + count(commanded)*byCommand
}

// isHinted passes over a hint beside a runtime, whose container may only share a ConfigMap with the framework's.
func (s sizer) isHinted(f *Framework) bool {
	return s.workers.Runtime == "" && s.all.find(f.Hints) != nil || slices.ContainsFunc(f.Arguments, func(ending string) bool {
		return slices.ContainsFunc(s.process.Calls(), func(call shell.Call) bool {
			return slices.ContainsFunc(call.Args, func(arg string) bool { return strings.HasSuffix(arg, ending) })
		})
	})
}

func (f *Framework) hasScheme(it *item) bool {
	return it != nil && it.located && it.database && slices.ContainsFunc(f.Schemes, func(scheme string) bool { return strings.HasPrefix(it.location.scheme, scheme) })
}

// owns reports an address that the framework itself reads.
func (f *Framework) owns(it *item) bool {
	return it != nil && (it.isOneOf(f.Host) || it.isOneOf(f.Signs) || f.hasScheme(it))
}
