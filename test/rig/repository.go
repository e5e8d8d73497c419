package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

// Path returns the path of a file of the repository.
func Path(parts ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "..", ".."}, parts...)...)
}

// Build compiles headroom into a folder, with the race detector if the caller has it.
func Build(folder string) (binary string, err error) {
	binary = filepath.Join(folder, "headroom")
	args := []string{"build", "-C", Path(), "-o", binary}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
		// By default the detector sleeps for a second at every exit.
		err = os.Setenv("GORACE", "atexit_sleep_ms=0")
	}
	if err == nil {
		_, err = Run("", "go", append(args, "./cmd/headroom")...)
	}
	return binary, err
}

// Tool returns the path of a program: the one in KUBEBUILDER_ASSETS, or else on PATH.
func Tool(name string) (string, error) {
	if path, err := exec.LookPath(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), name)); err == nil {
		return path, nil
	}
	return exec.LookPath(name)
}

// Need skips a test that lacks a program, or in CI fails it.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := Tool(program); err != nil && os.Getenv("CI") != "" {
			t.Fatalf("%s is missing", program)
		} else if err != nil {
			os.Stderr.WriteString("SKIPPING " + t.Name() + ": " + program + " is missing; `make test` fetches what it can\n")
			t.Skipf("%s is missing", program)
		}
	}
}
