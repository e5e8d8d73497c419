package connections

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// link is the settings of one connection.
type link struct {
	service string
	labels  []string
	replica bool
	// The best setting of each role, and all that could be its pool.
	address *item
	parts   map[string]*item
	pools   items
	// The setting in a Secret that gives the address, or may override it.
	secret *item
	Address
	Login
}

func compatible(a, b string) bool { return a == b || a == "" || b == "" }

// locate reads the value of a setting that is an address by its name only. It reports whether it can be one.
func (c *container) locate(it *item) bool {
	value := strings.TrimSpace(it.Value)
	switch {
	case it.located:
		return true
	case it.location.scheme != "" && strings.Contains(value, "://"):
		if rest, isTCP := strings.CutPrefix(value, "tcp://"); isTCP {
			c.readURL(&it.location, rest)
			return true
		}
		return shell.IsUnknown(it.location.scheme)
	case value == "" || value == "true" || value == "false" || object.IsIndex(strings.TrimPrefix(value, "-")) || it.notPool && it.role == roleURL:
		return false
	case it.role == roleURL && isFile(value):
		it.service = embedded
		return true
	}
	c.readBareAddress(it, value)
	return true
}

func isFile(value string) bool {
	return strings.HasSuffix(value, ".db") || slices.ContainsFunc([]string{"/", "./", "file:", "sqlite"}, func(start string) bool { return strings.HasPrefix(value, start) })
}

func (c *container) readBareAddress(it *item, value string) {
	it.location = location{}
	authority, _, _ := strings.Cut(value, ",")
	// A bare word where a URL belongs could be anything, so it takes a port or a domain to make it a host.
	if it.role == roleHost || shell.IsUnknown(authority) && !strings.Contains(authority, "@") || c.isPort(authority) || strings.Contains(authority, ".svc") {
		if !strings.HasPrefix(authority, "/") {
			authority, _, _ = strings.Cut(authority, "/")
		}
		if !strings.Contains(value, "@") {
			it.location.setHost(authority)
		}
	}
}

// linksOf makes a link of each address of one family, and shares the other settings out among them.
func (c *container) linksOf(all items, f *Framework, needed bool) (links []*link) {
	for _, it := range all {
		if it.role != roleURL && it.role != roleHost {
			continue
		}
		i := slices.IndexFunc(links, func(l *link) bool {
			return l.replica == it.replica && compatible(l.service, it.service) && slices.Equal(l.labels, it.labels)
		})
		if i < 0 {
			i, links = len(links), append(links, &link{labels: it.labels, replica: it.replica, parts: map[string]*item{}})
		}
		links[i].addAddress(it, f)
	}
	slices.SortStableFunc(links, func(a, b *link) int { return c.distance(a, f) - c.distance(b, f) })
	if len(links) == 0 && (needed || slices.ContainsFunc(all, (*item).showsConnection)) {
		links = []*link{{parts: map[string]*item{}}}
	}
	shareOut(all, links, f)
	return append(links, readPools(all, links)...)
}

// readPools gives a pool for reads that has no address of its own that of the primary.
func readPools(all items, links []*link) (added []*link) {
	for _, it := range all {
		if it.role != rolePool || !it.replica || it.Value == "" || closest(links, it) != nil {
			continue
		}
		plain := *it
		plain.replica = false
		if l := closest(links, &plain); l != nil {
			// Without a pool for writes beside it, it may be for a replica that is not shown.
			it.Unsure = it.Unsure || !slices.ContainsFunc(l.pools, func(pool *item) bool { return strings.Contains(pool.compact, "write") })
			second := l.with(it)
			second.replica = true
			added = append(added, second)
		}
	}
	return added
}

// with returns a link to the same server with another pool.
func (l *link) with(pool *item) *link {
	other := *l
	other.pools, other.parts = items{pool}, maps.Clone(l.parts)
	delete(other.parts, roleExtra)
	return &other
}

