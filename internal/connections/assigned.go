package connections

import (
	"slices"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

var assignment = settings.Pattern(`(?:^|[\s;&|(])(export\s+)?([A-Za-z_]\w*)=`)

var branch = settings.Pattern(`\b(if|case|for|while)\s|\|\|`)

// assigned returns the variables that the command sets, as its last program sees them.
func (c *container) assigned() (found []settings.Setting) {
	const mostAssignments = 64
	calls := slices.DeleteFunc(slices.Clone(c.process.Calls()), func(call shell.Call) bool {
		return call.Is(shell.Mentioner|shell.Idler) || slices.Contains([]string{"", shell.Assignment, "wait"}, call.Program)
	})
	text := strings.Join(slices.Concat(c.Command, c.Args), " ")
	if len(calls) == 0 || !strings.Contains(text, "=") {
		return nil
	}
	last, branches := calls[len(calls)-1], branch().MatchString(text)
	for _, match := range assignment().FindAllStringSubmatch(text, mostAssignments) {
		name := match[2]
		before, inherited := c.Lookup(name)
		value, changed := seenBy(last, name, before)
		// A variable that is only assigned stays in the shell.
		passed := inherited || match[1] != "" || last.Is(shell.EnvWrapper)
		for _, s := range c.Flags([]string{"-D" + name + "=" + value}, settings.Origin{Place: settings.InCommand}) {
			if !changed {
				// It is set for another program, which may be the one that connects.
				if s, _ = c.Variable(name); !slices.ContainsFunc(calls, func(call shell.Call) bool { _, other := seenBy(call, name, before); return other }) {
					continue
				}
			}
			if s.Unsure = s.Unsure || branches || !passed || !changed; s.Name != "" {
				found = append(found, s)
			}
		}
	}
	return found
}

func seenBy(call shell.Call, name, before string) (value string, changed bool) {
	value, _ = call.Env(name)
	for _, arg := range call.Args {
		if own, sets := strings.CutPrefix(arg, name+"="); sets && call.Is(shell.EnvWrapper) {
			value = own
		}
	}
	return value, value != before
}

// doubtReferences marks what was filled in from a variable that the command then changes.
func doubtReferences(all items, assigned []settings.Setting) items {
	for _, it := range all {
		it.Unsure = it.Unsure || slices.ContainsFunc(assigned, func(s settings.Setting) bool { return s.Name == it.Variable })
	}
	return all
}
