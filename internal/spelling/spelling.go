// Package spelling finds the name that a user probably meant.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Longer words are no typing slip, and the distance is quadratic.
const longestWord = 300

// Nearest returns the candidate closest to word, or "" if none is close.
func Nearest(word string, candidates []string) string {
	if len(word) > longestWord {
		return ""
	}
	best, least := "", len(word)/2+2
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < least || distance == least && best != "" && candidate < best {
			best, least = candidate, distance
		}
	}
	return best
}

// Hint returns a clause that suggests the nearest candidate, or "" if none is close.
func Hint(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

// Slip reports whether word is a slip for name: its case, a plural, or in a long name a letter or two.
func Slip(word, name string) bool {
	word, name = strings.ToLower(strings.Trim(word, " .")), strings.ToLower(name)
	return strings.TrimSuffix(word, "s") == name || word == name || len(name) > 6 && len(word) < longestWord && levenshtein.ComputeDistance(word, name) <= 2
}

// Invisible names a character that breaks YAML and cannot be seen, as a clause to add to a parser's error.
func Invisible(text string) string {
	switch {
	case strings.Contains(text, "\u00a0"):
		return " (the text has a no-break space, which is not a space to YAML)"
	case strings.Contains(text, "\n\t") || strings.Contains(text, " \t"):
		return " (a line is indented with a tab)"
	}
	return ""
}
