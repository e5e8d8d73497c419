// Package shell works out which programs a container's command or probe runs, and with what arguments.
// It runs nothing, and reads no file.
package shell

import "strings"

// Self stands for the pod's own name or address, however a script came by it.
const Self = "localhost"

// Values are cut here, so that variables which double each other cannot exhaust memory.
const longestValue = 16 << 10

// Unknown returns what stands in for a variable whose value the manifest does not show.
func Unknown(name string) string { return "\x00" + name + "\x01" }

// NodeCPUs stands in for a number that a script works out from the CPUs of the node. It is unknown too.
const NodeCPUs = "\x00node_cpus\x01"

// IsUnknown reports whether any part of a word is unknown.
func IsUnknown(word string) bool { return strings.Contains(word, "\x00") }

// Env looks up a variable.
type Env func(name string) (value string, set bool)

// with returns the environment with one more variable.
func (e Env) with(name, value string) Env {
	return func(wanted string) (string, bool) {
		if wanted == name {
			return value, true
		}
		return e(wanted)
	}
}

// Expand replaces $(NAME) as the kubelet does. A name that is not set stays as written, and $$ is one $.
func Expand(text string, env Env) string {
	if !strings.Contains(text, "$(") && !strings.Contains(text, "$$") {
		return text
	}
	var out strings.Builder
	for grown := 0; ; {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		text = strings.TrimPrefix(rest, "$")
		if name, after, closed := cutReference(rest); closed && grown < longestValue {
			if value, set := env(name); set {
				out.WriteString(clip(value))
				text, grown = after, grown+len(value)
				continue
			}
		}
		out.WriteByte('$')
	}
}

func cutReference(text string) (name, rest string, found bool) {
	const longestName = 256
	if !strings.HasPrefix(text, "(") {
		return "", "", false
	}
	end := strings.IndexByte(text[:min(len(text), longestName)], ')')
	if end < 0 {
		return "", "", false
	}
	return text[1:end], text[end+1:], true
}

func clip(value string) string { return value[:min(len(value), longestValue)] }
