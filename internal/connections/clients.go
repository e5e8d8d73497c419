package connections

import (
	"cmp"
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/settings"
)

// Beyond this many settings, a container's configuration is a catalogue of databases and not its own.
const mostItems = 1024

func (c *container) clients() (clients []Client) {
	files, secret := c.Files(), c.secretNamedLikeDatabase()
	all := c.gather(files)
	if len(all)+len(files) == 0 && secret == nil && !c.knownImage() {
		return nil
	}
	imageWords := settings.Words(c.Image.Name)
	if c.isOnly(imageWords, wordNoClient) && !slices.ContainsFunc(c.tables.Pools, func(f Framework) bool { return all.find(f.Backends) != nil }) {
		return nil
	}
	s := sizer{container: c, all: all[max(0, len(all)-mostItems):], workers: c.process.Workers()}
	if i := slices.IndexFunc(files, func(f settings.File) bool { return f.Broken }); i >= 0 {
		s.broken = &files[i]
	}
	c.sift(s.all)
	c.adopt(s.all)
	s.command = c.commandWords()
	for _, service := range []string{"", Redis, MongoDB} {
		var hint *name
		if secret != nil && family(secret.service) == service {
			hint = secret
		} else if service == "" && s.broken != nil && c.namesDatabaseFile(s.broken.Path) {
			hint = &name{}
		}
		clients = append(clients, s.clientsOf(service, hint)...)
	}
	// A tool connects, but has no pool unless it says so. A server's own image is only ever used for its tools.
	switch serverImage := c.hasServerImage(); {
	case serverImage && len(imageWords) == 1:
		return nil
	case serverImage || c.anyMeans(imageWords, wordTool):
		return slices.DeleteFunc(clients, func(client Client) bool { return client.Basis != api.Stated })
	}
	return clients
}

// sift leaves database set only on the settings of a connection that is counted.
func (c *container) sift(all items) {
	for _, it := range all {
		it.database = it.database && !it.other && !it.occasional && it.role != "" && (it.role != rolePool || !it.notPool)
		if it.database && (it.role == roleURL || it.role == roleHost) {
			it.database = c.locate(it)
		}
	}
}

// isOnly reports an image's name with a word of that meaning, and no word that makes it an application.
func (c *container) isOnly(words []string, means string) bool {
	return c.anyMeans(words, means) && !slices.ContainsFunc(words, func(word string) bool { return !c.means(word, means) && !c.means(word, wordVariant) })
}

func (c *container) knownImage() bool { return c.Image.IsOneOf(c.images) }

// secretNamedLikeDatabase finds a Secret that cannot be read, with a name such as orders-db.
func (c *container) secretNamedLikeDatabase() *name {
	for _, secret := range c.unreadSecrets() {
		if n := c.readName(secret); n.database && !n.other && n.service != embedded {
			return &n
		}
	}
	return nil
}

// unreadSecrets returns those in envFrom, and those mounted ones whose names speak of a database's login.
func (c *container) unreadSecrets() []string {
	names := c.UnreadSecrets()
	for _, file := range c.Files() {
		if !file.Unread || file.Secret == "" {
			continue
		}
		n := c.readName(file.Secret)
		if login := n.role == roleUser || n.role == rolePassword || strings.Contains(file.Secret, "cred"); login && n.database && !n.occasional && !strings.Contains(file.Secret, "datasource") {
			names = append(names, file.Secret)
		}
	}
	return names
}

// adopt gives DB_POOL_SIZE to MongoDB where DATABASE_URL is MongoDB's and there is no SQL database.
func (c *container) adopt(all items) {
	mongo := slices.ContainsFunc(all, func(it *item) bool {
		return it.database && (it.located || it.role == roleEngine) && it.service == MongoDB || it.role == rolePort && it.database && c.ports[portOf(it.Value)] == MongoDB
	})
	sql := slices.ContainsFunc(all, func(it *item) bool {
		return it.database && family(it.service) == "" && (it.located || it.service != "" || it.role == rolePort && family(c.ports[portOf(it.Value)]) == "")
	})
	for _, it := range all {
		if mongo && !sql && it.service == "" {
			it.service = MongoDB
		}
	}
}

// sizer sizes the pools of one container.
type sizer struct {
	*container
	all     items
	broken  *settings.File
	workers Workers
	command string
	f       *Framework
}

