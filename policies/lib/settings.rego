package tables

# Kinds of database. `words` name one in a setting's name; `schemes` start its URLs, or name it in a value.
engines contains engine if some engine in [
	{
		"words": [
			"db", "database", "databases", "datasource", "datasources", "sql", "sqlalchemy", "jdbc", "r2dbc", "hikari", "rds",
			"typeorm", "sequelize", "knex", "prisma", "ecto", "mssql", "sqlserver", "oracle", "cloudsql", "aurora", "c3p0", "dbcp", "dbcp2",
		],
		"schemes": ["jdbc", "r2dbc", "sqlserver", "mssql", "oracle", "ecto"], "ports": [1433, 1521],
		"domains": [".rds.amazonaws.com", ".database.azure.com", ".database.windows.net"],
	},
	{
		"service": "postgresql", "ports": [5432, 5433, 6432, 26257],
		"words": ["postgres", "postgresql", "postgresdb", "postgre", "pg", "pgsql", "psql", "postgis", "timescale", "timescaledb", "npgsql"],
		"schemes": ["postgres", "pg", "psql", "postgis", "cockroach", "psycopg", "asyncpg"],
	},
	{"service": "mysql", "ports": [3306], "words": ["mysql", "mariadb", "maria"], "schemes": ["mysql", "mariadb", "trilogy"]},
	{"service": "redis", "ports": [6379, 6380], "words": ["redis", "valkey", "keydb"], "schemes": ["redis", "valkey"]},
	{"service": "mongodb", "ports": [27017], "words": ["mongo", "mongodb"], "schemes": ["mongo"]},
	{"service": "embedded", "words": ["sqlite", "sqlite3", "h2"], "schemes": ["sqlite", "h2", "hsqldb", "derby", "duckdb"]},
]

# What a setting holds, by how its name ends. Case and separators do not matter, and the longest ending wins.
setting_roles contains role if some role in [
	{
		"role": "url", "starts": ["ConnectionStrings"],
		"endings": ["url", "urls", "uri", "dsn", "conn", "connection", "connection string", "conn string", "conn str", "datasource", "datasource name"],
	},
	{"role": "host", "endings": ["host", "hosts", "hostname", "host addr", "server", "server name", "addr", "address", "endpoint", "seeds"]},
	{"role": "port", "endings": ["port", "port number"]},
	{"role": "user", "endings": ["user", "username"]},
	{"role": "password", "endings": ["password", "pass", "passwd", "pwd", "token", "secret"]},
	{"role": "database", "endings": ["db", "database", "db name", "database name"]},
	{
		"role": "engine",
		"endings": ["type", "engine", "driver", "driver name", "driver class name", "adapter", "dialect", "vendor", "client", "kind", "plugin name"],
	},
	{"role": "minimum", "endings": [
		"pool min", "pool min size", "min pool size", "minimum pool size",
		"min size", "minimum idle", "min conns", "min connections", "pool min conns",
	]},
	{"role": "extra", "endings": ["overflow"]},
	{
		"role": "pool",
		"endings": [
			"pool", "pool size", "pool max", "pool maximum", "pool max size", "pool size max", "pool limit", "max pool", "max pool size", "maximum pool size",
			"connections", "conns", "max connections", "max connection", "max conns", "max conn", "connections max", "connection max", "conn max", "pool max conns",
			"max open", "max open conn", "max open conns", "max open connection", "max open connections", "max active", "max total",
			"connection limit", "conn limit", "connections limit", "jdbc max size", "reactive max size", "max clients",
		],
	},
]

