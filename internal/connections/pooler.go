package connections

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"headroom/internal/api"
	"headroom/internal/capacity"
	"headroom/internal/settings"
)

// Pooler is what one instance of PgBouncer opens to its servers.
type Pooler struct {
	// session, transaction or statement.
	Mode string
	// It is known to keep prepared statements working in transaction mode.
	TracksPrepared bool
	Entries        []Entry
	// The most server connections of one user; 0 for no limit.
	MaxUserConnections int64
	// Where its setting is no pool size, but a total: the number of instances that share it.
	SharedBy int64
	// That of the pool size.
	Figure
}

// Entry is one database of a PgBouncer.
type Entry struct {
	Address
	// The name that clients ask for; 0 for any. If User is not 0, all clients log in to the server as that user.
	Login
	// For each user: the pool and its reserve. For all together: the most connections, or 0 for no limit.
	Pool, Reserve, MaxConnections int64
}

// PoolOf returns the entry that serves a login, and the user and database of its pool. A login whose database no entry
// has goes to the first, since one of the two names may not have been readable.
func (p *Pooler) PoolOf(login Login) (entry int, pool Login) {
	entry = slices.IndexFunc(p.Entries, func(e Entry) bool { return e.Database == login.Database })
	if entry < 0 {
		entry = max(0, slices.IndexFunc(p.Entries, func(e Entry) bool { return e.Database == 0 }))
	}
	return entry, Login{User: cmp.Or(p.Entries[entry].User, login.User), Database: cmp.Or(p.Entries[entry].Database, login.Database)}
}

// Opens returns what some pools of one database can open together.
func (e *Entry) Opens(pools int64) int64 {
	return min(capacity.Times(pools, e.Pool+e.Reserve), cmp.Or(e.MaxConnections, capacity.Most))
}

// PgBouncer's own settings. Images take them from variables of the same names, with or without a prefix.
var poolerKeys = []string{
	"max_client_conn", "default_pool_size", "reserve_pool_size", "max_db_connections", "max_user_connections",
	"pool_mode", "max_prepared_statements", "listen_port",
}

// names returns the settings that the images of a kind read.
func (p *PoolerKind) names() (names []string) {
	if p == nil {
		return nil
	}
	for _, key := range poolerKeys {
		names = append(names, "."+key)
		for _, prefix := range p.EnvPrefixes {
			names = append(names, prefix+key)
		}
	}
	return slices.Concat(names, p.URLsEnv, p.EntryEnv)
}

func (k *Knowledge) poolerOf(kind *ServerKind) *PoolerKind {
	return cmp.Or(kind.Pooler, k.kindOf(PgBouncer).Pooler, &PoolerKind{})
}

// parameters looks up one of a server's settings, and says where it is.
type parameters func(key string) (settings.Setting, Figure, bool)

func (get parameters) number(key string, fallback int64) int64 {
	if s, _, set := get(key); set {
		if n, isNumber := s.Number(); isNumber && n >= 0 {
			return n
		}
	}
	return fallback
}

func (get parameters) readLimit(server *Server, kind *ServerKind, field string) {
	if limit, figure, set := get(kind.Limit); set {
		server.setLimit(&limit, figure)
	} else {
		server.setDefault(kind, field)
	}
}

// readPooler fills in a server from PgBouncer's settings, and returns the entry that they make by default.
func (k *Knowledge) readPooler(get parameters, server *Server, kind *ServerKind, field, tag string) Entry {
	get.readLimit(server, kind, field)
	known := k.poolerOf(kind)
	pooler := &Pooler{
		Mode: "session", MaxUserConnections: get.number("max_user_connections", 0),
		TracksPrepared: get.number("max_prepared_statements", int64(count(known.tracksByDefault(tag)))) > 0,
		Figure:         Figure{api.Assumed, "PgBouncer's default", "default_pool_size", field},
	}
	if mode, _, _ := get("pool_mode"); slices.Contains([]string{"transaction", "statement"}, strings.TrimSpace(mode.Value)) {
		pooler.Mode = strings.Clone(strings.TrimSpace(mode.Value))
	}
	if _, figure, set := get("default_pool_size"); set {
		if pooler.Figure = figure; get.number("default_pool_size", 0) == 0 {
			pooler.Basis = api.Unknown
		}
	}
	server.Pooler = pooler
	return Entry{Pool: get.number("default_pool_size", known.DefaultPoolSize), Reserve: get.number("reserve_pool_size", 0), MaxConnections: get.number("max_db_connections", 0)}
}

// tracksByDefault reports a tag of that version or later. What latest stands for is not known: some images stopped long ago.
func (p *PoolerKind) tracksByDefault(tag string) bool {
	major, minor, _ := strings.Cut(p.PreparedSince, ".")
	_, rest, found := strings.Cut(tag, major+".")
	since, err := strconv.Atoi(minor)
	own, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, digits))])
	return found && err == nil && own >= since
}

