package tables

# How runtimes cap their heaps. docs/memory.md explains the keys. Each `beside` is a low estimate.
heaps contains heap if some heap in [
	{
		"runtime": "JVM", "source": "openjdk/jdk gc_globals.hpp; paketo-buildpacks/libjvm helper/memory_calculator.go",
		"programs": ["java"], "scripts": [".jar"], "script_flags": ["-jar"], "option_files": [".options", ".vmoptions", ".args", "jvm.config"],
		"flags": ["-Xmx", "-XX:MaxHeapSize"], "percent_flags": ["-XX:MaxRAMPercentage"],
		"initial_flags": ["-Xms", "-XX:InitialHeapSize"], "initial_percent_flags": ["-XX:InitialRAMPercentage"],
		"direct_flags": ["-XX:MaxDirectMemorySize"], "process_env": ["JAVAOPTS"],
		"strong_env": ["_JAVA_OPTIONS"], "weak_env": ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"],
		"image_env": {
			"ES_JAVA_OPTS": ["elasticsearch", "elasticsearch-oss"], "OPENSEARCH_JAVA_OPTS": ["opensearch"],
			"LS_JAVA_OPTS": ["logstash", "logstash-oss"], "KAFKA_HEAP_OPTS": ["kafka", "cp-kafka"], "CATALINA_OPTS": ["tomcat"],
		},
		"size_env": ["HEAP_SIZE", "HEAPSIZE", "HEAPSIZE_MAX", "MAX_HEAP", "_HEAP", "_XMX"], "env_unit": 1048576,
		"not_words": ["min", "minimum", "init", "initial", "new", "young", "off", "node"],
		"beside": {"mib": 64, "percent": 8},
		"signs": {
			"images": ["eclipse-temurin", "openjdk", "amazoncorretto", "sapmachine", "jetty", "wildfly", "keycloak", "jenkins"],
			"env": ["SPRING_", "QUARKUS_", "MICRONAUT_"], "metrics": ["jvm_threads_live_threads", "jvm_threads_current", "jvm_thread_count"],
		},
		"launcher": {
			"signs": ["BPL_JVM_THREAD_COUNT", "BPL_JVM_HEAD_ROOM", "BPL_JVM_LOADED_CLASS_COUNT"],
			"mib": 263, "threads": {"env": ["BPL_JVM_THREAD_COUNT"], "default": 250},
		},
	},
	{
		"runtime": "Node", "source": "nodejs/node doc/api/cli.md", "programs": ["node", "nodejs"], "scripts": [".js", ".mjs", ".cjs", ".ts"],
		"flags": ["--max-old-space-size", "--max_old_space_size"], "flag_unit": 1048576, "weak_env": ["NODE_OPTIONS"],
		"percent_flags": ["--max-old-space-size-percentage", "--max_old_space_size_percentage"], "percent_wins": true,
		"beside": {"mib": 32, "percent": 5},
		"signs": {"images": ["node"], "env": ["NODE_ENV"], "metrics": ["nodejs_heap_size_total_bytes"]},
	},
	{
		"runtime": "Go", "source": "golang/go src/runtime/mgcpacer.go", "size_env": ["GOMEMLIMIT"], "strong_env": ["GOMEMLIMIT"], "soft": true,
		"pattern": `^(off|\d+(([KMGT]i)?B)?)$`, "form": "a whole number with B, KiB, MiB, GiB or TiB, such as 900MiB", "beside": {"advised": 90},
	},
]

# How servers cap their caches. The entry of `servers` with the same name says which files and variables they read.
caches contains cache if some cache in [
	{
		"name": "Redis", "source": "valkey-io/valkey-doc topics/lru-cache.md, topics/admin.md", "parameter": "maxmemory", "decimal": true,
		"programs": ["redis-server", "valkey-server", "keydb-server"], "images": ["redis", "valkey", "keydb", "redis-stack", "redis-stack-server", "redis-cluster"],
		"not_words": ["sentinel"], "flag_images": ["bitnami", "redis-stack", "valkey"], "beside": {"mib": 8, "percent": 15},
	},
	{
		"name": "PostgreSQL", "source": "docker-library/docs postgres", "parameter": "shared_buffers", "flag": "-B", "unit": 8192,
		"programs": ["postgres"], "images": ["*postgres", "postgis", "pgvector", "timescaledb"],
		"env": ["POSTGRESQL_SHARED_BUFFERS"], "env_images": ["sclorg", "rhel"], "flag_images": ["bitnami"],
		"beside": {"mib": 32, "percent": 15, "advised": 25}, "default_mib": 128,
	},
	{
		"name": "MySQL", "source": "docker-library/docs mysql, mariadb", "parameter": "innodb_buffer_pool_size",
		"programs": ["mysqld", "mysqld_safe", "mariadbd"], "images": ["mysql", "mariadb", "mariadb-galera", "mysql-server", "percona", "percona-server"],
		"env": ["MYSQL_INNODB_BUFFER_POOL_SIZE"], "env_images": ["sclorg", "rhel"], "flag_images": ["bitnami"],
		"beside": {"mib": 96, "percent": 10, "advised": 60}, "default_mib": 128,
	},
	{
		"name": "memcached", "source": "memcached/memcached doc/memcached.1", "parameter": "memory-limit", "flag": "-m", "unit": 1048576,
		"programs": ["memcached"], "images": ["memcached"], "env": ["MEMCACHED_CACHE_SIZE"], "env_images": ["bitnami"], "beside": {"mib": 4, "percent": 5},
	},
]

# Images that hold none of the runtimes above, whatever variables they share with a container that does.
plain_images contains image if some image in [
	"busybox", "alpine", "curl", "nginx", "nginx-unprivileged", "haproxy", "envoy", "fluent-bit",
	"redis", "valkey", "memcached", "postgres", "mysql", "mariadb", "pgbouncer",
]
