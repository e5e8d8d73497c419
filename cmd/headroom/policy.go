package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"headroom/internal/author"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/report"
	"headroom/internal/spelling"
	"headroom/policies"
)

func newPolicy(rules *ruleFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use: "policy", Short: "List, explain, write and test rules", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPolicyExplain(rules), newPolicyNew(rules), newPolicyTest(rules), newPolicyInput(rules), &cobra.Command{
		Use: "list", Short: "List the rules", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := rules.load(cmd)
			if err != nil {
				return err
			}
			return author.List(cmd.OutOrStdout(), e)
		},
	})
	return cmd
}

func ruleOf(e *engine.Engine, id string) (*engine.Rule, error) {
	if e.Rule(id) == nil {
		return nil, fmt.Errorf("unknown rule %q%s", id, spelling.Hint(id, e.RuleIDs()))
	}
	return e.Rule(id), nil
}

func (f *ruleFlags) completeRuleID(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	e, err := f.load(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return e.RuleIDs(), cobra.ShellCompDirectiveNoFileComp
}

func newPolicyExplain(rules *ruleFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain ID", Short: "Show a rule's reason, remedy and examples", Args: cobra.ExactArgs(1), ValidArgsFunction: rules.completeRuleID,
	}
	source := cmd.Flags().Bool("source", false, "print the Rego, ready to copy and edit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, err := rules.load(cmd)
		if err != nil {
			return err
		}
		rule, err := ruleOf(e, args[0])
		if err != nil {
			return err
		}
		if *source {
			_, err = fmt.Fprint(report.Unguarded(cmd.OutOrStdout()), rule.Module.Text)
			return err
		}
		examples := policies.Files(author.IsTestFile)
		if rule.Module.Custom {
			examples, err = rules.Files(author.IsTestFile)
		}
		return cmp.Or(err, author.Explain(cmd.OutOrStdout(), e, rule, examples))
	}
	return cmd
}

func newPolicyNew(rules *ruleFlags) *cobra.Command {
	return &cobra.Command{
		Use: "new ID", Short: "Write a working rule and its tests into the --policies folder", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(rules.Policies) != 1 {
				return errors.New("pass one --policies DIR to write the rule into")
			}
			id, folder := args[0], rules.Policies[0]
			if slices.ContainsFunc(policies.Rego(), func(f policies.File) bool { return strings.HasSuffix(f.Name, "/"+id+".rego") }) {
				return fmt.Errorf("%s is built in; to replace it, start from `headroom policy explain %s --source`", id, id)
			}
			written, err := author.New(folder, id)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "wrote %s\nnext: headroom policy test --policies %s\nOPA's own tools work too: opa test --bundle %[2]s; regal lint %[2]s\n",
					strings.Join(written, "\nwrote "), folder)
			}
			return err
		},
	}
}

func newPolicyTest(rules *ruleFlags) *cobra.Command {
	suite := &author.Suite{}
	cmd := &cobra.Command{
		Use: "test [DIR...]", Short: "Run the Rego tests and manifest fixtures in the --policies folders",
		RunE: func(cmd *cobra.Command, folders []string) error {
			if rules.Policies = append(rules.Policies, folders...); len(rules.Policies) == 0 {
				return errors.New("pass the folder to test with --policies DIR")
			}
			suite.Out = cmd.OutOrStdout()
			e, err := rules.Load(engine.Options{MostMemory: ruleMemory, Print: func(line string) { fmt.Fprintln(suite.Out, line) }})
			if err != nil {
				return err
			}
			files, err := rules.Files(author.IsTestFile)
			if err == nil {
				err = suite.Run(cmd.Context(), e, files)
			}
			if err == nil && suite.Failed > 0 {
				return exitCode(report.ExitFindings)
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&suite.Verbose, "verbose", "v", false, "list the tests that pass too")
	return cmd
}

func newPolicyInput(rules *ruleFlags) *cobra.Command {
	var input inputFlags
	cmd := &cobra.Command{Use: "input FILE...", Short: "Print what a rule sees of each object, with env values hidden", Args: cobra.MinimumNArgs(1)}
	input.addWholeClusterTo(cmd)
	id := cmd.Flags().String("rule", "", "include the parameters of the rule with this `ID`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rule", rules.completeRuleID))
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		// An author looks at a kind before any rule names it.
		input.Reads = func(string, string) bool { return true }
		in, err := input.read(cmd, rules, paths)
		var rule *engine.Rule
		if err == nil && *id != "" {
			rule, err = ruleOf(input.rules, *id)
		}
		if err != nil {
			return err
		}
		ledger, objects := in.Ledger(), manifest.Objects(in.Files)
		for _, o := range objects {
			if err := author.WriteInput(report.Guard(cmd.OutOrStdout(), report.AsJSON), input.rules.Input(ledger, o, rule)); err != nil {
				return err
			}
		}
		skipped, _ := in.Problems()
		if warnOf(cmd.ErrOrStderr(), "skipped ", skipped); len(objects) == 0 {
			err = errors.New(noObjects)
		}
		return cmp.Or(manifest.Failure(slices.Concat(in.Files, in.With)), err)
	}
	return cmd
}
