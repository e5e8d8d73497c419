package insight

import (
	"slices"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// callReaches reads one call of an exec probe.
func (c *Container) callReaches(call shell.Call) (reaches []Reach) {
	for _, file := range call.Files {
		if rest, found := strings.CutPrefix(file, "/dev/tcp/"); found {
			host, port, _ := strings.Cut(rest, "/")
			reaches = append(reaches, c.connection(address{host: host, port: port}, "/dev/tcp"))
		}
	}
	if slices.Contains(call.Args, "--version") || slices.Contains(call.Args, "--help") {
		return reaches
	}
	for i := range c.Checks {
		if check := &c.Checks[i]; check.matches(call) {
			place := PlaceUnknown
			if check.Certain {
				place = PlaceRemote
			}
			return append(reaches, Reach{Sign: "check", Via: check.Name, Service: check.Service, Place: place, Sure: check.Certain})
		}
	}
	switch client := c.clients[call.Program]; {
	case client != nil:
		return append(reaches, c.clientReach(client, call))
	case slices.Contains(c.HTTPClients, call.Program):
		return append(reaches, c.requestReaches(call)...)
	case slices.Contains(c.TCPClients, call.Program):
		return append(reaches, c.socketReaches(call)...)
	case slices.Contains(c.Interpreters, call.Program):
		return append(reaches, c.codeReaches(call)...)
	}
	return append(reaches, c.scriptReach(call.Program)...)
}

func (c *Container) clientReach(client *Client, call shell.Call) Reach {
	a, stated := c.addressOf(client, call)
	place := a.place()
	if !stated && slices.ContainsFunc(client.HostEnv, c.settings.CouldSet) {
		place = PlaceUnknown // envFrom may set the host
	}
	return Reach{Sign: "client", Via: call.Program, Service: client.Service, Place: place, Sure: true, host: a.host}
}

// addressOf finds where a client connects to. Without any statement that is a local socket.
func (c *Container) addressOf(client *Client, call shell.Call) (a address, stated bool) {
	if host, found := shell.Option(call.Args, client.HostFlags); found {
		// MongoDB writes a replica set as name/host.
		if _, hosts, isSet := strings.Cut(host, "/"); client.Positional && isSet && !strings.Contains(host, "://") && host[0] != '/' {
			host = hosts
		}
		return parseAddress(host), true
	}
	if _, found := shell.Option(call.Args, client.SocketFlags); found {
		return address{}, true
	}
	for i, arg := range call.Args {
		if _, host, found := strings.Cut(" "+strings.NewReplacer("?", " ", "&", " ", "--dbname=", "").Replace(arg), " host="); found {
			host, _, _ = strings.Cut(host, " ")
			return parseAddress(host), true
		}
		if isURL(arg) || shell.IsUnknown(arg) && slices.ContainsFunc(settings.Words(arg), namesURL) ||
			client.Positional && !c.reader.MayBeValue(call, i) && isHostAndMore(arg) {
			return parseAddress(strings.TrimPrefix(arg, "--dbname=")), true
		}
	}
	for _, name := range client.HostEnv {
		if host, _ := call.Env(name); host != "" {
			return parseAddress(host), true
		}
	}
	return address{}, false
}

func isURL(arg string) bool {
	scheme, _, found := strings.Cut(arg, "://")
	return found && !strings.ContainsAny(scheme, " ('\"")
}

func namesURL(word string) bool {
	return word == "url" || word == "uri" || word == "dsn" || word == "conn" || word == "connection"
}

func isHostAndMore(arg string) bool {
	return strings.ContainsAny(arg, ":/") && !strings.ContainsAny(arg, " ({") && !strings.HasPrefix(arg, "-") && !strings.HasSuffix(arg, ".js")
}

// requestReaches reads the URLs that curl or wget is given.
func (c *Container) requestReaches(call shell.Call) (reaches []Reach) {
	for i, arg := range call.Args {
		bare := isHostAndMore(arg) && arg[0] != '/' && arg[0] != '.' && !c.reader.IsValue(call, i)
		if isURL(arg) || bare {
			reaches = append(reaches, c.urlReaches(arg, call.Program)...)
		}
	}
	return reaches
}

func (c *Container) urlReaches(text, via string) []Reach {
	a := parseAddress(text)
	return append([]Reach{c.connection(a, via)}, c.pathReaches(a.path)...)
}

// socketReaches reads HOST PORT, HOST:PORT, tcp://HOST:PORT, socat's TCP:HOST:PORT, and -h HOST -p PORT.
func (c *Container) socketReaches(call shell.Call) (reaches []Reach) {
	args := call.Args
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	if host, found := shell.Option(args, []string{"-h", "--host"}); found {
		port, _ := shell.Option(args, []string{"-p", "--port"})
		return []Reach{c.connection(address{host: host, port: port}, call.Program)}
	}
	var plain []string
	for i, arg := range args {
		if kind, rest, found := strings.Cut(arg, ":"); found && !isURL(arg) && strings.HasPrefix(strings.ToUpper(kind), "TCP") {
			arg = rest
		}
		switch {
		case strings.HasPrefix(arg, "-") || c.reader.IsValue(call, i):
		case len(plain) == 0 && object.IsIndex(arg): // a timeout, and no host
		case strings.Contains(arg, ":") && arg != "::1":
			reaches = append(reaches, c.connection(parseAddress(arg), call.Program))
		default:
			plain = append(plain, arg)
		}
	}
	if len(plain) >= 2 {
		reaches = append(reaches, c.connection(address{host: plain[0], port: plain[1]}, call.Program))
	}
	return reaches
}

// scriptReach reads the name of a script, such as check-db.sh.
func (c *Container) scriptReach(name string) []Reach {
	words := settings.Words(name)
	if len(words) < 2 || slices.Contains(words, "local") || c.reader.Knows(name) {
		return nil
	}
	return c.wordReach("script", words)
}
