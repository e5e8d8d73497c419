package connections

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

func (c *container) server(kind *ServerKind) Server {
	if kind.Service == PgBouncer {
		return c.pgBouncer(kind)
	}
	r := serverReader{c, kind, c.Files()}
	server := Server{Container: c.Spec.Name, Service: kind.Service, Port: kind.Port}
	if port, found := r.argument("port", ""); found {
		server.Port = cmp.Or(portOf(port.Value), kind.Port)
	} else if port, found := c.firstVariable(kind.PortEnv); found {
		server.Port = cmp.Or(portOf(port.Value), kind.Port)
	} else if len(c.Ports) == 1 {
		server.Port = int(c.Ports[0].Number)
	}
	for name, slots := range kind.Reserved {
		if s, found := r.find(name, "", nil); found {
			slots, _ = s.Number()
		}
		server.Reserved += max(0, slots)
	}
	if limit, found := r.find(kind.Limit, kind.Flag, kind.Env); found {
		server.setLimit(&limit, c.figure(&limit))
		if limit.Place == settings.InCommand {
			server.Source += " in its arguments"
		}
	} else if file := r.unreadable(); file != nil {
		server.setUnread(kind, path.Base(file.Path), c.Field(file.Origin))
	} else {
		server.setDefault(kind, c.Spec.Field)
	}
	return server
}

func (s *Server) setLimit(limit *settings.Setting, figure Figure) {
	s.Figure = figure
	if n, isNumber := limit.Number(); isNumber && n > 0 {
		s.MaxConnections = n
	} else {
		s.Basis = api.Unknown
	}
}

func (s *Server) setDefault(kind *ServerKind, field string) {
	s.MaxConnections, s.Figure = kind.Default, Figure{api.Assumed, possessive(kind.Name) + " default", kind.Limit, field}
	if kind.Default == 0 {
		s.Basis = api.Unknown
	}
}

func (s *Server) setUnread(kind *ServerKind, source, field string) {
	s.MaxConnections, s.Figure = 0, Figure{api.Unknown, source + " cannot be read", kind.Limit, field}
}

func (c *container) firstVariable(names []string) (settings.Setting, bool) {
	for _, name := range names {
		if s, set := c.Variable(name); set && s.Value != "" {
			return s, true
		}
	}
	return settings.Setting{}, false
}

type serverReader struct {
	*container
	kind  *ServerKind
	files []settings.File
}

// plain reports an image that is known to read nothing of its own accord, run as it comes.
func (r serverReader) plain() bool {
	official := r.Image.Repository == r.Image.Name || strings.HasSuffix(r.Image.Repository, "library/"+r.Image.Name)
	return official && slices.Contains(r.kind.Plain, r.Image.Name) && !slices.ContainsFunc(r.process.Calls(), func(call shell.Call) bool {
		return call.Is(shell.Shell) || call.Is(shell.Script) && !call.Is(shell.Entrypoint)
	})
}

// find returns a parameter as the server would: an argument beats a file, and a file beats a variable.
func (r serverReader) find(name, flag string, env []string) (settings.Setting, bool) {
	if s, found := r.argument(name, flag); found {
		return s, true
	}
	var best settings.Setting
	found := false
	for _, file := range r.files {
		read := r.reads(&file)
		if s, has := settings.Parameter(file.Settings, name, r.kind.Sections); has && (read || !r.plain() && (!found || best.Unsure)) {
			s.Unsure = s.Unsure || !read
			best, found = s, true
		}
	}
	if s, set := r.firstVariable(env); set && !r.plain() && (!found || best.Unsure) {
		s.Unsure = !settings.ContainsAny(r.Image.Repository, r.kind.EnvImages)
		return s, true
	}
	return best, found
}

// argument reads a parameter in the command, or in a variable of flags.
func (r serverReader) argument(name, flag string) (last settings.Setting, found bool) {
	scan := func(text string, origin settings.Origin, unsure bool) {
		if value, has := settings.Argument(text, name, flag); has {
			last, found = settings.Setting{Name: name, Value: value, Origin: origin, Unsure: unsure}, true
		}
	}
	for _, variable := range r.kind.FlagEnv {
		if s, set := r.Variable(variable); set && !r.plain() {
			scan(s.Value, s.Origin, false)
		}
	}
	for i, call := range r.process.Calls() {
		// Elsewhere in a script it may be written to the server's file, or be just a word.
		own := slices.Contains(r.kind.Programs, call.Program) || call.Is(shell.Entrypoint) || i == 0 && !call.Is(shell.Shell)
		if own {
			scan(call.Line(), settings.Origin{Place: settings.InCommand}, false)
		} else if text := call.Line() + " " + call.Stdin; !found && name != "port" && !call.Is(shell.Shell) && strings.Contains(text, name) {
			scan(text, settings.Origin{Place: settings.InCommand}, true)
		}
	}
	return last, found
}

// reads reports a file that the server is told of, or finds by itself.
func (r serverReader) reads(file *settings.File) bool {
	return file.Within(r.kind.Reads) || slices.ContainsFunc(r.process.Calls(), func(call shell.Call) bool {
		return slices.ContainsFunc(call.Args, func(arg string) bool { return strings.Contains(arg, file.Path) })
	})
}

// unreadable returns a file of the server's that could hold its limit.
func (r serverReader) unreadable() *settings.File {
	for i, file := range r.files {
		extension := path.Ext(file.Path)
		configures := extension == ".conf" || extension == ".cnf" || file.Key == "" && file.Secret == "" && !strings.Contains(file.Path, "script")
		if (file.Broken || file.Unread) && configures && !strings.Contains(file.Path, "hba") && r.reads(&file) {
			return &r.files[i]
		}
	}
	return nil
}
