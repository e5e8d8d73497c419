package connections

import (
	"cmp"
	"slices"

	"headroom/internal/api"
	"headroom/internal/object"
	"headroom/internal/settings"
)

// Operated returns the servers that an operator runs for an object, the database before its poolers.
// interest and sources serve MariaDB's option file.
func (k *Knowledge) Operated(o *object.Object, interest *settings.Interest, sources settings.Sources) (servers []Server) {
	d := o.Database
	if d == nil {
		return nil
	}
	named := func(suffixes ...string) (names []string) {
		for _, suffix := range suffixes {
			names = append(names, o.Name+suffix)
		}
		return names
	}
	var server Server
	switch o.Kind {
	case object.KindCNPGCluster:
		server = k.operatedPostgreSQL(d)
		server.Services, server.ReplicaServices, server.Secrets = named("-rw", "-r"), named("-ro"), named("-app", "-superuser")
	case object.KindZalando:
		server = k.operatedPostgreSQL(d)
		server.Services, server.ReplicaServices, server.SecretSuffix = named(""), named("-repl"), "."+o.Name+".credentials.postgresql.acid.zalan.do"
		if server.Basis == api.Assumed {
			server.spiloDefault(d.MemoryLimit)
		}
	case object.KindPostgresCluster:
		server = k.operatedPostgreSQL(d)
		server.Services, server.ReplicaServices, server.SecretPrefix = named("-primary", "-ha"), named("-replicas"), o.Name+"-pguser-"
	case object.KindMariaDB:
		server = k.operatedMariaDB(d, interest, sources)
		server.Services, server.ReplicaServices = named("", "-primary", "-internal"), named("-secondary")
	}
	if server.Service != "" {
		server.Instances, server.Port, server.Secrets = d.Instances, cmp.Or(d.Port, server.Port), append(server.Secrets, d.Secrets...)
		servers = append(servers, server)
	}
	for i := range d.Poolers {
		servers = append(servers, k.operatedPooler(o, &d.Poolers[i]))
	}
	return servers
}

// kindOf returns the usual server of a service: the one that is known by its programs.
func (k *Knowledge) kindOf(service string) *ServerKind {
	if i := slices.IndexFunc(k.tables.Servers, func(s ServerKind) bool { return s.Service == service && len(s.Programs) > 0 }); i >= 0 {
		return &k.tables.Servers[i]
	}
	return &ServerKind{Name: service, Service: service}
}

func parametersOf(places ...object.Parameters) parameters {
	return func(key string) (settings.Setting, Figure, bool) {
		for _, place := range places {
			if value, set := place.Values[key]; set {
				return settings.Setting{Name: key, Value: value}, Figure{api.Stated, key + " in " + place.Field, key, place.Field + "." + key}, true
			}
		}
		return settings.Setting{}, Figure{}, false
	}
}

func (k *Knowledge) operatedPostgreSQL(d *object.Database) Server {
	kind, get := k.kindOf(PostgreSQL), parametersOf(d.Parameters...)
	server := Server{Service: PostgreSQL, Port: kind.Port}
	for name, slots := range kind.Reserved {
		server.Reserved += get.number(name, slots)
	}
	get.readLimit(&server, kind, "spec")
	return server
}

// spiloDefault follows zalando/spilo configure_spilo.py. With no limit in the object, the operator's own applies, which gives 100.
func (s *Server) spiloDefault(memory int64) {
	s.MaxConnections, s.Source = min(max(memory>>20/30, 100), 1000), "Spilo's default for its memory"
}

func (k *Knowledge) operatedMariaDB(d *object.Database, interest *settings.Interest, sources settings.Sources) Server {
	kind := k.kindOf(MySQL)
	server := Server{Service: MySQL, Port: kind.Port}
	files, field, readable := interest.Parse("my.cnf", d.MyCnf), "spec.myCnf", true
	if from := d.MyCnfFrom; from != nil && d.MyCnf == "" {
		field = "spec.myCnfConfigMapKeyRef"
		files, readable = interest.FileOf(sources, from)
	}
	server.setDefault(kind, "spec")
	for _, file := range files {
		readable = readable && !file.Broken
		var fields []settings.Setting
		for _, entry := range file.Fields {
			fields = append(fields, settings.Setting{Name: entry.Key, Value: entry.Value})
		}
		if limit, set := settings.Parameter(fields, kind.Limit, kind.Sections); set {
			server.setLimit(&limit, Figure{api.Stated, kind.Limit + " in " + field, kind.Limit, field})
		}
	}
	if !readable {
		server.setUnread(kind, field, field)
	}
	return server
}

func (k *Knowledge) operatedPooler(o *object.Object, p *object.DatabasePooler) Server {
	server := Server{Service: PgBouncer, Port: cmp.Or(p.Port, 5432), Instances: p.Instances}
	get := parametersOf(p.Parameters)
	entry := k.readPooler(get, &server, k.kindOf(PgBouncer), p.Field, settings.ImageOf(p.Image).Tag)
	switch o.Kind {
	case object.KindCNPGPooler:
		entry.Host = p.Cluster + "-" + p.Type
	case object.KindPostgresCluster:
		entry.Host, server.Suffix = o.Name+"-primary", "-pgbouncer"
		server.SecretPrefix, server.KeyPrefix = o.Name+"-pguser-", "pgbouncer-"
	case object.KindZalando:
		// From zalando/postgres-operator connection_pooler.go, which also runs at least one instance.
		server.Instances = max(p.Instances, 1)
		most := cmp.Or(p.MaxDBConnections, 60) / server.Instances
		entry = Entry{Address: Address{Host: o.Name}, Pool: most / 2, Reserve: most / 4, MaxConnections: most}
		if server.Suffix = "-pooler"; p.Type == "ro" {
			entry.Host, server.Suffix = o.Name+"-repl", "-pooler-repl"
		}
		server.MaxConnections, server.Source, server.Setting = 10000, "the Zalando operator's default", ""
		server.Pooler.SharedBy = server.Instances
		server.Pooler.Mode, server.Pooler.Figure = "transaction", Figure{api.Assumed, server.Source, "maxDBConnections", p.Field}
		if p.MaxDBConnections > 0 {
			server.Pooler.Figure = Figure{api.Stated, "maxDBConnections in " + p.Field, "maxDBConnections", p.Field + ".maxDBConnections"}
		}
	}
	if slices.Contains([]string{"session", "transaction"}, p.Mode) {
		server.Pooler.Mode = p.Mode
	}
	server.Services, server.Pooler.Entries = []string{o.Name + server.Suffix}, []Entry{entry}
	return server
}
