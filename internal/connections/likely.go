package connections

import (
	"slices"
	"strings"
)

// withoutEcho serves a main pool whose address cannot be read, beside just one host that has no pool. If that host is
// named for a pooler or for the application, and not for some second database, it is likely to be the same address.
func (s sizer) withoutEcho(links []*link) (rest []*link, likely string) {
	if len(links) != 2 {
		return links, ""
	}
	main, other := links[0], links[1]
	if main.Host != "" || len(main.pools) == 0 || other.Host == "" || len(other.pools) > 0 || other.replica || !compatible(main.service, other.service) {
		return links, ""
	}
	named := !slices.ContainsFunc(other.labels, func(label string) bool { return !strings.Contains(s.Spec.Name+" "+s.Image.Name, label) })
	if !named && !other.address.notPool {
		return links, ""
	}
	if main.service == "" {
		main.service = other.service
	}
	return links[:1], other.Host
}

// Awaited is a server that an init container waits for.
type Awaited struct{ Service, Host string }

// LacksHost reports a client of which no host is known or likely.
func (c Client) LacksHost() bool { return c.Host == "" && c.Likely == "" && !c.Replica && !c.Foreign }

// Await gives the clients that lack a host the one server of their kind that the pod waits for.
func (r *Reading) Await(awaited []Awaited) {
	for i := range r.Clients {
		client := &r.Clients[i]
		var hosts []string
		for _, server := range awaited {
			var at location
			if at.setHost(server.Host); at.host != "" && family(server.Service) == family(client.Service) && compatible(server.Service, client.Service) {
				hosts = append(hosts, at.host)
			}
		}
		if hosts = slices.Compact(hosts); len(hosts) == 1 && client.LacksHost() {
			client.Likely = hosts[0]
		}
	}
}
