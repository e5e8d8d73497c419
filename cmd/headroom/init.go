package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"headroom/internal/draft"
	"headroom/internal/engine"
	"headroom/internal/report"
)

type initCommand struct {
	rules *ruleFlags
	input inputFlags
}

func newInit(rules *ruleFlags) *cobra.Command {
	c := &initCommand{rules: rules}
	cmd := &cobra.Command{
		Use:   "init [PATH...]",
		Short: "Print a ConnectionBudget for each database, pooler and outside host that has none",
		Long: `Print a ConnectionBudget for each database, pooler and outside host that has none.
Comments say where each figure came from. A capacity that is not known is 0, which is refused until you fill it in.`,
		Example: `  headroom init deploy/ > budgets.yaml
  headroom init --cluster > budgets.yaml`,
		RunE: c.run,
	}
	c.input.addWholeClusterTo(cmd)
	return cmd
}

func (c *initCommand) run(cmd *cobra.Command, paths []string) error {
	in, err := c.input.read(cmd, c.rules, paths)
	if err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	skipped, failures := in.Problems()
	warnOf(stderr, "skipped ", skipped)
	// What was not read may be a server's settings, or its ConnectionBudget.
	if warnOf(stderr, "error ", failures); len(failures) > 0 {
		return exitCode(report.ExitError)
	}
	if !c.input.cluster && in.Objects() == 0 {
		return errors.New(noObjects)
	}
	clusters, found := in.Clusters(), false
	for _, cluster := range clusters {
		drafts := draft.Of(cluster.Ledger())
		if found && len(drafts.Budgets) > 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "---")
		}
		if cluster.Name != "" && len(drafts.Budgets) > 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "# For the cluster", engine.OneLine(cluster.Name))
		}
		if err := writeDrafts(cmd, drafts); err != nil {
			return err
		}
		found = found || len(drafts.Budgets) > 0
	}
	if !found {
		fmt.Fprintln(stderr, "headroom: no ConnectionBudget to add")
	}
	return nil
}

func writeDrafts(cmd *cobra.Command, drafts *draft.Drafts) error {
	stderr := cmd.ErrOrStderr()
	if err := drafts.Write(cmd.OutOrStdout()); err != nil {
		return err
	}
	for _, note := range drafts.Notes {
		fmt.Fprintln(stderr, "headroom:", engine.OneLine(note))
	}
	for _, b := range drafts.Budgets {
		if b.MaxConnections == 0 {
			fmt.Fprintf(stderr, "headroom: fill in maxConnections of %s before you apply it\n", b.Name)
		}
	}
	return nil
}
