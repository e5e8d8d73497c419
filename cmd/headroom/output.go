package main

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/report"
)

// The guards keep what a message quotes from steering a terminal or a CI runner. Every command is given both.
var (
	stdout = report.Guard(os.Stdout, report.AsText)
	stderr = report.Guard(os.Stderr, report.AsText)
)

func isTerminal(w io.Writer) bool {
	file, isFile := report.Unguarded(w).(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColour(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// warnOf prints what could not be read, for the commands whose output has no place for it.
func warnOf(w io.Writer, label string, problems []manifest.Problem) {
	for _, p := range problems {
		fmt.Fprintln(w, report.Place(p.File, p.Line)+label+engine.OneLine(p.Message))
	}
}
