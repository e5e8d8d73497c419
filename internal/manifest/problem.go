package manifest

import (
	"errors"
	"fmt"
	"slices"

	"headroom/internal/object"
)

// Problem is something that could not be judged.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// A whole source is left out: a chart, an overlay, a release or an Application.
	Source bool `json:"-"`
}

// Place is a line of a file on disk.
type Place struct {
	File string
	Line int
	// The key of a chart's values that feeds the field, where one can be shown to.
	Key string
	// The key gives only a part of the field's text.
	Partly bool
	// The field is text whose own lines follow this one.
	Block bool
	// The object is deployed as this file has it, so that an edit here is an edit to the object.
	Verbatim bool
	// The object as its base names it, if the place is in that base.
	Written object.Key
}

// Problem returns a problem at the place.
func (p Place) Problem(message string) Problem {
	return Problem{File: p.File, Line: max(p.Line, 1), Message: message}
}

// NotJudged returns the problem of a source that is left out.
func (p Place) NotJudged(message string) Problem {
	problem := p.Problem(message)
	problem.Source = true
	return problem
}

// Told is the problems that have been reported.
type Told map[Problem]bool

// Untold takes those out of a list, and counts the others as told.
func (told Told) Untold(problems []Problem) []Problem {
	return slices.DeleteFunc(problems, func(p Problem) (again bool) {
		again, told[p] = told[p], true
		return again
	})
}

// Failure returns the files' errors as one, or nil.
func Failure(files []*File) error {
	var all []error
	for _, f := range files {
		for _, p := range f.Errors {
			all = append(all, fmt.Errorf("%s:%d: %s", p.File, p.Line, p.Message))
		}
	}
	return errors.Join(all...)
}
