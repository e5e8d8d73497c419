package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"headroom/internal/audit"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/report"
	"headroom/internal/repository"
)

// inputFlags say what a command reads: files, and for some commands a cluster.
type inputFlags struct {
	repository.Options
	with    []string
	cluster bool
	live    liveFlags
	// What the last read used, with the defaults filled in.
	resolved repository.Options
	paths    []string
	rules    *engine.Engine
	used     *report.Used // nil without --cluster
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.Namespace, "namespace", "n", "", "`NAME` of the namespace of objects that state none (default \"default\")")
	cmd.Flags().StringArrayVar(&f.Exclude, "exclude", nil, "leave out the files and folders that match a `GLOB`")
}

// addWholeClusterTo adds the flags of the commands that sum over everything.
func (f *inputFlags) addWholeClusterTo(cmd *cobra.Command) {
	f.addTo(cmd)
	cmd.Flags().StringArrayVar(&f.with, "with", nil, "count the objects in a `PATH`, but do not judge them")
	f.addChartFlagsTo(cmd)
	cmd.Flags().BoolVar(&f.cluster, "cluster", false, "read a live cluster; any PATH lies over it")
	f.live.addTo(cmd)
}

func (f *inputFlags) addChartFlagsTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.Values, "values", nil, "values `FILE` for a PATH that is a Helm chart")
	cmd.Flags().StringArrayVar(&f.Set, "set", nil, "`KEY=VALUE` for such a chart, as helm takes it")
	cmd.Flags().StringVar(&f.Release, "release", "", "`NAME` of such a chart's release (default: the chart's)")
}

// read makes the engine, which with --cluster may be the installed one, and reads what that engine needs.
func (f *inputFlags) read(cmd *cobra.Command, given *ruleFlags, paths []string) (in *audit.Input, err error) {
	if f.cluster {
		f.rules, f.used, err = f.live.open(cmd, given)
	} else {
		f.rules, err = given.load(cmd)
	}
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 && !f.cluster {
		return nil, errors.New("name a file, a folder or - for standard input; see `" + cmd.CommandPath() + " --help`")
	}
	if err := f.Check(slices.Concat(paths, f.with)); err != nil {
		return nil, err
	}
	in, rules, options := &audit.Input{}, f.rules, f.Options
	if f.cluster {
		options.Namespace = cmp.Or(f.Namespace, f.live.contextNamespace)
		if in = f.live.read(cmd, rules, options.Namespace); len(paths) == 0 {
			in.JudgeLive = func(o *object.Object) bool { return f.Namespace == "" || o.Namespace == f.Namespace }
		}
	}
	if options.Namespace, options.Stdin = cmp.Or(options.Namespace, "default"), cmd.InOrStdin(); options.Reads == nil {
		options.Reads = rules.Reads
	}
	// A config that is installed in a cluster knows nothing of these folders.
	if config := rules.Config(); config != nil && manifest.FirstPresent(config.File, "") != "" {
		options.Config = config
	}
	// Only files as they are can be edited.
	if f.KeepText {
		in.Files, in.With = manifest.Read(paths, options.Options), repository.Read(f.with, options)
	} else {
		in.Files, in.With = repository.ReadWith(paths, f.with, options)
	}
	options.Progress = nil
	f.resolved, f.paths = options, paths
	in.Tables = rules.Knowledge()
	in.CountUnlisted()
	return in, nil
}