// poolerFile returns the settings of a mounted pgbouncer.ini, or a file that may be it and cannot be read.
func (c *container) poolerFile() (ini []settings.Setting, unreadable *settings.File) {
	for _, file := range c.Files() {
		if slices.ContainsFunc(file.Settings, func(s settings.Setting) bool {
			return slices.Contains([]string{"pgbouncer", "databases"}, settings.Parent(s.Name))
		}) {
			ini = append(ini, file.Settings...)
		} else if (file.Broken || file.Unread) && (path.Ext(file.Path) == ".ini" || file.Key == "" && path.Base(file.Path) == "pgbouncer") {
			unreadable = &file
		}
	}
	return ini, unreadable
}

func (c *container) pgBouncer(kind *ServerKind) Server {
	ini, unreadable := c.poolerFile()
	known := c.poolerOf(kind)
	// A mounted file replaces the one that an image would write from its variables.
	get := parameters(func(key string) (settings.Setting, Figure, bool) {
		s, set := settings.Parameter(ini, key, kind.Sections)
		if len(ini) == 0 {
			var spellings []string
			for _, prefix := range known.EnvPrefixes {
				spellings = append(spellings, prefix+strings.ToUpper(key))
			}
			s, set = c.firstVariable(spellings)
			s.Unsure = unreadable != nil
		}
		return s, c.figure(&s), set
	})
	server := Server{Container: c.Spec.Name, Service: PgBouncer, Port: kind.Port}
	if len(c.Ports) > 0 {
		server.Port = int(c.Ports[0].Number)
	} else if port, set := c.firstVariable(kind.PortEnv); set {
		server.Port = cmp.Or(portOf(port.Value), kind.Port)
	} else if len(ini) == 0 {
		server.Port = cmp.Or(known.EnvPort, kind.Port)
	}
	server.Port = int(get.number("listen_port", int64(server.Port)))
	usual := c.readPooler(get, &server, kind, c.Spec.Field, c.Image.Tag)
	if _, _, set := get(kind.Limit); unreadable != nil && !set {
		server.setUnread(kind, path.Base(unreadable.Path), c.Field(unreadable.Origin))
		server.Pooler.Basis, server.Pooler.Source = api.Unknown, server.Source
	}
	for _, s := range ini {
		if name, isEntry := strings.CutPrefix(s.Name, "databases."); isEntry {
			server.Pooler.Entries = append(server.Pooler.Entries, c.entryOf(name, s.Value, usual))
		}
	}
	if len(server.Pooler.Entries) == 0 {
		server.Pooler.Entries = c.entriesOfVariables(known, usual)
	}
	return server
}

// entryOf reads a line of [databases].
func (c *container) entryOf(name, text string, entry Entry) Entry {
	at, _ := c.readKeywords(text)
	entry.Host, entry.Port, entry.User = at.host, at.port, c.digest(at.user, nil)
	entry.Secret, entry.SecretKey = c.secretOf(at)
	if name != "*" {
		entry.Database = c.digest(name, nil)
	}
	for _, parameter := range at.parameters {
		n, err := strconv.ParseUint(parameter.Value, 10, 31)
		if err != nil {
			continue
		}
		switch parameter.Key {
		case "pool_size":
			entry.Pool = int64(n)
		case "reserve_pool", "reserve_pool_size":
			entry.Reserve = int64(n)
		case "max_db_connections":
			entry.MaxConnections = int64(n)
		}
	}
	return entry
}

// entriesOfVariables reads the server as any client's is read. It takes any database, and forces no user.
func (c *container) entriesOfVariables(known *PoolerKind, usual Entry) (entries []Entry) {
	if list, _ := c.firstVariable(known.URLsEnv); strings.Contains(list.Value, ",postgres") {
		for text := range strings.SplitSeq(strings.ReplaceAll(list.Value, ",postgres", "\npostgres"), "\n") {
			at, _ := c.readLocation(text)
			usual.Host, usual.Port, usual.Database = at.host, at.port, c.digest(at.database, nil)
			entries = append(entries, usual)
		}
		return entries
	}
	if line, set := c.firstVariable(known.EntryEnv); set && strings.Contains(line.Value, "host=") {
		name, text, _ := strings.Cut(line.Value, "=")
		return []Entry{c.entryOf(strings.TrimSpace(name), strings.TrimSpace(text), usual)}
	}
	own := slices.DeleteFunc(c.gather(nil), func(it *item) bool {
		return !it.database || strings.HasPrefix(it.compact, "pgbouncer") || (it.role == roleURL || it.role == roleHost) && !c.locate(it)
	})
	upstream := c.linksOf(own, &noFramework, true)[0]
	c.settle(upstream)
	usual.Address = upstream.Address
	return []Entry{usual}
}
