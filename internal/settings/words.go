package settings

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The kinds of byte in a name.
const (
	other = iota
	lower
	upper
	digit
)

var kinds = func() (table [256]uint8) {
	for c := range 26 {
		table['a'+c], table['A'+c], table['0'+c%10] = lower, upper, digit
	}
	return table
}()

// wordEnd returns where the word at start ends: at anything but a letter or digit, or where camelCase rises.
func wordEnd(text string, start int) int {
	previous := kinds[text[start]]
	for i := start + 1; i < len(text); i++ {
		kind := kinds[text[i]]
		if kind == other || kind == upper && previous == lower {
			return i
		}
		previous = kind
	}
	return len(text)
}

// Words returns the words of a name, in lower case.
func Words(name string) []string {
	const usual = 6
	words := make([]string, 0, usual)
	for i := 0; i < len(name); {
		if kinds[name[i]] == other {
			i++
			continue
		}
		end := wordEnd(name, i)
		words, i = append(words, strings.ToLower(name[i:end])), end
	}
	return words
}

// Compact returns the letters and digits of a name, in lower case, so that DB_POOL, db.pool and dbPool are one.
func Compact(name string) string {
	var compact strings.Builder
	compact.Grow(len(name))
	for i := range len(name) {
		if kinds[name[i]] != other {
			compact.WriteByte(name[i] | 0x20)
		}
	}
	return compact.String()
}

// variableOf spells the name of a property as that of a variable.
func variableOf(name string) string { return strings.ToUpper(underscores.Replace(name)) }

var underscores = strings.NewReplacer(".", "_", "-", "_")

// ContainsAny reports a text that holds one of some parts.
func ContainsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Pattern compiles a regular expression on first use, which keeps it out of start-up.
func Pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}
