package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"headroom/internal/engine"
	"headroom/internal/ruleset"
)

// ruleFlags are the flags of every command that say which rules and settings apply.
type ruleFlags struct{ ruleset.Sources }

func (f *ruleFlags) addTo(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&f.Config, "config", "", "settings `FILE` (default: "+ruleset.DefaultConfig+" in the working directory, if there is one; else with --cluster the installed one)")
	flags.StringArrayVar(&f.Policies, "policies", nil, "`DIR` of Rego that adds rules, replaces built-in ones, and extends the tables")
	cobra.CheckErr(errors.Join(root.MarkPersistentFlagFilename("config", "yaml", "yml"), root.MarkPersistentFlagDirname("policies")))
}

// load makes the engine for a command that ends. What rules print goes to standard error.
func (f *ruleFlags) load(cmd *cobra.Command) (*engine.Engine, error) {
	return f.Load(printingTo(cmd))
}

func printingTo(cmd *cobra.Command) engine.Options {
	return engine.Options{Print: func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), engine.OneLine(line)) }}
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

// addChoice adds such a flag, with its completion. The first word is the default.
func addChoice(cmd *cobra.Command, name, usage string, allowed ...string) *choice {
	c := &choice{allowed[0], allowed}
	cmd.Flags().Var(c, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("it must be one of " + strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}