setting_words contains list if some list in [
	{
		# These do not tell one connection from another.
		"means": "filler",
		"words": [
			"spring", "quarkus", "default", "primary", "main", "master", "write", "writer", "rw", "app", "config", "settings", "general",
			"data", "max", "maximum", "open", "connect", "options", "args", "production", "prod", "service", "tomcat", "reactive", "jpa",
			"properties", "hibernate", "lettuce", "jedis", "alchemy", "string", "core",
		],
	},
	{"means": "replica", "words": ["replica", "replicas", "read", "reader", "readonly", "ro", "slave", "standby", "secondary", "follower"]},
	{
		# Services whose connections are not counted.
		"means": "other",
		"words": [
			"http", "https", "grpc", "kafka", "rabbit", "rabbitmq", "amqp", "nats", "smtp", "ldap", "s3", "elastic", "elasticsearch", "opensearch",
			"clickhouse", "cassandra", "scylla", "scylladb", "influx", "influxdb", "neo4j", "dynamo", "dynamodb", "couchdb", "rocksdb", "leveldb",
			"boltdb", "tsdb", "innodb", "duckdb", "arangodb", "vector", "vectordb", "qdrant", "milvus", "chroma", "chromadb", "geoip", "maxmind",
			"mmdb", "tmdb", "imdb", "tvdb", "omdb", "igdb", "trivy", "firebase", "firestore", "snowflake", "memcached", "sentinel", "pdb",
			"blob", "servicebus", "eventbus", "appinsights", "mqtt", "websocket", "spicedb",
		],
	},
	{
		# A connection for migrations, tests or upkeep.
		"means": "occasional",
		"words": ["test", "migration", "migrations", "migrate", "flyway", "liquibase", "direct", "shadow", "root", "superuser", "backup", "exporter", "wait"],
	},
	{
		# Beside a pool's ending, these make it something other than the most connections of a client.
		"means": "not_pool",
		"words": [
			"min", "minimum", "idle", "initial", "init", "thread", "threads", "threadpool", "executor", "buffer", "reserve", "reserved",
			"pgbouncer", "pgpool", "pooler", "timeout", "retry", "retries", "log", "use", "enable", "disable", "lifetime", "warn", "maxuser",
		],
	},
	{"means": "environment", "words": ["default", "defaults", "base", "development", "test", "staging", "production"]},
	{"means": "environment_name", "words": ["RAILS_ENV", "RACK_ENV"]},
	{"means": "usual_environment", "words": ["production"]},
	{"means": "main_file", "words": ["application"]},
	{"means": "active_profile", "words": ["SPRING_PROFILES_ACTIVE"]},
	{"means": "on_profile", "words": ["spring.config.activate.on-profile", "spring.profiles"]},
	{"means": "document", "words": ["SPRING_APPLICATION_JSON"]},
	{"means": "figure", "words": ["pool", "conn", "maxclients", "jdbc:", "max_children"]},
	{
		# Settings that may count processes, and settings that may size a pool, in no runtime that is known.
		"means": "processes",
		"words": ["WORKERS", "NUM_WORKERS", "WORKERS_NUM", "WORKER_COUNT", "WEB_WORKERS", "API_WORKERS", "WORKER_PROCESSES", "PM2_INSTANCES"],
	},
	{
		# The ends of names that may count processes. Above 1, they make one process an assumption.
		"means": "many_processes",
		"words": ["WORKERS", "PROCESSES", "PROCS", "FORKS", "WORKER_COUNT", "WORKERS_COUNT", "WORKER_NUM", "PROCESS_COUNT", "INSTANCES"],
	},
	{"means": "bare_pool", "words": ["POOL_SIZE", "MAX_POOL_SIZE", "POOL_MAX_SIZE", "POOL_MAX", "CONNECTION_POOL_SIZE", "MAX_OPEN_CONNS"]},
	{
		# In an image's name: a tool, which has no pool unless it states one.
		"means": "tool",
		"words": [
			"exporter", "operator", "backup", "backups", "restore", "dump", "pgadmin", "pgadmin4", "adminer", "phpmyadmin", "pgweb", "commander",
			"redisinsight", "flyway", "liquibase", "cli", "tools", "pgbackrest", "psql", "pg_dump", "pg_isready", "mysqldump", "redis-cli", "sentinel",
		],
	},
	{
		# In an image's name: it is no client, whatever settings it shares with one.
		"means": "no_client",
		"words": [
			"nginx", "envoy", "haproxy", "caddy", "traefik", "busybox", "fluent", "fluentd", "bit", "filebeat", "promtail", "kubectl", "curl",
			"pgpool", "proxysql", "maxscale", "pgcat", "odyssey", "router", "mongo", "mongodb", "rabbitmq", "memcached", "minio",
		],
	},
	{
		# In an image's name: the same program, built another way.
		"means": "variant",
		"words": ["server", "stack", "alpine", "ha", "repmgr", "photon", "galera", "cluster", "docker", "unprivileged", "community", "c9s", "c10s", "centos7"],
	},
	{"means": "foreign", "words": ["oracle", "sqlserver", "mssql", "jtds", "db2"]},
	{"means": "tunnel", "words": ["cloud-sql-proxy", "gce-proxy", "cloudsql-proxy"]},
	{"means": "tunnel_port", "words": ["CSQL_PROXY_PORT"]},
]