// separate parts the links that have several of a framework's sizes, where each is a pool of its own.
func separate(links []*link, own items, f *Framework) []*link {
	if !f.Separate {
		return links
	}
	for _, l := range links {
		sizes := slices.DeleteFunc(slices.Clone(l.pools), func(it *item) bool { return !it.isOneOf(f.Size) })
		elsewhere := slices.ContainsFunc(own, func(it *item) bool { return it.located && it.location.host != l.Host })
		for _, it := range sizes[min(1, len(sizes)):] {
			it.Unsure, sizes[0].Unsure = it.Unsure || elsewhere, sizes[0].Unsure || elsewhere
			l.pools = slices.DeleteFunc(l.pools, func(pool *item) bool { return pool == it })
			links = append(links, l.with(it))
		}
	}
	return links
}

func shareOut(all items, links []*link, f *Framework) {
	for _, it := range all {
		l := closest(links, it)
		switch {
		case l == nil || it.role == roleURL || it.role == roleHost:
		case it.role == rolePool:
			// Beside ORDERS_DB_URL and USERS_DB_URL, nothing says which of them DB_POOL is for.
			unlabelled := len(l.labels) > 0 && len(without(l.labels, it.labels)) == len(l.labels) && !f.owns(l.address)
			it.Unsure = it.Unsure || unlabelled && slices.ContainsFunc(links, func(other *link) bool {
				return !other.replica && len(other.labels) > 0 && other.address.location.host != l.address.location.host
			})
			l.pools, l.service = append(l.pools, it), cmp.Or(l.service, it.service)
		case it.role == roleEngine && it.service == embedded:
			if l.address == nil || !l.address.located {
				l.service = embedded
			}
		default:
			l.parts[it.role], l.service = it, cmp.Or(l.service, it.service)
		}
	}
}

// showsConnection reports a setting that a container has no use for unless it connects.
func (it *item) showsConnection() bool {
	login := it.role == rolePassword || it.role == roleUser || it.role == roleEngine
	return it.Value != "" && (it.role == rolePool || it.role == roleExtra || login && !it.inFile())
}

func (l *link) addAddress(it *item, f *Framework) {
	worth := func(it *item) int {
		return count(it.location.host != "")*4 + count(f.owns(it))*2 + count(it.located)
	}
	if l.service = cmp.Or(l.service, it.service); l.address == nil || worth(it) >= worth(l.address) {
		l.address = it
	}
	if it.Secret != "" {
		l.secret = it
	}
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// distance is least for the container's main connection.
func (c *container) distance(l *link, f *Framework) int {
	named := slices.ContainsFunc(l.labels, func(label string) bool { return strings.Contains(c.Spec.Name, label) })
	return count(l.replica)*1000 + count(!f.owns(l.address))*100 + count(!named)*2*len(l.labels) + count(l.address.location.host == "")
}

// closest returns the link that shares the most labels with a setting; of equals, the one with no others, or the first.
func closest(links []*link, it *item) (best *link) {
	most := -1
	for _, l := range links {
		if !compatible(l.service, it.service) && it.service != embedded || it.replica && !l.replica {
			continue
		}
		shared := len(l.labels) - len(without(l.labels, it.labels))
		if score := shared*4 + count(shared > 0 && shared == len(l.labels))*2 + count(l.replica == it.replica); score > most {
			best, most = l, score
		}
	}
	return best
}

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}

