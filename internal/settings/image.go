package settings

import (
	"slices"
	"strings"
)

// Image is the parts of an image's reference. Name is the last part of its repository.
type Image struct{ Repository, Name, Tag string }

// ImageOf splits a reference.
func ImageOf(text string) (i Image) {
	i.Repository, _, _ = strings.Cut(text, "@")
	if colon := strings.LastIndexByte(i.Repository, ':'); colon > strings.LastIndexByte(i.Repository, '/') {
		i.Repository, i.Tag = i.Repository[:colon], i.Repository[colon+1:]
	}
	i.Name = i.Repository[strings.LastIndexByte(i.Repository, '/')+1:]
	return i
}

// Is matches the end of the repository, by whole parts. A pattern that ends in * is the start of the name.
func (i Image) Is(pattern string) bool {
	if start, open := strings.CutSuffix(pattern, "*"); open {
		return strings.HasPrefix(i.Name, start)
	}
	before, found := strings.CutSuffix(i.Repository, pattern)
	return found && (before == "" || before[len(before)-1] == '/')
}

// IsOneOf reports whether any of some patterns matches.
func (i Image) IsOneOf(patterns []string) bool { return slices.ContainsFunc(patterns, i.Is) }

// RunsAsBuilt reports a container that starts its image's own program, perhaps with flags or a file.
func (c *Container) RunsAsBuilt() bool {
	return len(c.Command) == 0 && (len(c.Args) == 0 || strings.HasPrefix(c.Args[0], "-") || strings.HasSuffix(c.Args[0], ".conf"))
}
