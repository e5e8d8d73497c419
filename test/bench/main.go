// Command bench measures headroom beside its peers, and prints Markdown tables. It needs Linux, for /proc.
//
// usage: bench BINARY [PART...]
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// bench is what every part is given.
type bench struct {
	binary string
	folder string // for scratch files
}

type part struct {
	name string
	run  func(bench) error
}

var parts = []part{
	{"webhook", bench.webhook}, {"rules", bench.customRules}, {"apiserver", bench.apiServer},
	{"reserving", bench.reserving}, {"cluster", bench.fullCluster}, {"configmaps", bench.configMaps},
	{"check", bench.check}, {"repository", bench.wholeRepository}, {"growth", bench.growth}, {"extremes", bench.extremes},
	{"observe", bench.observe}, {"size", bench.size}, {"library", bench.library},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: bench BINARY [PART...]")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(binary string, wanted []string) (err error) {
	for _, name := range wanted {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("there is no part %q; docs/performance.md lists them", name)
		}
	}
	var b bench
	if b.binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	if b.folder, err = os.MkdirTemp("", "headroom-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.folder)) }()
	fmt.Printf("%d cores, %s\n", runtime.NumCPU(), runtime.Version())
	for _, p := range parts {
		if len(wanted) == 0 || slices.Contains(wanted, p.name) {
			fmt.Printf("\n## %s\n", p.name)
			if err := p.run(b); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
		}
	}
	return nil
}

func heading(cells ...any) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		switch value := cell.(type) {
		case time.Duration:
			cell = readable(value)
		case float64:
			cell = strconv.FormatFloat(value, 'f', 2, 64)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func readable(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[(len(samples)-1)*p/100]
}

func median(samples []time.Duration) time.Duration { return percentile(samples, 50) }

type mebibytes int64

func (m mebibytes) String() string { return fmt.Sprintf("%d MiB", int64(m)) }

// cpuTime returns what all of a process's threads have used.
func cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, path := range threads {
		var nanoseconds int64
		if text, err := os.ReadFile(path); err == nil {
			_, _ = fmt.Sscan(string(text), &nanoseconds)
		}
		total += time.Duration(nanoseconds)
	}
	return total
}

// peakMemory returns a running process's highest resident size.
func peakMemory(pid int) mebibytes {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(text), "VmHWM:")
	var kibibytes int64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return mebibytes(kibibytes >> 10)
}

func (b bench) write(name, content string) (string, error) {
	path := filepath.Join(b.folder, name)
	return path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600))
}
