package settings

import (
	"slices"
	"strings"

	"headroom/internal/shell"
)

var (
	action       = Pattern(`\{\{.*?\}\}|<%.*?%>`)
	controlLine  = Pattern(`(?m)^[ \t]*(\{\{.*\}\}|<%.*%>)[ \t]*$`)
	envInAction  = Pattern(`(?:ENV(?:\.fetch\(|\[)\s*["']|\benv\s+"|\.Env\.)(\w+)["']?[\s\])]*(?:(?:,|\{|\|\||\|\s*default)?\s*["']?([\w.-]+)["']?[\s)}]*(?:\.to_i)?\s*(?:-?%>|-?\}\}))?`)
	arithmetic   = Pattern(`\s[-+*/]\s|\?|\bif\b`)
	bareName     = Pattern(`\$[A-Za-z_]\w*|os\.environ/\w+`)
	withFallback = Pattern(`\$\{(\w+):?[-=]`)
	quotedLine   = Pattern("(?m)^[ \t]*[\"'`=].*$")
	anyName      = Pattern(`\$[({]*([A-Za-z_][\w.-]*)`)
)

// untemplate rewrites the actions of ERB and Go templates as ${NAME:fallback}, so that the file parses.
func untemplate(text string) (plain string, conditional bool) {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "<%") {
		return text, false
	}
	plain = controlLine().ReplaceAllString(text, "")
	return action().ReplaceAllStringFunc(plain, func(text string) string {
		match := envInAction().FindStringSubmatch(text)
		switch {
		case match == nil || arithmetic().MatchString(text) || strings.Count(text, "ENV") > 1:
			return "${}"
		case match[2] != "":
			return "${" + match[1] + ":" + match[2] + "}"
		}
		return "${" + match[1] + "}"
	}), plain != text
}

// Interpolate fills in ${NAME}, ${NAME:fallback} and $NAME, as applications do in their own settings.
// A setting that is just one reference takes the origin of that variable.
func (c *Container) Interpolate(s Setting) Setting {
	if strings.IndexByte(s.Value, '$') < 0 && !strings.HasPrefix(s.Value, "os.environ/") {
		return s
	}
	if bareName().FindString(s.Value) == s.Value {
		s.Value = "${" + strings.TrimPrefix(strings.TrimPrefix(s.Value, "$"), "os.environ/") + "}"
	}
	// From the last to the first, so that a reference within a fallback is filled in before it.
	for end, left := len(s.Value), 32; left > 0 && len(s.Value) <= longestValue; left-- {
		start := strings.LastIndex(s.Value[:end], "${")
		if start < 0 {
			break
		}
		inner, after, closed := strings.Cut(s.Value[start+2:], "}")
		if end = start; closed {
			s.Value = s.Value[:start] + c.fill(&s, inner, start == 0 && after == "") + after
		}
	}
	return s
}

func (c *Container) fill(s *Setting, reference string, whole bool) string {
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(reference, "env:"), ":")
	variable, set := c.Variable(name)
	if !set {
		variable, set = c.Variable(variableOf(name))
	}
	switch {
	case set && whole:
		s.Origin, s.Variable, s.Overridable, s.Unsure = variable.Origin, variable.Name, variable.Overridable, false
		return variable.Value
	case set:
		return variable.Value
	case hasFallback:
		s.Unsure = s.Unsure || c.CouldSet(name)
		return strings.TrimPrefix(fallback, "-")
	}
	return shell.Unknown(name)
}

// Flags returns the wanted settings among arguments: --name=value, --name value and -Dname=value.
func (c *Container) Flags(args []string, origin Origin) (found []Setting) {
	for i, arg := range args {
		name, value, joined := strings.Cut(strings.Trim(arg, `"'`), "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			if c.interest.isAddress(arg) && (i == 0 || !strings.HasPrefix(args[i-1], "-") || strings.Contains(args[i-1], "=")) {
				found = append(found, Setting{Name: "an argument", Value: arg, Origin: origin})
			}
			continue
		case joined:
			name = strings.TrimPrefix(name, "-D")
		case i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			value = args[i+1]
		default:
			continue
		}
		if len(name) <= longestName && (c.interest.wantsName(name) || c.interest.isAddress(value)) {
			found = append(found, c.Interpolate(Setting{Name: name, Value: value, Origin: origin, Unsure: origin.Place == InCommand && c.CommandUnsure()}))
		}
	}
	return found
}

// CommandUnsure reports a script that takes a fallback, as in ${WORKERS:-4}, for a variable that may be set unseen.
func (c *Container) CommandUnsure() bool {
	for _, arg := range slices.Concat(c.Command, c.Args) {
		if !strings.Contains(arg, "${") {
			continue
		}
		for _, match := range withFallback().FindAllStringSubmatch(arg, -1) {
			if _, set := c.Variable(match[1]); !set && c.CouldSet(match[1]) {
				return true
			}
		}
	}
	return false
}

// HoldsFlags reports a variable such as JAVA_OPTS.
func (s *Setting) HoldsFlags() bool { return hasFlags(s.Value) }
