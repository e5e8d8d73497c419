package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"headroom/internal/audit"
	"headroom/internal/manifest"
	"headroom/internal/report"
)

type fixCommand struct {
	rules           *ruleFlags
	input           inputFlags
	overwrite, diff bool
}

func newFix(rules *ruleFlags) *cobra.Command {
	c := &fixCommand{rules: rules, input: inputFlags{Options: manifest.Options{KeepText: true}}}
	cmd := &cobra.Command{
		Use:   "fix PATH...",
		Short: "Write the mutator's patches into manifests",
		Long: `Write the mutator's patches into files, changing nothing else. Standard input (-) goes to standard output.

Exit codes: 0 done, or shown; 2 bad usage, or a file that could not be read or written.`,
		RunE: c.run,
	}
	c.input.addTo(cmd)
	cmd.Flags().BoolVar(&c.overwrite, "overwrite", false, "also raise stated values, and replace a scale-up policy that is too fast")
	cmd.Flags().BoolVar(&c.diff, "diff", false, "only show the changes")
	return cmd
}

func (c *fixCommand) run(cmd *cobra.Command, paths []string) error {
	rules, err := c.rules.load(cmd)
	if err != nil {
		return err
	}
	in, err := c.input.read(cmd, rules, paths)
	if err != nil {
		return err
	}
	messages := cmd.OutOrStdout()
	if c.diff || slices.Contains(paths, manifest.StdinName) {
		messages = cmd.ErrOrStderr()
	}
	skipped, failures := in.Problems()
	var changes, files, withheld int
	for _, fix := range audit.Mend(rules, in, c.overwrite) {
		withheld += fix.Withheld
		if err := c.deliver(cmd, fix); err != nil {
			failures = append(failures, manifest.Problem{File: fix.File.Name, Line: 1, Message: err.Error()})
		} else if fix.Content != nil {
			changes, files = changes+len(fix.Changes), files+1
			warnOf(messages, "", fix.Changes)
		}
		warnOf(messages, "", fix.LeftAlone)
	}
	warnOf(messages, "skipped ", skipped)
	warnOf(cmd.ErrOrStderr(), "error ", failures)
	fmt.Fprintf(messages, "%s in %s", report.Counted(changes, "change"), report.Counted(files, "file"))
	if withheld > 0 {
		fmt.Fprintf(messages, "; --overwrite mends %d more", withheld)
	}
	fmt.Fprintln(messages)
	if len(failures) > 0 {
		return exitCode(report.ExitError)
	} else if in.Objects() == 0 {
		return errors.New(noObjects)
	}
	return nil
}

func (c *fixCommand) deliver(cmd *cobra.Command, fix audit.Fix) (err error) {
	switch name := fix.File.Name; {
	case c.diff && fix.Content != nil:
		name = filepath.ToSlash(name)
		_, err = fmt.Fprint(cmd.OutOrStdout(), udiff.Unified(name, name, string(fix.File.Text()), string(fix.Text)))
	case c.diff:
	case name == manifest.StdinFile && fix.Content == nil:
		_, err = cmd.OutOrStdout().Write(fix.File.Original())
	case name == manifest.StdinFile:
		_, err = cmd.OutOrStdout().Write(fix.Content)
	case fix.Content != nil:
		err = replaceFile(name, fix.Content)
	}
	return err
}
