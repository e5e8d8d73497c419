package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"headroom/internal/audit"
	"headroom/internal/config"
	"headroom/internal/manifest"
	"headroom/internal/report"
)

type checkCommand struct {
	rules                                *ruleFlags
	input                                inputFlags
	format, failOn                       *choice
	mutate, showInfo, allowEmpty, strict bool
	baseline, writeBaseline              string
}

func newCheck(rules *ruleFlags) *cobra.Command {
	c := &checkCommand{rules: rules}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Audit manifests or a live cluster, with the webhook's verdicts",
		Long: `Audit files, standard input (-), a live cluster, or all that a folder deploys: plain files, Helm charts,
Kustomize overlays, and what Argo CD and Flux make of them. Claims are summed over each cluster.

Exit codes: 0 passed; 1 findings at or above --fail-on; 2 bad usage, unreadable input, or nothing judged.`,
		Example: `  headroom check .
  helm template . | headroom check -
  headroom check --cluster deploy/ --format sarif > headroom.sarif`,
		RunE: c.run,
	}
	c.input.addWholeClusterTo(cmd)
	c.format = addChoice(cmd, "format", "the output format", "text", "json", "sarif", "junit", "github")
	c.failOn = addChoice(cmd, "fail-on", "the lowest severity that fails", "deny", "warn", "info")
	cmd.Flags().BoolVar(&c.mutate, "mutate", false, "judge each object as the mutator would leave it")
	cmd.Flags().BoolVar(&c.showInfo, "show-info", false, "list info findings in long text output too")
	cmd.Flags().BoolVar(&c.allowEmpty, "allow-empty", false, "pass when nothing is judged, and pass over named files that are no manifests")
	cmd.Flags().BoolVar(&c.strict, "strict", false, "exit with 2 when anything is skipped")
	cmd.Flags().StringVar(&c.baseline, "baseline", "", "report only what is new or worse than in this `FILE`")
	cmd.Flags().StringVar(&c.writeBaseline, "write-baseline", "", "accept the current findings, and write them to this `FILE`")
	cmd.MarkFlagsMutuallyExclusive("baseline", "write-baseline")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	accepted, err := readBaseline(c.baseline)
	if err != nil {
		return err
	}
	progress := newProgress(cmd.ErrOrStderr())
	c.input.Progress, c.input.Lenient = progress.counter("rendering charts"), c.allowEmpty
	in, err := c.input.read(cmd, c.rules, paths)
	if err != nil {
		return err
	}
	result := audit.Check(c.input.rules, in, audit.Options{Mutate: c.mutate, Progress: progress.counter("judging objects")})
	progress.clear()
	result.Used = c.input.used
	if why := emptiness(result); why != "" && len(result.Errors) == 0 && !c.allowEmpty {
		result.Errors = []manifest.Problem{{Message: why}}
	}
	if c.writeBaseline != "" {
		if accepted, err = c.accept(cmd, result); err != nil {
			return err
		}
	}
	accepted.Subtract(result)
	if c.strict && len(result.Skipped) > 0 {
		result.Errors = append(result.Errors, manifest.Problem{Message: "--strict allows nothing to be skipped; follow each remedy, or leave those files out with --exclude"})
	}
	options := report.Options{
		FailOn: config.ParseSeverity(c.failOn.value), Colour: wantsColour(cmd.OutOrStdout()), ShowInfo: c.showInfo,
		Rules: c.input.rules.Rules(), Version: currentVersion(),
	}
	if err := report.Write(cmd.OutOrStdout(), c.format.value, result, options); err != nil {
		return err
	}
	return exitWith(result.ExitCode(options.FailOn))
}

const noObjects = "no Kubernetes objects were found"

// emptiness says why a run judged nothing, or "". A budget or an autoscaler alone does not make up for skipped workloads.
func emptiness(r *report.Report) string {
	switch {
	case r.Workloads == 0 && r.SkippedSources() > 0:
		return "no workload was judged; follow the remedies of what was skipped, or pass --allow-empty"
	case r.Objects == 0:
		return noObjects
	case !r.JudgedAny:
		return "nothing was judged, since no object is of a kind that a rule is for; check the PATH, or pass --allow-empty"
	}
	return ""
}

func readBaseline(path string) (report.Baseline, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	baseline, err := report.ReadBaseline(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return baseline, nil
}

// accept writes the baseline, unless input was unreadable: that would drop the entries of what was not read.
func (c *checkCommand) accept(cmd *cobra.Command, result *report.Report) (report.Baseline, error) {
	if len(result.Errors) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "headroom: the baseline was not written, since some input could not be read; mend it, or leave it out with --exclude")
		return nil, nil
	}
	baseline := report.BaselineOf(result)
	content, err := baseline.Encode()
	if err != nil {
		return nil, err
	}
	return baseline, replaceFile(c.writeBaseline, content)
}
