package connections

import (
	"fmt"
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/settings"
)

func (s sizer) addProcesses(client *Client) {
	workers, stated := s.workers, s.all.find(s.f.Processes)
	assume := func(processes int64, words string) {
		client.Processes, client.Basis = processes, api.Weaker(client.Basis, api.Assumed)
		client.Source += words
	}
	switch {
	case workers.Task && len(s.f.Commands) == 0 && len(s.f.Processes) > 0 && (stated == nil || stated.Place != settings.InCommand):
		assume(1, ", in one process")
	case stated != nil:
		client.Processes = max(1, s.factor(client, stated, " x "))
		if client.Setting == "" && client.Value == 1 {
			client.Setting, client.Field, client.ByProcesses = stated.Label(), s.Field(stated.Origin), true
		}
	case s.f.DefaultProcesses == 1 && len(s.f.Processes) == 0:
		client.Processes = 1
	case workers.Counted || workers.Basis == api.Unknown:
		client.Processes, client.Basis = workers.Processes, api.Weaker(client.Basis, workers.Basis)
		if workers.Basis == api.Unknown {
			client.Source += ", in each of an unknown number of workers of " + workers.Runtime
		} else if workers.Processes > 1 {
			client.Source += fmt.Sprintf(" x %d workers of %s", workers.Processes, workers.Runtime)
		}
	case s.f.DefaultProcesses > 1:
		assume(s.f.DefaultProcesses, fmt.Sprintf(" x %d processes by default", s.f.DefaultProcesses))
	default:
		if processes, words := s.guessProcesses(client.Extra > 0); words != "" {
			assume(processes, words)
		} else {
			client.Processes = 1
		}
	}
}

// guessProcesses serves where no known setting counts them. It has no words where one process is no assumption.
// An overflow points to SQLAlchemy, and so to a server that forks.
func (s sizer) guessProcesses(overflows bool) (processes int64, words string) {
	forks := s.f.Forks || s.f.DefaultProcesses == 1 || overflows
	guess := s.all.find(s.named[wordProcesses])
	if guess != nil {
		processes, _ = guess.Number()
	}
	switch {
	case processes > 1 && (forks || s.workers.Runtime != ""):
		return processes, " x " + guess.Label()
	case processes != 1 && (forks || guess != nil || s.workers.Basis == api.Assumed), s.mayFork():
		return 1, ", in one process"
	}
	return 1, ""
}

// mayFork reports a setting or a flag that looks like a count of processes, and is not 0 or 1.
func (s sizer) mayFork() bool {
	all := slices.Clone(s.all)
	for _, call := range s.process.Calls() {
		for i, arg := range call.Args {
			name, value, joined := strings.Cut(arg, "=")
			if !joined && i+1 < len(call.Args) {
				value = call.Args[i+1]
			}
			if strings.HasPrefix(name, "-") && !strings.HasPrefix(value, "-") {
				all = append(all, &item{Setting: settings.Setting{Value: value}, compact: settings.Compact(name)})
			}
		}
	}
	return slices.ContainsFunc(all, func(it *item) bool {
		if !it.isOneOf(s.named[wordManyProcesses]) {
			return false
		}
		n, isNumber := it.Number()
		return n > 1 || !isNumber && it.Value != "false"
	})
}
