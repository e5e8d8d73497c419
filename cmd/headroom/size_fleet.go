package main

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"headroom/internal/audit"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/report"
	"headroom/internal/repository"
	"headroom/internal/size"
)

func (c *sizeCommand) sizeFleet(cmd *cobra.Command, prometheus *size.Prometheus, paths []string) error {
	scope := size.Scope{Container: c.container, BufferBytes: c.buffer.value}
	var in *audit.Input
	var err error
	var stdin bytes.Buffer
	if c.write || c.diff {
		cmd.SetIn(io.TeeReader(cmd.InOrStdin(), &stdin))
	}
	if len(paths) > 0 || c.needsManifests() {
		in, err = c.read(cmd, paths, &scope)
	} else {
		scope.Namespace = cmp.Or(c.input.Namespace, "default")
		scope.Rules, err = c.rules.load(cmd)
	}
	if err != nil {
		return err
	}
	fleet, err := prometheus.Fleet(cmd.Context(), scope)
	if err != nil {
		return err
	}
	// Standard output holds one thing: a diff, the manifest from standard input, or else the sizes.
	out := cmd.OutOrStdout()
	if c.diff || c.write && slices.Contains(paths, manifest.StdinName) {
		out = cmd.ErrOrStderr()
	}
	if err := c.show(out, fleet); err != nil {
		return err
	}
	switch {
	case in == nil:
	case c.write || c.diff:
		return c.edit(cmd, fleet, scope, in, &stdin)
	default:
		skipped, _ := in.Problems()
		warnOf(cmd.ErrOrStderr(), "skipped ", skipped)
	}
	return nil
}

// edit reads the files again as they are written, since it is what they deploy that was sized.
func (c *sizeCommand) edit(cmd *cobra.Command, fleet *size.Fleet, scope size.Scope, deployed *audit.Input, stdin io.Reader) error {
	options := c.input.resolved.Options
	options.KeepText, options.Stdin = true, stdin
	written := &audit.Input{Files: manifest.Read(c.input.paths, options)}
	changes := fleet.Changes(scope, size.Files{Deployed: deployed.Files, Written: written.Files, BuiltOn: func(paths []string) []*manifest.File {
		return c.input.built(repository.Around(c.input.paths), nil, paths).Files
	}})
	fix := &fixCommand{input: c.input, diff: c.diff, advise: func(*audit.Input) []manifest.Problem { return changes.ByHand }}
	find := func(d *manifest.Document) []engine.Finding { return changes.Patches[d] }
	return fix.apply(cmd, written, audit.MendWith(written, find, true), cmd.ErrOrStderr())
}

func (c *sizeCommand) show(out io.Writer, fleet *size.Fleet) error {
	if c.format.value == "json" {
		return report.WriteIndented(out, fleet)
	}
	return fleet.WriteTable(out)
}

// read puts the files' objects into the scope, or with no PATH those of one namespace of the cluster.
func (c *sizeCommand) read(cmd *cobra.Command, paths []string, scope *size.Scope) (*audit.Input, error) {
	in, err := c.input.read(cmd, c.rules, paths)
	if err != nil {
		return nil, err
	}
	// No size depends on a budget, which a team with one namespace may not be allowed to list.
	budgets := object.KindNamed(object.KindBudget).Resource
	in.Errors = slices.DeleteFunc(in.Errors, func(p manifest.Problem) bool { return strings.HasPrefix(p.Message, budgets) })
	skipped, failures := in.Problems()
	if len(failures) > 0 {
		warnOf(cmd.ErrOrStderr(), "error ", failures)
		return nil, errors.New("nothing was sized, since what could not be read may hold a heap cap or a declared need")
	}
	scope.Rules = c.input.rules
	scope.Read(in)
	if len(paths) == 0 {
		scope.Namespace = c.input.resolved.Namespace
		scope.Objects = slices.DeleteFunc(slices.Clone(in.Live), func(o *object.Object) bool { return o.Namespace != scope.Namespace })
	} else if !slices.ContainsFunc(scope.Objects, func(o *object.Object) bool { return o.Pod() != nil }) {
		warnOf(cmd.ErrOrStderr(), "skipped ", skipped)
	}
	return in, nil
}
