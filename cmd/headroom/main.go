// Command headroom is an admission webhook and CI tool that refuses workloads which will run out of memory or
// overrun their database. This package holds flags and wiring only.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"

	"headroom/internal/report"
)

// Set by the linker in a release.
var version = ""

// exitCode ends a command that has already said what is wrong.
type exitCode int

func (code exitCode) Error() string { return "exit status " + strconv.Itoa(int(code)) }

func exitWith(code int) error {
	if code == report.ExitPassed {
		return nil
	}
	return exitCode(code)
}

func main() {
	runtime.MemProfileRate = 0 // a dependency links the profiler in, and nothing reads its samples
	err := newRoot().Execute()
	if code, said := errors.AsType[exitCode](err); said {
		os.Exit(int(code))
	} else if err != nil {
		fmt.Fprintln(stderr, "headroom:", err)
		os.Exit(report.ExitError)
	}
}

func newRoot() *cobra.Command {
	rules := &ruleFlags{}
	root := &cobra.Command{
		Use:           "headroom",
		Short:         "Refuse workloads that will run out of memory or overrun their database",
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			paceCommand()
			// Not on the root, whose scripts for completion must stay as they are.
			cmd.SetOut(stdout)
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.SetErr(stderr)
	rules.addTo(root)
	root.AddCommand(newCheck(rules), newFix(rules), newPlan(rules), newInit(rules), newObserve(rules), newSize(rules), newPolicy(rules), newServe(rules), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "headroom %s (%s, %s/%s)\n", root.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	})
	return root
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	} else if version == "" {
		return "dev"
	}
	return version
}
