package tables

_embedded := [":h2:", ":hsqldb:", ":sqlite:", ":derby:"]

_spring_health := {
	"name": "Spring's aggregate health", "source": "the management.* properties of Spring Boot 3 and 4",
	"suffix": "/health", "base": ["MANAGEMENT_ENDPOINTS_WEB_BASE_PATH"], "embedded": _embedded,
}

# Spring Boot 4 renamed mongo and spring.data.mongodb to mongodb and spring.mongodb.
_spring_indicators := [
	["a database", ["DB"], ["SPRING_DATASOURCE_URL", "SPRING_DATASOURCE_JDBC_URL", "SPRING_DATASOURCE_HIKARI_JDBC_URL"]],
	["a database", ["R2DBC", "DB"], ["SPRING_R2DBC_URL"]],
	["MongoDB", ["MONGODB", "MONGO"], ["SPRING_MONGODB_URI", "SPRING_MONGODB_HOST", "SPRING_DATA_MONGODB_URI", "SPRING_DATA_MONGODB_HOST"]],
	["Redis", ["REDIS"], ["SPRING_DATA_REDIS_HOST", "SPRING_DATA_REDIS_URL", "SPRING_REDIS_HOST", "SPRING_REDIS_URL"]],
	["RabbitMQ", ["RABBIT"], ["SPRING_RABBITMQ_HOST", "SPRING_RABBITMQ_ADDRESSES"]],
]

# HTTP paths that check a service without naming it. docs/memory.md explains the keys.
health_paths contains object.union(_spring_health, {"service": service, "env": env, "switches": switches}) if {
	some [service, indicators, env] in _spring_indicators
	switches := [sprintf("MANAGEMENT_HEALTH_%s_ENABLED", [indicator]) | some indicator in array.concat(indicators, ["DEFAULTS"])]
}

health_paths contains {
	"name": sprintf("Spring's %s group", [group]),
	"source": _spring_health.source,
	"suffix": suffix,
	"env": [sprintf("MANAGEMENT_ENDPOINT_HEALTH_GROUP_%s_INCLUDE", [upper(group)])],
	"listed": true,
} if {
	some suffix, group in {"/health/readiness": "readiness", "/readyz": "readiness", "/health/liveness": "liveness", "/livez": "liveness"}
}

health_paths contains object.union(application, {"service": "a database", "suffix": suffix}) if {
	some [suffixes, application] in _applications
	some suffix in suffixes
}

# Left out, since they answer 200 whatever they find: Airflow's API and web server, Harbor, Chatwoot, and Kong's /status.
_applications := [
	[["/q/health", "/q/health/ready"], {
		"name": "Quarkus' health", "source": "the setting quarkus.datasource.health.enabled",
		"env": ["QUARKUS_DATASOURCE_JDBC_URL"], "embedded": _embedded, "switches": ["QUARKUS_DATASOURCE_HEALTH_ENABLED"],
	}],
	[["/health", "/health/ready"], {
		"name": "Keycloak's readiness", "source": "keycloak/keycloak health.adoc", "images": ["keycloak"],
		"needs": ["KC_METRICS_ENABLED", "--metrics-enabled"], "env": ["KC_DB_URL", "KC_DB_URL_HOST", "--db-url", "--db-url-host"],
		"engine": ["KC_DB"], "embedded": ["dev-file", "dev-mem", ":h2:"],
	}],
	[["/health"], {
		"name": "the Airflow scheduler's health", "source": "apache/airflow check-health.rst", "images": ["airflow"], "command": "scheduler",
		"env": ["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "AIRFLOW__CORE__SQL_ALCHEMY_CONN"], "embedded": ["sqlite"],
	}],
	[["/api/health"], {
		"name": "Grafana's health", "source": "grafana/grafana http_server.go", "images": ["grafana", "grafana-enterprise", "grafana-oss"],
		"env": ["GF_DATABASE_URL", "GF_DATABASE_HOST", "database.url", "database.host"], "engine": ["GF_DATABASE_TYPE", "database.type"], "embedded": ["sqlite"],
	}],
	[["/api/healthz"], {
		"name": "Gitea's health", "source": "go-gitea/gitea healthcheck/check.go", "images": ["gitea", "forgejo"],
		"env": ["GITEA__database__HOST", "FORGEJO__database__HOST", "database.HOST"],
		"engine": ["GITEA__database__DB_TYPE", "FORGEJO__database__DB_TYPE", "database.DB_TYPE"], "embedded": ["sqlite"],
	}],
	[["/healthz/readiness"], {
		"name": "n8n's readiness", "source": "n8n-io/n8n abstract-server.ts", "images": ["n8n"],
		"env": ["DB_POSTGRESDB_HOST"], "engine": ["DB_TYPE"], "embedded": ["sqlite"],
	}],
	[["/ready"], {"name": "PostgREST's readiness", "source": "PostgREST/postgrest Admin.hs", "images": ["postgrest"], "env": ["PGRST_DB_URI"], "always": true}],
	[["/healthz"], {
		"name": "Hasura's health", "source": "hasura/graphql-engine server", "images": ["graphql-engine"],
		"env": ["HASURA_GRAPHQL_METADATA_DATABASE_URL", "HASURA_GRAPHQL_DATABASE_URL"], "always": true,
	}],
	[["/api/health", "/readyz"], {
		"name": "Metabase's health", "source": "metabase/metabase routes", "images": ["metabase", "metabase-enterprise"],
		"env": ["MB_DB_CONNECTION_URI", "MB_DB_HOST"], "engine": ["MB_DB_TYPE"], "embedded": ["h2"],
	}],
	[["/-/health/ready"], {
		"name": "authentik's readiness", "source": "goauthentik/authentik root/monitoring.py", "images": ["goauthentik/server"],
		"env": ["AUTHENTIK_POSTGRESQL__HOST"], "always": true,
	}],
	[["/-/readiness"], {"name": "GitLab's full readiness", "source": "gitlabhq/gitlabhq health_check.md", "images": ["*gitlab-"], "query": "all=1"}],
	[["/health_check"], {"name": "GitLab's health check", "source": "gitlabhq/gitlabhq health_check.md", "images": ["*gitlab-"]}],
	[["/status/ready"], {
		"name": "Kong's readiness", "source": "Kong/kong routes/health.lua", "images": ["kong", "kong-gateway"],
		"env": ["KONG_PG_HOST"], "engine": ["KONG_DATABASE"], "embedded": ["off"],
	}],
	[["/health/ready"], {
		"name": "Ory's readiness", "source": "ory/x healthx/handler.go", "images": ["oryd/kratos", "oryd/hydra", "oryd/keto"],
		"env": ["DSN"], "embedded": ["memory", "sqlite"],
	}],
	[["/health/readiness"], {"name": "LiteLLM's readiness", "source": "BerriAI/litellm proxy/health.md", "images": ["*litellm"], "env": ["DATABASE_URL"]}],
	[["/alive"], {
		"name": "Vaultwarden's health", "source": "dani-garcia/vaultwarden api/web.rs", "images": ["vaultwarden/server", "vaultwarden"],
		"env": ["DATABASE_URL"], "embedded": ["sqlite", "data/"],
	}],
]