// settle works out a link's address, login and service from its settings.
func (c *container) settle(l *link) {
	var at location
	if l.address != nil {
		at = l.address.location
	}
	l.Host, l.Port = at.host, at.port
	if port := l.parts[rolePort]; l.Port == 0 && port != nil && (l.address == nil || !l.address.located) {
		l.Port = portOf(port.Value)
	}
	if l.secret != nil {
		l.Secret, l.SecretKey = l.secret.Secret, l.secret.Key
	} else {
		l.Secret, l.SecretKey = c.secretOf(at)
	}
	if l.Host == "" {
		for _, role := range []string{rolePassword, roleUser, roleDatabase} {
			if part := l.parts[role]; part != nil && part.Secret != "" {
				l.Secrets = append(l.Secrets, part.Secret)
			}
		}
		l.Secrets = append(l.Secrets, c.unreadSecrets()...)
		slices.Sort(l.Secrets)
		l.Secrets = slices.Compact(l.Secrets)
	}
	l.User, l.Database = c.digest(at.user, l.parts[roleUser]), c.digest(at.database, l.parts[roleDatabase])
	if l.User == 0 && l.Host == "" && l.Secret != "" {
		l.User = digestOf("\x00" + l.Secret) // a Secret with a URL has its own user
	}
	l.service = cmp.Or(l.service, c.ports[l.Port], c.serviceIn(l.Host), c.serviceIn(l.Secret+" "+l.SecretKey))
}

// secretOf returns the Secret and the key that hold a host which cannot be read.
func (c *container) secretOf(at location) (secret, key string) {
	if variable, _ := c.Variable(at.hidden); at.hidden != "" && variable.Secret != "" {
		return variable.Secret, variable.Key
	}
	return "", ""
}

// digest stands for a user or a database. One that cannot be read is known by its Secret; such a database is not known.
func (c *container) digest(value string, part *item) Digest {
	if value == "" && part != nil {
		value = part.Value
	}
	if !shell.IsUnknown(value) {
		return digestOf(strings.TrimSpace(value))
	}
	if variable, _ := c.Variable(strings.Trim(value, "\x00\x01")); variable.Secret != "" {
		return digestOf("\x00" + variable.Secret)
	}
	return 0
}

// sameAs reports two links that are one connection said twice, such as a URL and the variables that it is made of.
func (l *link) sameAs(other *link) bool {
	if l.replica != other.replica || !compatible(l.service, other.service) || l.Host != other.Host || l.Port != other.Port && l.Port*other.Port != 0 {
		return false
	}
	if len(l.pools) == 0 || len(other.pools) == 0 {
		return l.Host != "" || l.Secret == other.Secret || l.Secret == "" || other.Secret == ""
	}
	a, b := l.pools[0], other.pools[0]
	if a.Variable != "" && a.Variable == b.Name || b.Variable != "" && b.Variable == a.Name {
		return true
	}
	// Two pools in a file are two. Elsewhere, two for one database are likely to be one, spelled for two readers.
	if l.Database != 0 && other.Database != 0 {
		return l.Database == other.Database && (!a.inFile() || !b.inFile())
	}
	return a.inFile() != b.inFile()
}

func merge(links []*link) (distinct []*link) {
	for _, l := range links {
		i := slices.IndexFunc(distinct, l.sameAs)
		if i < 0 {
			distinct = append(distinct, l)
			continue
		}
		first := distinct[i]
		first.pools, first.labels = append(first.pools, l.pools...), slices.Concat(first.labels, l.labels)
		first.service, first.Port = cmp.Or(first.service, l.service), cmp.Or(first.Port, l.Port)
		first.User, first.Database = cmp.Or(first.User, l.User), cmp.Or(first.Database, l.Database)
		if first.Secret == "" {
			first.Secret, first.SecretKey = l.Secret, l.SecretKey
		}
		first.parts[roleExtra] = cmp.Or(first.parts[roleExtra], l.parts[roleExtra])
		if l.address != nil && l.address.located && (first.address == nil || !first.address.located) {
			first.address = l.address
		}
	}
	return distinct
}

// foreign reports a link whose address, engine or port shows Oracle, SQL Server or the like.
func (k *Knowledge) foreign(l *link) bool {
	text := ""
	if it := l.address; it != nil {
		if text = it.Name + " " + it.location.scheme; it.location.foreign {
			return true
		}
	}
	if engine := l.parts[roleEngine]; engine != nil {
		text += " " + engine.Value
	}
	_, knownPort := k.ports[l.Port]
	return l.service == "" && (knownPort || k.anyMeans(settings.Words(strings.ToLower(text)), wordForeign))
}
