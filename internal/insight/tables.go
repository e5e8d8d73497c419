// Package insight reads from a container's command, env and probes what the rules need to know: its workers, its
// heap, and what its probes reach. What it knows of programs comes from tables, which are Rego data.
package insight

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"headroom/internal/connections"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Tables is data.tables. docs/writing-rules.md describes each table.
type Tables struct {
	Runtimes      []Runtime     `json:"runtimes"`
	Heaps         []HeapSetting `json:"heaps"`
	Caches        []Cache       `json:"caches"`
	PlainImages   []string      `json:"plain_images"`
	Consumers     []Command     `json:"consumers"`
	Services      []Service     `json:"services"`
	Clients       []Client      `json:"clients"`
	Checks        []Command     `json:"checks"`
	Drivers       []Driver      `json:"drivers"`
	HealthPaths   []HealthPath  `json:"health_paths"`
	Interpreters  []string      `json:"interpreters"`
	HTTPClients   []string      `json:"http_clients"`
	TCPClients    []string      `json:"tcp_clients"`
	NegatingWords []string      `json:"negating_words"`
	ToolWords     []string      `json:"tool_words"`
	TaskWords     []string      `json:"task_words"`
	ServerWords   []string      `json:"server_words"`
	Thresholds    Thresholds    `json:"thresholds"`
	shell.Programs
	connections.Tables
}

// Command is a call of a framework's program.
type Command struct {
	Name     string   `json:"name"`
	Programs []string `json:"programs"`
	// Each must be among the arguments. One that ends in * is a prefix.
	Words []string `json:"words"`
	// For a consumer: the flags that bound its life.
	Bounds []string `json:"bounds"`
	// For a check: the service that it reaches, and whether it is known to.
	Service string `json:"service"`
	Certain bool   `json:"certain"`
}

// Service is a database, cache or broker.
type Service struct {
	Name  string `json:"name"`
	Ports []int  `json:"ports"`
	// Words that name it in a path, a host or a variable.
	Words []string `json:"words"`
	// Words in the names of its server's images, and its server's programs.
	Images   []string `json:"images"`
	Programs []string `json:"programs"`
}

// Client is a command-line client of a service.
type Client struct {
	Programs []string `json:"programs"`
	Service  string   `json:"service"`
	// Flags whose value is a host or a URL; variables likewise; flags that name a local socket.
	HostFlags   []string `json:"host_flags"`
	HostEnv     []string `json:"host_env"`
	SocketFlags []string `json:"socket_flags"`
	// Its first argument may be host:port or host/database.
	Positional bool `json:"positional"`
}

// Driver recognises inline code that talks to a service.
type Driver struct {
	Name    string `json:"name"`
	Service string `json:"service"`
	Pattern string `json:"pattern"`

	compiled *regexp.Regexp
}

// Knowledge is the tables, indexed. It is safe for concurrent use.
type Knowledge struct {
	Tables
	reader  *shell.Reader
	clients map[string]*Client
	words   map[string]string // to service
	ports   map[int]string
	images  map[string]string
	// Runtimes, and after them the outer ones, which Runtimes leaves out.
	allRuntimes []Runtime
	poolEnv     map[string]bool
	poolEndings []string
	connections *connections.Knowledge
	interest    *settings.Interest
}

// Index prepares tables for use.
func Index(tables Tables) (*Knowledge, error) {
	if err := tables.check(); err != nil {
		return nil, err
	}
	k := &Knowledge{
		Tables: tables, clients: map[string]*Client{}, words: map[string]string{}, ports: map[int]string{},
		images: map[string]string{}, poolEnv: map[string]bool{},
	}
	var known []string
	know := func(programs []string) {
		for i, program := range programs {
			programs[i] = shell.ProgramName(program)
		}
		known = append(known, programs...)
	}
	for _, programs := range [][]string{k.Interpreters, k.HTTPClients, k.TCPClients} {
		know(programs)
	}
	for _, command := range slices.Concat(k.Consumers, k.Checks) {
		know(command.Programs)
	}
	if err := k.indexMemory(know); err != nil {
		return nil, err
	}
	for _, runtime := range k.Runtimes {
		for _, name := range runtime.ImpliedBy {
			if ending, isEnding := strings.CutPrefix(name, "*"); isEnding {
				k.poolEndings = append(k.poolEndings, ending)
			} else {
				k.poolEnv[name] = true
			}
		}
	}
	for i := range k.Clients {
		know(k.Clients[i].Programs)
		fill(k.clients, k.Clients[i].Programs, &k.Clients[i])
	}
	for _, service := range k.Services {
		know(service.Programs)
		fill(k.words, service.Words, service.Name)
		fill(k.ports, service.Ports, service.Name)
		fill(k.images, service.Images, service.Name)
	}
	for i := range k.Drivers {
		var err error
		if k.Drivers[i].compiled, err = regexp.Compile(k.Drivers[i].Pattern); err != nil {
			return nil, fmt.Errorf("driver %s: %w", k.Drivers[i].Name, err)
		}
	}
	if err := k.indexSettings(); err != nil {
		return nil, err
	}
	for _, server := range k.Servers {
		know(server.Programs)
	}
	k.reader = shell.NewReader(k.Programs, known)
	return k, nil
}

// check refuses an entry that lacks what it needs, since it would silently match nothing.
func (t *Tables) check() error {
	for _, table := range []struct {
		needs      string
		incomplete bool
	}{
		{"clients needs programs and service", slices.ContainsFunc(t.Clients, func(c Client) bool { return len(c.Programs) == 0 || c.Service == "" })},
		{"checks needs name, programs and service", slices.ContainsFunc(t.Checks, func(c Command) bool { return c.Name == "" || len(c.Programs) == 0 || c.Service == "" })},
		{"drivers needs name, pattern and service", slices.ContainsFunc(t.Drivers, func(d Driver) bool { return d.Name == "" || d.Pattern == "" || d.Service == "" })},
		{"health_paths needs name, service and a suffix that starts with /", slices.ContainsFunc(t.HealthPaths, func(p HealthPath) bool {
			return p.Name == "" || !strings.HasPrefix(p.Suffix, "/") || p.Service == "" && !p.Listed
		})},
		{"caches needs name, parameter and programs", slices.ContainsFunc(t.Caches, func(c Cache) bool { return c.Name == "" || c.Parameter == "" || len(c.Programs) == 0 })},
		{"flags needs programs", slices.ContainsFunc(t.Flags, func(f shell.Flags) bool { return len(f.Programs) == 0 })},
		{"services needs a name", slices.ContainsFunc(t.Services, func(s Service) bool { return s.Name == "" })},
	} {
		if table.incomplete {
			return errors.New("data.tables: every entry of " + table.needs)
		}
	}
	return t.Thresholds.check()
}

func fill[K comparable, V any](index map[K]V, keys []K, value V) {
	for _, key := range keys {
		index[key] = value
	}
}

// matches reports whether a call is this command.
func (c *Command) matches(call shell.Call) bool {
	return slices.Contains(c.Programs, call.Program) && !slices.ContainsFunc(c.Words, func(word string) bool { return !hasWord(call.Args, word) })
}

// hasWord reports an argument that is the word, or the word with =value. A word that ends in * is a prefix.
func hasWord(args []string, word string) bool {
	prefix, open := strings.CutSuffix(word, "*")
	return slices.ContainsFunc(args, func(arg string) bool {
		rest, found := strings.CutPrefix(arg, prefix)
		return found && (open || rest == "" || rest[0] == '=')
	})
}
