package budget

import (
	"slices"

	"headroom/internal/connections"
	"headroom/internal/directory"
	"headroom/internal/multimap"
)

// pools is a running count of the server pools of each found PgBouncer, which keeps one for each user and database.
// What a pooler opens is then known without going through its clients.
type pools struct{ multimap.Map[counter, int64] }

// counter names one number about a pooler.
type counter struct {
	pooler string
	of     counterKind
	// The entry of the pooler's databases, or the upstream, to which the number belongs.
	entry    int
	upstream string
	connections.Login
}

type counterKind uint8

const (
	clientsOfPool counterKind = iota
	poolsOfDatabase
	// Under each number of pools, how many databases of an entry have that many.
	databasesOfEntry
	// What one user's pools can open, and the sum of those as far as max_user_connections allows each.
	connectionsOfUser
	connectionsOfAllUsers
)

func (p *pools) add(c counter, id uint64, n int64) (before, after int64) {
	before = p.Get(c, id)
	if after = before + n; after == 0 {
		p.Delete(c, id)
	} else {
		p.Set(c, id, after)
	}
	return before, after
}

// addClients counts a workload's logins, or with a sign of -1 takes them out.
func (p *pools) addClients(d *directory.Directory, clients []directory.Client, sign int64) {
	for _, c := range clients {
		if server := d.Pooler(c.Budget); server != nil && len(server.Upstreams) > 0 && connections.IsSQL(c.Service) {
			for _, pool := range c.Pools {
				p.addLogin(server, pool.Login, sign)
			}
		}
	}
}

func (p *pools) addLogin(server *directory.Server, login connections.Login, sign int64) {
	name := server.Budget
	i, pool := server.Pooler.PoolOf(login)
	if before, after := p.add(counter{pooler: name, of: clientsOfPool, entry: i, Login: pool}, 0, sign); min(before, after) > 0 {
		return
	}
	before, after := p.add(counter{pooler: name, of: poolsOfDatabase, entry: i, Login: connections.Login{Database: pool.Database}}, 0, sign)
	if before > 0 {
		p.add(counter{pooler: name, of: databasesOfEntry, entry: i}, uint64(before), -1)
	}
	if after > 0 {
		p.add(counter{pooler: name, of: databasesOfEntry, entry: i}, uint64(after), 1)
	}
	if most := server.Pooler.MaxUserConnections; most > 0 {
		upstream, user := server.Upstreams[i].Budget, connections.Login{User: pool.User}
		before, after := p.add(counter{pooler: name, of: connectionsOfUser, upstream: upstream, Login: user}, 0, sign*server.Pooler.Entries[i].Opens(1))
		p.add(counter{pooler: name, of: connectionsOfAllUsers, upstream: upstream}, 0, min(after, most)-min(before, most))
	}
}

// opens returns what one instance can open to an upstream if its entries are these, whatever one user may hold.
// Where no client shows a login, all are taken to share one.
func (p *pools) opens(server *directory.Server, entries []connections.Entry, upstream string) (total int64) {
	anyLogin := false
	for i := range entries {
		for count, databases := range p.Of(counter{pooler: server.Budget, of: databasesOfEntry, entry: i}) {
			if anyLogin = true; server.Upstreams[i].Budget == upstream {
				total += databases * entries[i].Opens(int64(count))
			}
		}
	}
	if i, _ := server.Pooler.PoolOf(connections.Login{}); !anyLogin && server.Upstreams[i].Budget == upstream {
		return entries[i].Opens(1)
	}
	return total
}

// each returns what one instance can open to an upstream.
func (p *pools) each(server *directory.Server, upstream string) int64 {
	total := p.opens(server, server.Pooler.Entries, upstream)
	if most := server.Pooler.MaxUserConnections; most > 0 {
		if allowed := p.Get(counter{pooler: server.Budget, of: connectionsOfAllUsers, upstream: upstream}, 0); allowed > 0 {
			most = allowed
		}
		return min(total, most)
	}
	return total
}

func sameLogins(a, b directory.Client) bool {
	return a.Budget == b.Budget && a.Service == b.Service && slices.EqualFunc(a.Pools, b.Pools, func(x, y *connections.Client) bool { return x.Login == y.Login })
}
