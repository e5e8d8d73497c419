package insight

import (
	"net/url"
	"slices"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Reach is a sign that a probe talks to a database, cache or broker.
type Reach struct {
	// client, connection, path, health-path, check, driver or script.
	Sign string `json:"sign"`
	// The program, path word, framework or driver. It holds no env value.
	Via string `json:"via"`
	// Absent for another host of no known kind.
	Service string `json:"service,omitempty"`
	// The budget that lists the host.
	Budget string `json:"budget,omitempty"`
	// self, remote, or unknown if the manifest does not show the host.
	Place string `json:"place"`
	// The manifest leaves no doubt about what kind of service it is.
	Sure bool `json:"sure"`

	host string
}

// Reaches returns the signs that a probe talks to a database, cache or broker, its own pod included.
func (c *Container) Reaches(probe *object.Handler, budgetAt func(host string) string) (reaches []Reach) {
	switch {
	case probe.HTTPGet != nil:
		reaches = append(c.endpointReach(probe.HTTPGet, "httpGet"), c.pathReaches(probe.HTTPGet.Path)...)
	case probe.TCPSocket != nil:
		reaches = c.endpointReach(probe.TCPSocket, "tcpSocket")
	case probe.Exec != nil:
		for _, call := range c.callsOf(probe.Exec.Command) {
			reaches = append(reaches, c.callReaches(call)...)
		}
	}
	for i := range reaches {
		if r := &reaches[i]; r.Place == PlaceRemote {
			r.Budget = budgetAt(r.host)
		}
	}
	// A script may well call some other host; a probe that is aimed at one has no other purpose.
	return slices.DeleteFunc(reaches, func(r Reach) bool { return probe.Exec != nil && r.Service == "" && r.Budget == "" })
}

func (c *Container) endpointReach(endpoint *object.Endpoint, via string) []Reach {
	if endpoint.Host == "" {
		return nil
	}
	return []Reach{c.connection(address{host: shell.Expand(endpoint.Host, c.lookup), port: endpoint.Port.String()}, via)}
}

func (c *Container) connection(a address, via string) Reach {
	service, sure := c.serviceAt(a)
	return Reach{Sign: "connection", Via: via, Service: service, Place: a.place(), Sure: sure, host: a.host}
}

// pathReaches reads an HTTP path and its query.
func (c *Container) pathReaches(target string) (reaches []Reach) {
	path, query, _ := strings.Cut(target, "?")
	reaches = c.healthReaches("/"+strings.Trim(path, "/"), query)
	parts := strings.Split(path, "/")
	for parameter := range strings.SplitSeq(query, "&") {
		parameter, _ = url.QueryUnescape(parameter)
		key, value, _ := strings.Cut(parameter, "=")
		if !slices.ContainsFunc(settings.Words(key), c.negates) && !c.negates(strings.ToLower(value)) {
			parts = append(parts, parameter)
		}
	}
	for _, part := range parts {
		reaches = append(reaches, c.wordReach("path", settings.Words(part))...)
	}
	return reaches
}

// wordReach reads words that name a service. An admin tool or exporter has that name too, as in /kafka-ui/.
func (k *Knowledge) wordReach(sign string, words []string) []Reach {
	service := k.serviceNamed(words)
	if service == "" || slices.ContainsFunc(words, k.isTool) {
		return nil
	}
	word := words[slices.IndexFunc(words, func(word string) bool { return k.words[word] == service })]
	return []Reach{{Sign: sign, Via: word, Service: service, Place: PlaceUnknown}}
}

func (k *Knowledge) negates(word string) bool { return slices.Contains(k.NegatingWords, word) }
func (k *Knowledge) isTool(word string) bool  { return slices.Contains(k.ToolWords, word) }
