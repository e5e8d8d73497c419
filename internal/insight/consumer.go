package insight

import (
	"slices"

	"headroom/internal/shell"
)

// Consumer is a queue consumer of a framework whose processes grow over time.
type Consumer struct {
	Name string `json:"name"`
	// Its command stops it after some messages or some time.
	Bounded bool `json:"bounded"`
	// The flags that would.
	Bounds []string `json:"bounds"`
}

// Consumer returns the queue consumer that the container runs, or nil.
func (c *Container) Consumer() *Consumer {
	for _, call := range c.calls {
		for i := range c.Consumers {
			if command := &c.Consumers[i]; command.matches(call) {
				bounded := slices.ContainsFunc(command.Bounds, func(flag string) bool {
					value, _ := shell.Option(call.Args, []string{flag})
					return hasWord(call.Args, flag) && value != "0"
				})
				return &Consumer{command.Name, bounded, command.Bounds}
			}
		}
	}
	return nil
}
