package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/report"
	"headroom/internal/size"
)

// bytesFlag is an amount of memory, written as in a manifest.
type bytesFlag struct{ value *int64 }

func (f *bytesFlag) String() string { return "" }
func (f *bytesFlag) Type() string   { return "QUANTITY" }

func (f *bytesFlag) Set(text string) error {
	quantity, err := object.ParseQuantity(text)
	if err != nil {
		return fmt.Errorf("it %w", err)
	}
	f.value = new(quantity.Value())
	return nil
}

type sizeCommand struct {
	rules              *ruleFlags
	input              inputFlags
	prometheus         prometheusFlags
	idle, peak, buffer bytesFlag
	threads            int64
	container          string
	write, diff        bool
	format             *choice
}

func newSize(rules *ruleFlags) *cobra.Command {
	c := &sizeCommand{rules: rules}
	cmd := &cobra.Command{
		Use:   "size [[KIND/]NAME | PATH...]",
		Short: "Turn measurements into resources, for one container or for all of a namespace",
		Long: `Turn measurements into resources. With --prometheus and no workload named, it sizes every container of the
PATHs, or else of the namespace.

A bearer token is read from $` + tokenVariable + `, and lines of "Name: value" from $` + headersVariable + `.

Exit codes: 0 done, or shown; 2 bad usage, no data, a partial answer, or a file that could not be read or written.`,
		Example: `  headroom size --idle 24Mi --peak 1081Mi --threads 1000
  headroom size --prometheus http://localhost:9090 -n shop deployment/worker --threads 1000
  headroom size --prometheus http://localhost:9090 -n shop --cluster
  headroom size --prometheus http://localhost:9090 deploy/ --diff`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.Var(&c.idle, "idle", "memory at rest")
	flags.Var(&c.peak, "peak", "memory at full load")
	flags.Var(&c.buffer, "buffer", "memory to add on top (default: memory-formula's bufferPercent)")
	flags.Int64Var(&c.threads, "threads", 0, "the threads or workers that ran at the peak")
	flags.StringVarP(&c.container, "container", "c", "", "`NAME` of the container, if the pod has several")
	flags.BoolVar(&c.write, "write", false, "put the advised values into the files")
	flags.BoolVar(&c.diff, "diff", false, "show what --write would change")
	c.prometheus.addTo(cmd)
	c.input.addWholeClusterTo(cmd)
	flags.Lookup("namespace").Usage = "`NAME` of the namespace to size, and of objects that state none (default \"default\")"
	c.format = addChoice(cmd, "format", "the output format", "text", "json")
	cmd.MarkFlagsMutuallyExclusive("prometheus", "idle")
	cmd.MarkFlagsMutuallyExclusive("prometheus", "peak")
	cmd.MarkFlagsMutuallyExclusive("write", "diff")
	return cmd
}

func (c *sizeCommand) run(cmd *cobra.Command, args []string) error {
	switch {
	case cmd.Flags().Changed("threads") && (c.threads < 1 || c.threads > math.MaxInt32):
		return errors.New("--threads must be a whole number above 0")
	case c.prometheus.URL != "":
		return c.measure(cmd, args)
	case c.idle.value == nil || c.peak.value == nil || c.threads == 0 || len(args) > 0 || c.needsManifests():
		return errors.New("pass --idle, --peak and --threads, or --prometheus; see `headroom size --help`")
	}
	return c.calculate(cmd, size.Measurements{IdleBytes: *c.idle.value, PeakBytes: *c.peak.value}, nil, "")
}

func (c *sizeCommand) needsManifests() bool {
	return c.write || c.diff || c.input.cluster || len(c.input.with) > 0
}

// measure takes a lone argument for a workload if it can be one. If it is also a folder, Prometheus decides: a
// repository often has a folder for each workload.
func (c *sizeCommand) measure(cmd *cobra.Command, args []string) error {
	workload, isPath, err := c.named(args)
	if err != nil {
		return err
	}
	prometheus, err := c.prometheus.connect(cmd.Context())
	if err != nil {
		return err
	}
	if workload == nil {
		return c.sizeFleet(cmd, prometheus, args)
	}
	history, err := prometheus.Measure(cmd.Context(), *workload, c.container)
	if isPath && errors.Is(err, size.ErrNoData) {
		if failure := c.sizeFleet(cmd, prometheus, args); !errors.Is(failure, size.ErrNoWorkloads) {
			return failure
		}
	} else if isPath {
		fmt.Fprintf(cmd.ErrOrStderr(), "headroom: measuring %s; for the files of that name, write ./%s\n", workload, args[0])
	}
	if err != nil {
		return err
	}
	// Samples at the window's edges fall a little inside it.
	if history.Span < size.Week-time.Hour {
		fmt.Fprintf(cmd.ErrOrStderr(), "headroom: warning: the data covers %.1f days, less than a week, so it may miss the weekly peak\n", history.Span.Hours()/24)
	}
	if history.Killed {
		fmt.Fprintln(cmd.ErrOrStderr(), "headroom: warning: it was OOM-killed, so its real peak is unknown; raise the limit, and measure again")
	}
	return c.calculate(cmd, history.Measurements, &object.Object{Key: *workload}, history.Container)
}

// named returns the workload that the arguments name, or nil, and whether they could be PATHs.
func (c *sizeCommand) named(args []string) (workload *object.Key, isPath bool, err error) {
	if (c.write || c.diff) && len(args) == 0 {
		return nil, false, errors.New("--write and --diff need the files, as PATHs")
	}
	if len(args) != 1 || c.needsManifests() || args[0] == manifest.StdinName || manifest.MayBeManifest(args[0]) {
		if c.threads > 0 {
			err = errors.New("--threads is for one workload; name it, such as deployment/worker")
		}
		return nil, true, err
	}
	_, missing := os.Stat(args[0])
	isPath = missing == nil && c.threads == 0
	key, err := size.ParseWorkload(args[0], cmp.Or(c.input.Namespace, "default"))
	switch {
	case err == nil:
		return &key, isPath, nil
	case isPath:
		return nil, true, nil
	case missing != nil:
		err = fmt.Errorf("there is no file or folder %s, and %w", args[0], err)
	}
	return nil, false, err
}

func (c *sizeCommand) calculate(cmd *cobra.Command, measured size.Measurements, workload *object.Object, container string) error {
	rules, err := c.rules.load(cmd)
	if err != nil {
		return err
	}
	measured.Threads = c.threads
	sizing, err := size.Calculate(measured, c.buffer.value, rules.BufferShare(workload, container))
	if err != nil {
		return err
	}
	if c.format.value == "json" {
		return report.WriteIndented(cmd.OutOrStdout(), sizing)
	}
	return sizing.WriteYAML(cmd.OutOrStdout(), c.container)
}
