package connections

import (
	"cmp"
	"slices"
	"strings"

	"headroom/internal/shell"
)

// tunnel is a port of the pod that a Cloud SQL proxy leads to an instance. The proxy does not pool.
type tunnel struct {
	instance string // empty if it cannot be read
	port     int    // 0 for the engine's own
}

func (c *container) tunnels() (tunnels []tunnel) {
	usual := ""
	for _, key := range c.named[wordTunnelPort] {
		if value, set := c.Lookup(key.text); set {
			usual = value
		}
	}
	for _, call := range c.process.Calls() {
		port := usual
		if flag, found := shell.Option(call.Args, []string{"--port", "-p"}); found {
			port = flag
		}
		next := portOf(port)
		for _, arg := range call.Args {
			for _, match := range instance().FindAllStringSubmatch(arg, -1) {
				own := portOf(match[2] + match[3])
				tunnels = append(tunnels, tunnel{strings.Clone(match[1]), cmp.Or(own, next)})
				next += count(own == 0 && next > 0)
			}
		}
	}
	if len(tunnels) == 0 {
		return []tunnel{{}}
	}
	return tunnels
}

// through replaces localhost by the instance behind the proxy, unless a server of the pod has that port.
func (a *Address) through(tunnels []tunnel, servers []Server) {
	if a.Host != Localhost || slices.ContainsFunc(servers, func(s Server) bool { return s.Port == a.Port }) {
		return
	}
	i := slices.IndexFunc(tunnels, func(t tunnel) bool { return t.port == a.Port })
	if i < 0 {
		i = slices.IndexFunc(tunnels, func(t tunnel) bool { return t.port == 0 || a.Port == 0 })
	}
	if i >= 0 {
		a.Host, a.Port = tunnels[i].instance, 0
	}
}
