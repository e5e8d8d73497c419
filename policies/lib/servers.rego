package tables

# How servers state their limit of connections. docs/settings.md explains the keys.
servers contains server if some server in [
	{
		"name": "PostgreSQL", "source": "docker-library/docs postgres; bitnami/containers postgresql-env.sh", "service": "postgresql", "port": 5432,
		"image_words": ["postgres", "postgresql", "postgis", "timescaledb", "pgvector", "pgvecto", "spilo", "patroni", "citus", "pgautoupgrade"],
		"images": ["pgvecto-rs"], "programs": ["postgres"], "plain": ["postgres"], "port_env": ["PGPORT", "POSTGRESQL_PORT_NUMBER"],
		"signs": ["PGDATA", "POSTGRES_PASSWORD", "POSTGRES_DB", "POSTGRESQL_PASSWORD"], "data_paths": ["/var/lib/postgresql", "/bitnami/postgresql"],
		"limit": "max_connections", "flag": "-N", "default": 100, "reserved": {"superuser_reserved_connections": 3, "reserved_connections": 0},
		"env": ["POSTGRESQL_MAX_CONNECTIONS", "POSTGRES_MAX_CONNECTIONS"], "env_images": ["bitnami", "sclorg", "rhel"], "flag_env": ["POSTGRESQL_EXTRA_FLAGS"],
		"reads": ["/bitnami/postgresql/conf", "/opt/bitnami/postgresql/conf", "/var/lib/postgresql/data", "/opt/app-root/src/postgresql-cfg"],
	},
	{
		"name": "Harbor's database", "source": "goharbor/harbor-helm values.yaml", "service": "postgresql", "port": 5432, "images": ["harbor-db"],
		"limit": "max_connections", "default": 1024, "reserved": {"superuser_reserved_connections": 3}, "env": ["POSTGRES_MAX_CONNECTIONS"], "env_images": ["harbor"],
	},
	{
		"name": "MySQL", "source": "docker-library/docs mysql, mariadb; mariadb.com/docs max_connections", "service": "mysql", "port": 3306,
		"image_words": ["mysql", "mariadb", "percona"], "programs": ["mysqld", "mysqld_safe", "mariadbd"], "plain": ["mysql", "mariadb"],
		"signs": ["MYSQL_ROOT_PASSWORD", "MARIADB_ROOT_PASSWORD", "MYSQL_DATABASE"], "data_paths": ["/var/lib/mysql", "/bitnami/m"],
		"limit": "max_connections", "default": 151, "env": ["MYSQL_MAX_CONNECTIONS"], "flag_env": ["MYSQL_EXTRA_FLAGS", "MARIADB_EXTRA_FLAGS"],
		"env_images": ["sclorg", "rhel"], "sections": ["mysqld", "mariadb", "mariadbd", "server"],
		"reads": [
			"/etc/mysql/my.cnf", "/etc/mysql/conf.d", "/etc/mysql/mysql.conf.d", "/etc/mysql/mariadb.conf.d", "/etc/my.cnf", "/etc/my.cnf.d",
			"/opt/bitnami/mysql/conf", "/opt/bitnami/mariadb/conf",
		],
	},
	{
		"name": "Redis", "source": "valkey-io/valkey-doc topics/clients.md", "service": "redis", "port": 6379,
		"image_words": ["redis", "valkey", "keydb"], "programs": ["redis-server", "valkey-server", "keydb-server"], "plain": ["redis"],
		"port_env": ["REDIS_PORT_NUMBER"], "data_paths": ["/data"], "not_words": ["sentinel"],
		"limit": "maxclients", "default": 10000, "flag_env": ["REDIS_EXTRA_FLAGS", "VALKEY_EXTRA_FLAGS", "REDIS_ARGS"],
		"reads": ["/opt/bitnami/redis/mounted-etc", "/opt/bitnami/valkey/mounted-etc", "/redis-stack.conf"],
	},
	object.union(_pgbouncer, {"image_words": ["pgbouncer"], "programs": ["pgbouncer"]}),
	object.union(_pgbouncer, {"images": ["bitnami/pgbouncer", "bitnamilegacy/pgbouncer", "pgbouncer/pgbouncer"], "pooler": {"env_prefixes": ["PGBOUNCER_"]}}),
	object.union(_pgbouncer, {"images": ["edoburu/pgbouncer"], "pooler": {"env_prefixes": [""], "env_port": 5432}}),
]

_pgbouncer := {
	"name": "PgBouncer", "source": "pgbouncer/pgbouncer doc/config.md; edoburu/docker-pgbouncer entrypoint.sh", "service": "pgbouncer", "port": 6432,
	"port_env": ["PGBOUNCER_PORT"], "limit": "max_client_conn", "default": 100, "sections": ["pgbouncer"],
	"pooler": {
		"default_pool_size": 20, "prepared_since": "1.24",
		"env_prefixes": ["PGBOUNCER_", ""], "urls_env": ["DATABASE_URLS"], "entry_env": ["DATABASES", "PGBOUNCER_DSN_0"],
	},
}
