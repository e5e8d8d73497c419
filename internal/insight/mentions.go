package insight

import (
	"iter"
	"slices"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Mention is a place in a container's settings that names the host of a budget.
type Mention struct {
	Budget string `json:"budget"`
	// The name of the variable; absent for an argument.
	Variable string `json:"variable,omitempty"`
	Field    string `json:"field"`
}

// Mentions returns the first place where the container names each budget's host.
func (c *Container) Mentions(budgetAt func(host string) string) (mentions []Mention) {
	scan := func(text, variable string, origin settings.Origin) {
		for host := range hostsIn(text) {
			budget := budgetAt(host)
			if budget != "" && !slices.ContainsFunc(mentions, func(m Mention) bool { return m.Budget == budget }) {
				mentions = append(mentions, Mention{budget, variable, c.settings.Field(origin)})
			}
		}
	}
	scanSetting := func(s settings.Setting) {
		if strings.ContainsAny(s.Value, ".:") || !namesSomethingElse(s.Name) {
			scan(s.Value, s.Name, s.Origin)
		}
	}
	for i := range c.Env {
		// The name in what stands for an unknown value is no host.
		if s := c.settings.Own(i); c.Env[i].ValueFrom == nil || !shell.IsUnknown(s.Value) {
			scanSetting(s)
		}
	}
	for _, arg := range slices.Concat(c.Command, c.Args) {
		scan(arg, "", inCommand)
	}
	for _, s := range c.settings.Variables() {
		if s.Place == settings.InEnvFrom {
			scanSetting(s)
		}
	}
	for _, file := range c.settings.Files() {
		for _, s := range file.Settings {
			scanSetting(s)
		}
	}
	return mentions
}

// namesSomethingElse reports a variable whose bare value, such as postgres, is a user or a database and no host.
func namesSomethingElse(variable string) bool {
	last := strings.ToUpper(variable[strings.LastIndexAny(variable, "_.")+1:])
	return slices.Contains([]string{"NAME", "USER", "USERNAME", "PASSWORD", "DB", "DATABASE", "TYPE", "DRIVER", "ENGINE", "ADAPTER", "DIALECT"}, last)
}

// hostsIn yields the runs of host name characters that stand where a host can: not as a scheme, a user or a path.
func hostsIn(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start < len(text); {
			end := start
			for end < len(text) && isHostCharacter(text[end]) {
				end++
			}
			if end > start && isPlaceOfHost(text[:start], text[end:]) && !yield(text[start:end]) {
				return
			}
			start = end + 1
		}
	}
}

func isPlaceOfHost(before, after string) bool {
	if strings.HasPrefix(after, "://") || strings.HasPrefix(after, "@") {
		return false
	}
	if !strings.HasSuffix(before, "//") {
		return !strings.HasSuffix(before, "/")
	}
	authority, _, _ := strings.Cut(after[:min(len(after), 256)], "/")
	return !strings.Contains(authority, "@")
}

func isHostCharacter(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_'
}
