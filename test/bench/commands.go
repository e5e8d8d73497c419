package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"headroom/test/rig"
)

// command is a program run whose output must show something, so that a failure is not timed as a success. It may fail
// only where that is an error.
type command struct {
	args  []string
	shows string
}

type cost struct {
	wall   time.Duration
	memory mebibytes
}

// measure returns the median of a few runs, after one to warm the file cache.
func measure(c command) (result cost, err error) {
	var times []time.Duration
	for spent := time.Duration(0); len(times) < 4 || spent < time.Second && len(times) < 30; {
		var output bytes.Buffer
		cmd, started := exec.Command(c.args[0], c.args[1:]...), time.Now()
		cmd.Stdout, cmd.Stderr = &output, &output
		if err := cmd.Start(); err != nil {
			return result, err
		}
		// The kernel's own figure for a child starts from its parent's, so the peak is sampled.
		done := make(chan error)
		go func() { done <- cmd.Wait() }()
		for running := true; running; {
			select {
			case err = <-done:
				running = false
			case <-time.After(5 * time.Millisecond):
				result.memory = max(result.memory, peakMemory(cmd.Process.Pid))
			}
		}
		times, spent = append(times, time.Since(started)), spent+time.Since(started)
		if cmd.ProcessState.ExitCode() > 1 && !strings.HasPrefix(c.shows, "error ") || !bytes.Contains(output.Bytes(), []byte(c.shows)) {
			return result, errors.Join(fmt.Errorf("%v does not show %q: %.500s", c.args, c.shows, &output), err)
		}
	}
	result.wall = median(times[1:])
	return result, nil
}

func (b bench) check() error {
	heading("Objects", "Files", "conftest", "`check`", "Times faster", "conftest's memory", "`check`'s memory")
	for _, files := range []int{1, 2500} {
		folder, err := b.writeFiles(fmt.Sprint("check-", files), repository(files, 10))
		if err != nil {
			return err
		}
		theirs, err := measure(command{[]string{"conftest", "test", "--no-color", "--policy", rig.Path("test", "bench", "peers", "conftest"), folder}, "differs from request"})
		if err != nil {
			return err
		}
		ours, err := measure(command{[]string{b.binary, "check", folder}, "differs from limit"})
		if err != nil {
			return err
		}
		row(4*files, files, theirs.wall, ours.wall, ratio(theirs.wall, ours.wall), theirs.memory, ours.memory)
	}
	return nil
}

func (b bench) writeFiles(folder string, files []string) (string, error) {
	for i, content := range files {
		if _, err := b.write(fmt.Sprintf("%s/team-%d/app-%d.yaml", folder, i/100, i), content); err != nil {
			return "", err
		}
	}
	return filepath.Join(b.folder, folder), nil
}

// growth runs each command on an input and on one ten times as large.
func (b bench) growth() error {
	ordinary := func(n int) []string { return repository(n/4, 10) }
	violating := func(n int) []string { return repository(n/4, 1) }
	heading("Command", "Input", "Size", "Time", "Time at 10x", "Ratio", "Memory at 10x")
	for i, each := range []struct {
		args, input string
		size        int
		files       func(size int) []string
		shows       string
	}{
		{"check", "objects, 4 a file", 1000, ordinary, "objects: "},
		{"check --format json", "objects, all apps violating", 1000, violating, `"memory-equal"`},
		{"check --format sarif", "the same", 1000, violating, `"ruleId"`},
		{"check --format junit", "the same", 1000, violating, "<failure"},
		{"check --format github", "the same", 1000, violating, "::error"},
		{"check", "objects in one file", 1000, func(n int) []string { return []string{strings.Join(ordinary(n), "---\n")} }, "objects: "},
		{"check", "items of one List", 1000, func(n int) []string { return []string{asList(ordinary(n))} }, "objects: "},
		{"check", "PDBs and claims in one namespace", 500, oneNamespace, "objects: "},
		{"check", "containers in one pod", 25, manyContainers, "1 object: "},
		{"fix --diff --overwrite", "objects, all apps violating", 1000, violating, "+++"},
		{"fix --diff --overwrite", "items of one List, all violating", 1000, func(n int) []string { return []string{asList(violating(n))} }, "+++"},
		{"plan --format html", "claims and HPAs in one namespace", 500, oneNamespace, "<svg"},
	} {
		var costs [2]cost
		for j, size := range []int{each.size, 10 * each.size} {
			folder, err := b.writeFiles(fmt.Sprint("growth-", i, "-", size), each.files(size))
			if err == nil {
				costs[j], err = measure(command{append(append([]string{b.binary}, strings.Fields(each.args)...), folder), each.shows})
			}
			if err != nil {
				return err
			}
		}
		row("`"+each.args+"`", each.input, each.size, costs[0].wall, costs[1].wall, ratio(costs[1].wall, costs[0].wall), costs[1].memory)
	}
	return b.policyTestGrowth()
}

func (b bench) policyTestGrowth() error {
	const size = 10
	var costs [2]cost
	folder := filepath.Join(b.folder, "authored")
	for n := range 10 * size {
		if _, err := rig.Run("", b.binary, "policy", "new", "rule-"+strconv.Itoa(n), "--policies", folder); err != nil {
			return err
		}
		if n+1 == size || n+1 == 10*size {
			measured, err := measure(command{[]string{b.binary, "policy", "test", folder}, " 0 failed"})
			if err != nil {
				return err
			}
			costs[(n+1)/(10*size)] = measured
		}
	}
	row("`policy test`", "rules, 4 tests each", size, costs[0].wall, costs[1].wall, ratio(costs[1].wall, costs[0].wall), costs[1].memory)
	return nil
}
