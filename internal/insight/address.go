package insight

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

// The places that a probe can reach.
const (
	PlaceSelf    = "self"
	PlaceRemote  = "remote"
	PlaceUnknown = "unknown" // the host comes from a variable that the manifest does not show
)

// address is a host, and what else a URL or host:port gave.
type address struct {
	host, port, path string
}

// parseAddress reads host, host:port or a URL. Unlike net/url it copes with unknown parts and lists of hosts.
func parseAddress(text string) (a address) {
	text = strings.Trim(text, `"' `)
	_, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		if rest = text; strings.HasPrefix(text, "/") || strings.HasPrefix(text, "unix:") {
			return address{} // a socket
		}
	}
	authority := rest
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		authority, a.path = rest[:end], rest[end:]
	}
	authority, _, _ = strings.Cut(authority[strings.LastIndexByte(authority, '@')+1:], ",")
	var err error
	if a.host, a.port, err = net.SplitHostPort(authority); err != nil {
		a.host = strings.Trim(authority, "[]")
	}
	return a
}

func (a address) place() string {
	label, _, _ := strings.Cut(strings.ToLower(a.host), ".")
	ip, err := netip.ParseAddr(a.host)
	switch {
	case a.host == "", label == shell.Self, label == "0", label == "127", label == "ip6-localhost", strings.HasPrefix(label, "%2f"),
		err == nil && (ip.IsLoopback() || ip.IsUnspecified()):
		return PlaceSelf
	case !shell.IsUnknown(a.host) && !strings.Contains(a.host, "$"):
		return PlaceRemote
	}
	// A variable from envFrom can still say by its name that it is the pod.
	if words := settings.Words(a.host); slices.Contains(words, "pod") || slices.Equal(words, []string{"my", "ip"}) || slices.Contains(words, "localhost") {
		return PlaceSelf
	}
	return PlaceUnknown
}

// serviceAt names the service at an address by its port, which is sure, or else by a word in its host or port.
func (k *Knowledge) serviceAt(a address) (service string, sure bool) {
	if port, err := strconv.Atoi(a.port); err == nil && k.ports[port] != "" {
		return k.ports[port], true
	}
	label, _, _ := strings.Cut(a.host, ".")
	words := settings.Words(label + " " + a.port)
	if slices.ContainsFunc(words, k.isTool) {
		return "", false
	}
	return k.serviceNamed(append(words, settings.Words(a.host)...)), false
}

// serviceNamed returns the service that the last such word names. A word after no, skip or the like names none.
func (k *Knowledge) serviceNamed(words []string) (service string) {
	for i, word := range words {
		if named := k.words[word]; named != "" && (i == 0 || !k.negates(words[i-1])) {
			service = named
		}
	}
	return service
}
