package connections_test

import (
	"fmt"
	"strings"
	"testing"

	"headroom/internal/connections"
	"headroom/test/sample"
)

func describeServers(servers []connections.Server) string {
	var texts []string
	for _, s := range servers {
		text := fmt.Sprintf("%s:%d %d-%d %s", s.Service, s.Port, s.MaxConnections, s.Reserved, s.Basis)
		if s.Instances > 0 {
			text += fmt.Sprint(" x", s.Instances, " ", s.Services, s.ReplicaServices)
		}
		if p := s.Pooler; p != nil {
			text += fmt.Sprintf(" %s prepared=%t", p.Mode, p.TracksPrepared)
			for _, e := range p.Entries {
				text += fmt.Sprintf(" %s=%d+%d/%d", where(e.Address), e.Pool, e.Reserve, e.MaxConnections)
			}
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}

func TestServers(t *testing.T) {
	conf := map[string]string{"postgresql.conf": "max_connections = 50\nmax_connections 300\t# last wins\nreserved_connections = '2'\n"}
	cnf := map[string]string{"a.cnf": "!includedir /x\n[mysqld]\nskip-name-resolve\nmax-connections=400\n[client]\nmax_connections=1\n"}
	ini := map[string]string{"pgbouncer.ini": "[databases]\na = host=one pool_size=7\n* = host=two\n[pgbouncer]\n%include x\ndefault_pool_size=30\nreserve_pool_size = 5\nmax_client_conn = 900\n"}
	for _, c := range []struct {
		setup
		want string
	}{
		{setup{image: "postgres:17"}, "postgresql:5432 100-3 assumed"},
		{setup{image: "postgres:17", container: "args: [-N, '50', --max-connections=60, -c, superuser_reserved_connections=5]"}, "postgresql:5432 60-5 stated"},
		{setup{image: "postgres:17", container: "command: [sh, -c, 'exec docker-entrypoint.sh postgres -c max_connections=$N'], " + env("N=70")}, "postgresql:5432 70-3 stated"},
		{setup{image: "postgres:17", container: "args: [-c, 'max_connections=$(N)'], " + env("N=<s/k>")}, "postgresql:5432 0-3 unknown"},
		{setup{image: "postgres:17", container: env("POSTGRES_MAX_CONNECTIONS=500")}, "postgresql:5432 100-3 assumed"},
		{setup{image: "postgis/postgis:17", container: env("POSTGRES_MAX_CONNECTIONS=500")}, "postgresql:5432 500-3 assumed"},
		{setup{image: "bitnami/postgresql:17", container: env("POSTGRESQL_MAX_CONNECTIONS=500")}, "postgresql:5432 500-3 stated"},
		{setup{image: "postgres:17", container: "args: [-c, config_file=/config/postgresql.conf]", files: conf}, "postgresql:5432 300-5 stated"},
		{setup{image: "postgres:17", files: conf}, "postgresql:5432 100-3 assumed"},
		{setup{image: "shop/postgres:17", files: conf}, "postgresql:5432 300-5 assumed"},
		{setup{image: "postgres:17", container: "args: [-c, config_file=/config/p.conf]", files: map[string]string{"p.conf": "[\nmax_connections=1"}}, "postgresql:5432 0-3 unknown"},
		{setup{image: "shop/store", container: "ports: [{containerPort: 5432}], " + env("POSTGRES_DB=a")}, "postgresql:5432 100-3 assumed"},
		{setup{image: "mariadb:11", files: cnf, at: "/etc/mysql/conf.d"}, "mysql:3306 400-0 stated"},
		{setup{image: "bitnami/mysql", container: env("MYSQL_EXTRA_FLAGS=--max_connections=90")}, "mysql:3306 90-0 stated"},
		{setup{image: "valkey/valkey", container: "args: [--port, '7000', --maxclients, '80']"}, "redis:7000 80-0 stated"},
		{setup{image: "redis:7", container: "command: [redis-server, /config/redis.conf]", files: map[string]string{"redis.conf": "save \"\"\nmaxclients 64\n"}}, "redis:6379 64-0 stated"},
		{setup{image: "redis:7", container: "command: [redis-server, s.conf, --sentinel]"}, ""},
		{setup{image: "postgres:17", container: "command: [sh, -c, 'pg_dump -U postgres']"}, ""},
		{setup{image: "oliver006/redis_exporter"}, ""},
		{setup{image: "postgrest/postgrest"}, ""},
		{setup{image: "shop/node-redis"}, ""},
		{setup{image: "edoburu/pgbouncer:v1.24.1-p1", container: env(pg, "POOL_MODE=transaction", "MAX_DB_CONNECTIONS=9")}, "pgbouncer:5432 100-0 assumed transaction prepared=true db=20+0/9"},
		{setup{image: "edoburu/pgbouncer:1.21", container: env("DATABASE_URLS=postgres://a/a,postgres://b/b", "MAX_CLIENT_CONN=7")}, "pgbouncer:5432 7-0 stated session prepared=false a=20+0/0 b=20+0/0"},
		{setup{image: "bitnami/pgbouncer:1.22", container: env("POSTGRESQL_HOST=<s/h>", "PGBOUNCER_MAX_PREPARED_STATEMENTS=9")}, "pgbouncer:6432 100-0 assumed session prepared=true ?<s/h>=20+0/0"},
		{setup{image: "edoburu/pgbouncer", container: env("MAX_CLIENT_CONN=7"), files: ini}, "pgbouncer:6432 900-0 stated session prepared=false one=7+5/0 two=30+5/0"},
	} {
		if got := describeServers(c.reading(t).Servers); got != c.want {
			t.Errorf("%+v:\n got %s\nwant %s", c.setup, got, c.want)
		}
	}
}

func TestOperators(t *testing.T) {
	for text, want := range map[string]string{
		"postgresql.cnpg.io/v1 Cluster {instances: 3, postgresql: {parameters: {max_connections: '150'}}}":                                                    "postgresql:5432 150-3 stated x3 [n-rw n-r] [n-ro]",
		"postgresql.cnpg.io/v1 Pooler {cluster: {name: c}, type: ro, instances: 2, pgbouncer: {poolMode: transaction, parameters: {default_pool_size: '9'}}}": "pgbouncer:5432 100-0 assumed x2 [n] [] transaction prepared=false c-ro=9+0/0",
		"acid.zalan.do/v1 postgresql {numberOfInstances: 2, resources: {limits: {memory: 6000Mi}}, connectionPooler: {maxDBConnections: 80}}": "postgresql:5432 200-3 assumed x2 [n] [n-repl]; " +
			"pgbouncer:5432 10000-0 assumed x2 [n-pooler] [] transaction prepared=false n=20+10/40",
		"postgres-operator.crunchydata.com/v1 PostgresCluster {instances: [{}, {replicas: 2}], patroni: {dynamicConfiguration: {postgresql: {parameters: {max_connections: 70}}}}, proxy: {pgBouncer: {}}}": "postgresql:5432 70-3 stated x3 [n-primary n-ha] [n-replicas]; " +
			"pgbouncer:5432 100-0 assumed x1 [n-pgbouncer] [] session prepared=false n-primary=20+0/0",
		`k8s.mariadb.com/v1alpha1 MariaDB {myCnf: "[mariadb]\nmax_connections=33"}`:       "mysql:3306 33-0 stated x1 [n n-primary n-internal] [n-secondary]",
		"k8s.mariadb.com/v1alpha1 MariaDB {myCnfConfigMapKeyRef: {name: a, key: my.cnf}}": "mysql:3306 0-0 unknown x1 [n n-primary n-internal] [n-secondary]",
		"cluster.x-k8s.io/v1beta1 Cluster {instances: 3}":                                 "",
	} {
		parts := strings.SplitN(text, " ", 3)
		o := sample.Object(t, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: 'n'}\nspec: %s\n", parts[0], parts[1], parts[2]))
		if got := describeServers(knowledge(t).Operated(o, nil)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestOnlyRedisHasSentinels(t *testing.T) {
	for image, want := range map[string]int{"redis": 0, "postgres": 1} {
		pod := sample.Object(t, sample.Workload{Image: image}).Pod()
		pod.Containers[0].Name = "sentinel-db"
		if got := knowledge(t).Connections(pod, nil).Servers; len(got) != want {
			t.Errorf("%s: %s", image, describeServers(got))
		}
	}
}
