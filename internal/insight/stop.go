package insight

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"headroom/internal/api"
	"headroom/internal/shell"
)

// Stop is how long a runtime waits for running jobs once it is told to stop.
type Stop struct {
	Runtime string `json:"runtime"`
	Seconds int64  `json:"seconds"`
	// stated or assumed.
	Basis api.Basis `json:"basis"`
	// What sets it, and the path of where that is or belongs.
	Setting string `json:"setting"`
	Field   string `json:"field"`
	// The preStop hook does more than sleep, so it may already keep new jobs from starting.
	Quieted bool `json:"quieted,omitempty"`
}

// Stop returns the runtime's own timeout, or nil if it has none or it cannot be read.
func (c *Container) Stop() *Stop { return c.readCrew().stop }

func (l launch) stop() *Stop {
	timeout := &l.Runtime.Stop
	stop := Stop{Runtime: l.Name, Seconds: timeout.Default, Basis: api.Assumed, Setting: timeout.name(), Field: l.spec.Field}
	if stated := l.read(timeout); stated.stated() {
		seconds, err := strconv.ParseUint(stated.text, 10, 31)
		if err != nil {
			return nil
		}
		if stop.Seconds, stop.Setting, stop.Field = int64(seconds), stated.where, stated.field; !stated.unsure {
			stop.Basis = api.Stated
		}
	} else if timeout.Default == 0 {
		return nil
	}
	if hook := l.Lifecycle.PreStop; hook != nil && hook.Sleep == nil {
		stop.Quieted = hook.Exec == nil || slices.ContainsFunc(l.callsOf(hook.Exec.Command), func(call shell.Call) bool {
			return !call.Is(shell.Sleeper | shell.Shell)
		})
	}
	return &stop
}

// PreStopSeconds returns how long the container's preStop hook sleeps.
func (c *Container) PreStopSeconds() int64 {
	hook := c.Lifecycle.PreStop
	switch {
	case hook != nil && hook.Sleep != nil:
		return min(max(hook.Sleep.Seconds, 0), math.MaxInt32)
	case hook == nil || hook.Exec == nil:
		return 0
	}
	var total float64
	for _, call := range c.callsOf(hook.Exec.Command) {
		if !call.Is(shell.Sleeper) {
			continue
		}
		for _, arg := range call.Args {
			number := strings.TrimRight(arg, "smhd")
			if amount, err := strconv.ParseFloat(number, 64); err == nil && amount > 0 {
				total += amount * sleepUnits[arg[len(number):]]
			}
		}
	}
	return int64(math.Ceil(min(total, math.MaxInt32)))
}

var sleepUnits = map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
