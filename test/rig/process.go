// Package rig starts real servers on loopback for the tests, the demo and the benchmarks.
package rig

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Process is a running program, and all that it has written.
type Process struct {
	Cmd  *exec.Cmd
	done chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs a command in the background.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{Cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() { _ = cmd.Wait(); close(p.done) }() // ProcessState keeps the outcome
	return p, nil
}

func (p *Process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

// Output returns standard output and standard error so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Running reports whether the program has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Signal sends a signal, and returns the exit code once the program has ended.
func (p *Process) Signal(signal syscall.Signal) int {
	_ = p.Cmd.Process.Signal(signal) // it may have ended already
	<-p.done
	return p.Cmd.ProcessState.ExitCode()
}

// Kill ends the program outright.
func (p *Process) Kill() { p.Signal(syscall.SIGKILL) }

// Await waits until a program passes a check. If it does not, it is killed, and the error holds its output.
func (p *Process) Await(check func() error) error {
	var last error
	err := Eventually(time.Minute, func() error {
		if last = check(); !p.Running() {
			last = errors.Join(last, errors.New("it has ended"))
			return nil
		}
		return last
	})
	if err != nil || last != nil {
		p.Kill()
		return fmt.Errorf("%s did not start: %w\n%s", p.Cmd.Path, last, p.Output())
	}
	return nil
}

// Eventually repeats a check until it passes, and returns its last error if time runs out.
func Eventually(limit time.Duration, check func() error) error {
	for deadline, pause := time.Now().Add(limit), time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Run runs a command to its end, and returns all that it wrote.
func Run(stdin string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, output)
	}
	return string(output), err
}