// clientsOf returns the clients of one family. hint is the name of a source that cannot be read, and points to one.
func (s sizer) clientsOf(service string, hint *name) (clients []Client) {
	s.f = s.framework(service)
	own := s.itemsOf(service)
	if list := s.all.find(s.f.Backends); list != nil {
		return s.backends(list)
	}
	needed := hint != nil || s.f.Always && s.Image.IsOneOf(s.f.Images) || s.all.find(s.f.Fallback) != nil && len(s.UnreadSecrets()) > 0
	links := s.linksOf(own, s.f, needed)
	for _, l := range links {
		s.settle(l)
		s.addParameters(l)
		if hint != nil && l.Host == "" {
			l.service = cmp.Or(l.service, hint.service)
		}
	}
	var main Client
	links, likely := s.withoutEcho(merge(links))
	for i, l := range separate(links, own, s.f) {
		if l.service == embedded || l.replica && s.f.NoReplicas {
			continue
		}
		client := Client{
			Container: s.Spec.Name, Service: cmp.Or(l.service, service, s.f.Service), Address: l.Address, Login: l.Login, Replica: l.replica, Count: 1,
			Foreign: s.foreign(l),
		}
		if s.size(&client, l, i == 0, &main); i == 0 {
			client.Likely = likely
			main = client
		}
		clients = append(clients, client)
	}
	return clients
}

// itemsOf returns the settings of one family, with the roles that the framework gives them.
func (s sizer) itemsOf(service string) (own items) {
	for _, it := range s.all {
		copied := *it
		switch {
		case it.isOneOf(s.f.Ignored):
			continue
		case it.isOneOf(s.f.Size):
			copied.role, copied.inner, copied.replica = rolePool, nil, false
		case it.isOneOf(s.f.Extra):
			copied.role = roleExtra
		case it.isOneOf(s.f.Host) && !it.located:
			if copied.role = cmp.Or(it.role, roleHost); !s.locate(&copied) {
				continue
			}
		case !it.database || family(it.service) != service:
			continue
		}
		// In a ConfigMap that it shares with its server, this may be the server's limit.
		copied.Unsure = copied.Unsure || it.isOneOf(s.f.Doubtful) || (s.limits[it.Name] || s.vague(it)) && !it.isOneOf(s.f.Size)
		own = append(own, new(copied))
	}
	return own
}

// addParameters adds a pool that is stated in the address. Its name comes from the tables, never from the value.
func (s sizer) addParameters(l *link) {
	if l.address == nil {
		return
	}
	for _, parameter := range l.address.location.parameters {
		compact := settings.Compact(parameter.Key)
		off := compact == "pooling" && strings.EqualFold(parameter.Value, "false")
		role := s.roles[compact]
		if role != rolePool && role != roleMinimum && !off {
			continue
		}
		it := *l.address
		if it.Variable, it.Value, it.inner, it.compact = parameter.Key+" in "+l.address.Label(), parameter.Value, nil, ""; role == roleMinimum {
			l.parts[role] = &it
		} else {
			l.pools = append(l.pools, &it)
		}
	}
}

// vague reports a name such as DB_DEFAULT_MAX_CONNECTIONS, whose further words may make it a limit on something else.
func (k *Knowledge) vague(it *item) bool {
	if it.role != rolePool || !strings.HasSuffix(it.compact, "maxconnections") {
		return false
	}
	words := k.wordsOf(it.Name)
	if slices.Contains(words, "pool") || len(words) < 3 {
		return false
	}
	before := words[len(words)-3]
	return slices.ContainsFunc(words, k.isEngine) && !k.isEngine(before) && !k.means(before, wordReplica) && before != "write"
}

// backends returns a client for each server in a proxy's list.
func (s sizer) backends(list *item) (clients []Client) {
	const mostBackends = 128
	nodes := strings.FieldsFunc(list.Value, func(r rune) bool { return r == ',' || r == ';' })
	for _, node := range nodes[:min(len(nodes), mostBackends)] {
		var at location
		if parts := strings.Split(strings.TrimSpace(node)+"::", ":"); !strings.Contains(node, "@") {
			at.setHost(parts[1] + ":" + parts[2])
		}
		l := &link{address: list}
		if pool := s.all.find(s.f.Size); pool != nil {
			l.pools = items{pool}
		}
		client := Client{Container: s.Spec.Name, Service: s.f.Service, Address: Address{Host: at.host, Port: at.port}, Count: 1}
		s.size(&client, l, true, &Client{})
		clients = append(clients, client)
	}
	return clients
}
