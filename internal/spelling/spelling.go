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
