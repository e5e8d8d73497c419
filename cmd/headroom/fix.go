package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"headroom/internal/audit"
	"headroom/internal/manifest"
	"headroom/internal/render"
	"headroom/internal/report"
)

type fixCommand struct {
	rules           *ruleFlags
	input           inputFlags
	overwrite, diff bool
	// Says what to set in what is rendered, once the edits are made.
	advise func(built *audit.Input) []manifest.Problem
}

func newFix(rules *ruleFlags) *cobra.Command {
	c := &fixCommand{rules: rules}
	c.advise = func(built *audit.Input) []manifest.Problem { return audit.Advise(c.input.rules, built) }
	c.input.KeepText = true
	cmd := &cobra.Command{
		Use:   "fix PATH...",
		Short: "Write the mutator's patches into manifests",
		Long: `Write the mutator's patches into files, changing nothing else. Standard input (-) goes to standard output.
A file is left alone if an overlay that includes it would get worse. For a chart, it says which values to set.

Exit codes: 0 done, or shown; 2 bad usage, or a file that could not be read or written.`,
		RunE: c.run,
	}
	c.input.addTo(cmd)
	c.input.addChartFlagsTo(cmd)
	cmd.Flags().BoolVar(&c.overwrite, "overwrite", false, "also raise stated values, and replace a scale-up policy that is too fast")
	cmd.Flags().BoolVar(&c.diff, "diff", false, "only show the changes")
	return cmd
}

func (c *fixCommand) run(cmd *cobra.Command, paths []string) error {
	in, err := c.input.read(cmd, c.rules, paths)
	if err != nil {
		return err
	}
	messages := cmd.OutOrStdout()
	if c.diff || slices.Contains(paths, manifest.StdinName) {
		messages = cmd.ErrOrStderr()
	}
	return c.apply(cmd, in, audit.Mend(c.input.rules, in, c.overwrite), messages)
}

// apply writes the fixes, or shows them, and says what it did.
func (c *fixCommand) apply(cmd *cobra.Command, in *audit.Input, fixes []audit.Fix, messages io.Writer) error {
	folders := slices.DeleteFunc(slices.Clone(c.input.paths), func(path string) bool { return !render.IsFolder(path) })
	c.input.resolved.Earlier = manifest.Remember(in.Files)
	built := c.input.built(folders, c.input.withdrawHarmful(fixes), nil)
	skipped, failures := problemsOf(in, built)
	var changes, files, withheld int
	for _, fix := range fixes {
		withheld += fix.Withheld
		if err := c.deliver(cmd, fix); err != nil {
			failures = append(failures, manifest.Problem{File: fix.File.Name, Line: 1, Message: err.Error()})
		} else if fix.Content != nil {
			changes, files = changes+len(fix.Changes), files+1
			warnOf(messages, "", fix.Changes)
		}
		warnOf(messages, "", fix.LeftAlone)
	}
	advice := c.advise(built)
	warnOf(messages, "", advice)
	warnOf(messages, "skipped ", skipped)
	warnOf(cmd.ErrOrStderr(), "error ", failures)
	fmt.Fprintf(messages, "%s in %s", report.Counted(changes, "change"), report.Counted(files, "file"))
	if withheld > 0 {
		fmt.Fprintf(messages, "; --overwrite mends %d more", withheld)
	}
	if len(advice) > 0 {
		fmt.Fprintf(messages, "; %d to set by hand", len(advice))
	}
	fmt.Fprintln(messages)
	if len(failures) > 0 {
		return exitCode(report.ExitError)
	} else if in.Objects()+built.Objects() == 0 {
		return errors.New(noObjects)
	}
	return nil
}

func (c *fixCommand) deliver(cmd *cobra.Command, fix audit.Fix) (err error) {
	// A diff must apply, and a manifest must come out as it went in.
	switch name, exact := fix.File.Name, report.Unguarded(cmd.OutOrStdout()); {
	case c.diff && fix.Content != nil:
		name = filepath.ToSlash(name)
		_, err = fmt.Fprint(exact, udiff.Unified(name, name, string(fix.File.Text()), string(fix.Text)))
	case c.diff:
	case name == manifest.StdinFile && fix.Content == nil:
		_, err = exact.Write(fix.File.Original())
	case name == manifest.StdinFile:
		_, err = exact.Write(fix.Content)
	case fix.Content != nil:
		err = replaceFile(name, fix.Content)
	}
	return err
}
