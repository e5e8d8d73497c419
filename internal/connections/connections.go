// Package connections reads from one object which databases it connects to, and which it is. It links nothing and sums
// nothing. Only numbers, host names and the names of settings leave it.
package connections

import (
	"hash/maphash"

	"headroom/internal/api"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// The services. A client's service is empty for an SQL database that cannot be told.
const (
	PostgreSQL = "postgresql"
	MySQL      = "mysql"
	Redis      = "redis"
	MongoDB    = "mongodb"
	PgBouncer  = "pgbouncer"

	embedded = "embedded"
)

// Localhost is the host of a server in the same pod.
const Localhost = shell.Self

// Reading is what one pod connects to, and the servers that it runs.
type Reading struct {
	Clients []Client
	Servers []Server
}

// Address is where a client or a pooler connects to. Any part may be missing.
type Address struct {
	// A host name in lower case, an IP address, Localhost, or a Cloud SQL instance as project:region:name.
	Host string
	Port int
	// The Secret that the address comes from.
	Secret, SecretKey string
	// Where no host is shown: other Secrets that could name the server, by holding its password or by being in envFrom.
	Secrets []string
}

// Digest stands for a name that must not be shown. It is 0 for none, and means nothing to another process.
type Digest uint64

var seed = maphash.MakeSeed()

func digestOf(name string) Digest {
	if name == "" {
		return 0
	}
	return Digest(maphash.String(seed, name) | 1)
}

// Login is the user and the database of a connection.
type Login struct{ User, Database Digest }

// Figure says how a number is founded, and where to change it.
type Figure struct {
	Basis api.Basis
	// In words, such as "HikariCP's default" or "DB_POOL in ConfigMap web".
	Source string
	// The name to change; empty if none is known.
	Setting string
	// A path in the object.
	Field string
}

// Client is one pool of one container. A pod's pools to the same server add up.
type Client struct {
	Container string
	Service   string
	Address
	Login
	// Where its address shows no host: one that something else in the pod points to.
	Likely string
	// It is for an SQL engine whose servers are never found, such as Oracle.
	Foreign bool
	// Its settings are named as those of a read replica.
	Replica bool
	// PerPod is Processes x Pool. It is 0 where the basis is unknown.
	Processes, Pool, PerPod int64
	// Pool is (Value + Extra) x Count: the value of Setting, the overflow, and the pools in each process.
	Value, Extra, Count int64
	// A later source in envFrom that cannot be read could override Setting. That alone does not weaken the basis.
	Overridable bool
	// Setting counts its processes, since each has one connection.
	ByProcesses bool
	// The pool's stated minimum, and the threads that share it.
	Minimum, Threads Floor
	Figure
}

// Floor is a setting that must come down with a pool that is set below its value.
type Floor struct {
	Setting string
	Value   int64
}

// ValueFor returns the largest value of Setting with which a pod opens at most perPod connections, or 0 if there is none.
func (c *Client) ValueFor(perPod int64) int64 {
	if c.PerPod == 0 {
		return 0
	}
	if c.ByProcesses {
		return max(0, perPod/c.Pool)
	}
	return max(0, perPod/c.Processes/c.Count-c.Extra)
}

// Server is a database or a pooler.
type Server struct {
	Container string // empty for an operator's
	Service   string
	Port      int
	// For each instance; 0 where the basis is unknown. Reserved of them are not for ordinary users.
	MaxConnections, Reserved int64
	Figure
	Pooler *Pooler

	// The rest is set for an operator's object only. Suffix tells its servers apart: "", "-pooler" and so on.
	Suffix    string
	Instances int64
	// The Services that reach the primary or any instance, and those that reach only replicas.
	Services, ReplicaServices []string
	// The Secrets that name it, whole or by how their names start or end, and what their keys start with.
	Secrets                               []string
	SecretPrefix, SecretSuffix, KeyPrefix string
}

// Process is a container whose command has been read.
type Process interface {
	Settings() *settings.Container
	Calls() []shell.Call
	Workers() Workers
}

// Workers is what a container's runtime starts.
type Workers struct {
	Runtime string // empty if nothing points to one
	// Basis is that of Processes. Counted is false where the manifest holds no count of them.
	Processes int64
	Basis     api.Basis
	Counted   bool
	// It runs a task or a queue worker, so the count of a web server's processes is not meant for it.
	Task    bool
	Threads int64 // in each process; 0 if it is not stated
}

// Read returns what the containers of a pod connect to, and what they serve.
func (k *Knowledge) Read(containers []Process) (reading Reading) {
	var tunnels []tunnel
	for _, process := range containers {
		c := &container{Knowledge: k, Container: process.Settings(), process: process}
		if k.means(c.Image.Name, wordTunnel) {
			tunnels = append(tunnels, c.tunnels()...)
		} else if kind := c.serverKind(); kind != nil {
			reading.Servers = append(reading.Servers, c.server(kind))
		} else {
			reading.Clients = append(reading.Clients, c.clients()...)
		}
	}
	for i := range reading.Clients {
		if client := &reading.Clients[i]; family(client.Service) == "" {
			client.through(tunnels, reading.Servers)
		}
	}
	for _, server := range reading.Servers {
		if server.Pooler != nil {
			for i := range server.Pooler.Entries {
				server.Pooler.Entries[i].through(tunnels, nil)
			}
		}
	}
	return reading
}

// Knows reports a container whose image or command alone is a reason to read it.
func (k *Knowledge) Knows(process Process) bool {
	c := &container{Knowledge: k, Container: process.Settings(), process: process}
	return k.means(c.Image.Name, wordTunnel) || c.serverKind() != nil || c.knownImage() || c.secretNamedLikeDatabase() != nil
}

type container struct {
	*Knowledge
	*settings.Container
	process Process
}

func (c *container) figure(s *settings.Setting) Figure {
	f := Figure{Basis: api.Stated, Source: s.Where(), Setting: s.Label(), Field: c.Field(s.Origin)}
	if s.Unsure {
		f.Basis = api.Assumed
	}
	return f
}

// IsSQL reports a service that is no cache or document store. An empty one is an SQL database that cannot be told.
func IsSQL(service string) bool { return family(service) == "" }
