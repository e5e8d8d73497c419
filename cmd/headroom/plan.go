package main

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"headroom/internal/audit"
	"headroom/internal/manifest"
	"headroom/internal/plan"
	"headroom/internal/report"
	"headroom/internal/repository"
)

type planCommand struct {
	rules       *ruleFlags
	input       inputFlags
	format      *choice
	against     []string
	nodeStartup time.Duration
	all         bool
}

func newPlan(rules *ruleFlags) *cobra.Command {
	c := &planCommand{rules: rules}
	cmd := &cobra.Command{
		Use:   "plan [PATH...]",
		Short: "Show each database's connections, what to change, and each autoscaler's worst case",
		Example: `  headroom plan --cluster --format html > plan.html
  headroom plan deploy/ --against ../main/deploy/ --format markdown`,
		RunE: c.run,
	}
	c.input.addWholeClusterTo(cmd)
	c.format = addChoice(cmd, "format", "the output format", "text", "markdown", "json", "html")
	cmd.Flags().StringArrayVar(&c.against, "against", nil, "show the change from the manifests in this `PATH`")
	cmd.Flags().BoolVar(&c.all, "all", false, "list every claim and autoscaler in text and Markdown, and fold nothing")
	cmd.Flags().DurationVar(&c.nodeStartup, "node-startup", 3*time.Minute, "how long a new node takes, which spare room must cover")
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command, paths []string) error {
	if c.nodeStartup < time.Second || c.nodeStartup > time.Hour {
		return errors.New("--node-startup must be from 1s to 1h")
	}
	in, err := c.input.read(cmd, c.rules, paths)
	if err != nil {
		return err
	}
	shown := ""
	if len(paths) == 0 {
		shown = c.input.Namespace
	}
	draw := func(in *audit.Input) *plan.Plan {
		ledger := in.Ledger()
		picture := plan.Of(ledger, c.nodeStartup, shown)
		if gap := in.Gap(ledger); gap.Partial() {
			picture.MarkPartial(gap.Whole, gap.Budgets, in.Elsewhere())
		}
		return picture
	}
	skipped, failures := in.Problems()
	var earlier []audit.Cluster
	if c.against != nil {
		other := *in
		other.Files = repository.Read(c.against, c.input.resolved.Against(paths, c.against))
		_, otherFailures := other.Problems()
		earlier, failures = other.Clusters(), append(failures, slices.DeleteFunc(otherFailures, func(p manifest.Problem) bool { return slices.Contains(failures, p) })...)
	}
	var pictures plan.Clusters
	for _, cluster := range in.Clusters() {
		picture := draw(cluster.Input)
		picture.Cluster, picture.Used, picture.All = cluster.Name, c.input.used, c.all
		if earlier != nil {
			picture.CompareWith(draw(cluster.Counterpart(earlier)))
		}
		pictures = append(pictures, picture)
	}
	picture := pictures[len(pictures)-1]
	if len(failures) == 0 && !c.input.cluster && in.Objects() == 0 {
		return errors.New(noObjects)
	}
	for _, p := range slices.Concat(skipped, failures) {
		picture.Skipped = append(picture.Skipped, report.Place(p.File, p.Line)+p.Message)
	}
	if err := pictures.Write(cmd.OutOrStdout(), c.format.value); err != nil || len(failures) == 0 {
		return err
	}
	warnOf(cmd.ErrOrStderr(), "error ", failures)
	return exitCode(report.ExitError)
}
