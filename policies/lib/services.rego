package tables

# Databases, caches and brokers. `words` name one in a path, host or variable; `images` and `programs` are its server.
services contains service if some service in [
	{"name": "a database", "words": ["db", "database", "databases", "datasource", "datastore", "sql", "rds"]},
	{"name": "a database", "words": ["dbcheck", "checkdb", "dbhealth", "healthdb", "dbstatus", "dbping", "pingdb"]},
	{"name": "a cache", "words": ["cache"]},
	{"name": "a broker", "words": ["broker"]},
	{
		"name": "PostgreSQL", "ports": [5432, 6432, 26257], "words": ["postgres", "postgresql", "pg", "pgsql", "pgbouncer"],
		"images": ["postgres", "postgresql", "postgis", "timescaledb", "pgvector", "spilo", "patroni", "citus", "cockroach"],
		"programs": ["postgres", "patroni", "cockroach"],
	},
	{
		"name": "MySQL", "ports": [3306], "words": ["mysql", "mariadb"],
		"images": ["mysql", "mariadb", "percona"], "programs": ["mysqld", "mysqld_safe", "mariadbd"],
	},
	{
		"name": "Redis", "ports": [6379, 26379], "words": ["redis", "valkey"],
		"images": ["redis", "valkey", "keydb", "dragonfly"],
		"programs": ["redis-server", "redis-sentinel", "valkey-server", "keydb-server"],
	},
	{
		"name": "MongoDB", "ports": [27017], "words": ["mongo", "mongodb"],
		"images": ["mongo", "mongodb"], "programs": ["mongod", "mongos"],
	},
	{
		"name": "RabbitMQ", "ports": [5671, 5672, 15672], "words": ["rabbitmq", "rabbit", "amqp"],
		"images": ["rabbitmq"], "programs": ["rabbitmq-server"],
	},
	{
		"name": "Kafka", "ports": [9092], "words": ["kafka"],
		"images": ["kafka", "redpanda"], "programs": ["kafka-server-start.sh"],
	},
	{"name": "NATS", "ports": [4222], "words": ["nats"], "images": ["nats"], "programs": ["nats-server"]},
	{"name": "MQTT", "ports": [1883], "words": ["mqtt", "mosquitto"], "images": ["mosquitto", "emqx"]},
	{"name": "Memcached", "ports": [11211], "words": ["memcached", "memcache"], "images": ["memcached"]},
	{"name": "Cassandra", "ports": [9042], "words": ["cassandra"], "images": ["cassandra", "scylla"]},
	{"name": "SQL Server", "ports": [1433], "words": ["mssql", "sqlserver"], "images": ["mssql"], "programs": ["sqlservr"]},
	{"name": "Oracle", "ports": [1521]},
	{"name": "ClickHouse", "ports": [8123], "words": ["clickhouse"], "images": ["clickhouse"]},
	{"name": "ZooKeeper", "ports": [2181], "words": ["zookeeper"], "images": ["zookeeper"]},
	{"name": "etcd", "ports": [2379], "images": ["etcd"], "programs": ["etcd"]},
	{
		"name": "Elasticsearch", "ports": [9200], "words": ["elasticsearch", "opensearch"],
		"images": ["elasticsearch", "opensearch"],
	},
	{"name": "another database", "images": ["couchdb", "neo4j", "influxdb", "rethinkdb", "arangodb"]},
]

# Beside the name of a service, these mean a tool for it and not the service: redis-exporter, kafka-ui.
tool_words contains word if some word in [
	"exporter", "operator", "ui", "express", "commander", "insight", "client", "cli", "tools", "backup", "dashboards",
	"connect", "connector", "consumer", "producer", "worker", "api", "app", "manager", "console", "rest", "curator", "admin",
]

# These switch off the service that a path or query names: /health?exclude=db, ?db=false, /health/no-db.
negating_words contains word if some word in ["no", "not", "without", "skip", "exclude", "ignore", "disable", "except", "false", "off", "0"]

clients contains client if some client in [
	{
		"service": "PostgreSQL", "programs": ["psql", "pg_isready", "pg_dump", "pgcli"],
		"host_flags": ["-h", "--host"], "host_env": ["PGHOSTADDR", "PGHOST"],
	},
	{
		"service": "MySQL", "programs": ["mysql", "mysqladmin", "mysqlshow", "mysqlcheck", "mariadb", "mariadb-admin"],
		"host_flags": ["-h", "--host"], "socket_flags": ["-S", "--socket"], "host_env": ["MYSQL_HOST", "MARIADB_HOST"],
	},
	{"service": "MySQL", "programs": ["mysqlsh"], "host_flags": ["-h", "--host", "--uri"]},
	{
		"service": "Redis", "programs": ["redis-cli", "valkey-cli", "keydb-cli"],
		"host_flags": ["-h", "-u"], "socket_flags": ["-s"],
	},
	{"service": "MongoDB", "programs": ["mongo", "mongosh", "mongostat"], "host_flags": ["--host", "--uri"], "positional": true},
	{"service": "RabbitMQ", "programs": ["rabbitmqctl", "rabbitmq-diagnostics"], "host_flags": ["-n", "--node"]},
	{"service": "RabbitMQ", "programs": ["rabbitmqadmin"], "host_flags": ["-H", "--host"]},
	{"service": "RabbitMQ", "programs": ["amqp-get", "amqp-publish", "amqp-declare-queue"], "host_flags": ["-u", "--url", "-s", "--server"]},
	{
		"service": "Kafka", "host_flags": ["--bootstrap-server", "--broker-list", "--zookeeper"],
		"programs": [
			"kafka-topics", "kafka-topics.sh", "kafka-broker-api-versions", "kafka-broker-api-versions.sh",
			"kafka-consumer-groups", "kafka-consumer-groups.sh", "kafka-cluster", "kafka-cluster.sh",
		],
	},
	{"service": "Kafka", "programs": ["kcat", "kafkacat"], "host_flags": ["-b"]},
	{"service": "NATS", "programs": ["nats"], "host_flags": ["-s", "--server"], "host_env": ["NATS_URL"]},
	{"service": "MQTT", "programs": ["mosquitto_sub", "mosquitto_pub"], "host_flags": ["-h", "--host", "-L", "--url"]},
	{"service": "Cassandra", "programs": ["cqlsh"], "host_env": ["CQLSH_HOST"], "positional": true},
	{"service": "SQL Server", "programs": ["sqlcmd"], "host_flags": ["-S"], "host_env": ["SQLCMDSERVER"]},
	{"service": "ClickHouse", "programs": ["clickhouse-client"], "host_flags": ["-h", "--host"]},
	{"service": "etcd", "programs": ["etcdctl"], "host_flags": ["--endpoints"], "host_env": ["ETCDCTL_ENDPOINTS"]},
]

http_clients contains program if some program in ["curl", "wget", "http", "httpie"]

tcp_clients contains program if some program in ["nc", "ncat", "netcat", "telnet", "socat", "wait-for-it.sh", "wait-for-it", "wait-for", "dockerize", "wait4x"]
