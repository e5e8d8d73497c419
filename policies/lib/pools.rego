package tables

# How frameworks size their pools. docs/settings.md explains the keys.
pools contains pool if some pool in [
	{
		"name": "HikariCP", "source": "brettwooldridge/HikariCP HikariConfig.java",
		"signs": ["SPRING_DATASOURCE*", "DATASOURCES_DEFAULT*"], "schemes": ["jdbc"],
		"hints": [
			"SPRING_PROFILES_ACTIVE", "SPRING_PROFILES_INCLUDE", "SPRING_APPLICATION_JSON", "SPRING_CONFIG_LOCATION",
			"SPRING_CONFIG_ADDITIONAL_LOCATION", "SPRING_CONFIG_IMPORT", "MICRONAUT_ENVIRONMENTS",
		],
		"size": ["spring.datasource.hikari.maximum-pool-size"], "default": 10, "default_processes": 1,
		"doubtful": ["spring.datasource.maximum-pool-size", "spring.datasource.max-active", "spring.datasource.hikari.max-pool-size"],
	},
	{
		"name": "R2DBC", "source": "r2dbc/r2dbc-pool README.md", "signs": ["SPRING_R2DBC*"], "schemes": ["r2dbc"],
		"size": ["spring.r2dbc.pool.max-size"], "default": 10, "default_processes": 1,
	},
	{
		# It is 50 in releases since late 2025, which an image's tag does not show.
		"name": "Quarkus", "source": "quarkusio/quarkus pull request 51169", "signs": ["QUARKUS_DATASOURCE*"], "hints": ["QUARKUS_PROFILE"],
		"size": ["quarkus.datasource.jdbc.max-size", "quarkus.datasource.reactive.max-size"], "separate": true,
		"default": 20, "default_processes": 1,
	},
	{
		"name": "Rails", "source": "rails/rails hash_config.rb, postgresql.yml.tt",
		"signs": ["RAILS_ENV", "RAILS_MAX_THREADS", "RAILS_MASTER_KEY"], "runtimes": ["Puma"],
		"fallback": ["RAILS_MAX_THREADS"], "default": 5, "forks": true,
	},
	{
		"name": "Sidekiq", "source": "sidekiq/sidekiq lib/sidekiq/cli.rb", "commands": ["sidekiq"],
		"fallback": ["RAILS_MAX_THREADS"], "per_thread": true, "default": 5, "default_processes": 1,
	},
	{
		"name": "Django", "source": "django/django docs/ref/databases.txt",
		"signs": ["DJANGO_SETTINGS_MODULE", "DJANGO_SECRET_KEY", "DJANGO_ALLOWED_HOSTS"], "arguments": [".wsgi", ".wsgi:application"],
		"per_thread": true, "forks": true,
	},
	{
		"name": "SQLAlchemy", "source": "sqlalchemy/sqlalchemy pool/impl.py",
		"signs": ["SQLALCHEMY*"], "schemes": ["postgresql+", "mysql+", "mariadb+"],
		"size": ["SQLALCHEMY_POOL_SIZE"], "default": 5, "extra": ["SQLALCHEMY_MAX_OVERFLOW", "MAX_OVERFLOW"], "default_extra": 10, "forks": true,
	},
	{
		"name": "PHP-FPM", "source": "php/php-src www.conf.in", "runtimes": ["PHP-FPM"], "signs": [".pm.max_children"],
		"default": 1, "processes": [".pm.max_children"], "default_processes": 5,
	},
	{
		"name": "ADO.NET", "source": "npgsql/npgsql NpgsqlConnectionStringBuilder.cs; dotnet/docs sql-server-connection-pooling.md",
		"signs": ["ConnectionStrings*"], "schemes": ["ado.net"], "default": 100, "default_processes": 1,
	},
	{
		"name": "Ecto", "source": "phoenixframework/phoenix phx_new/generator.ex", "schemes": ["ecto"],
		"signs": ["PHX_HOST", "PHX_SERVER", "RELEASE_COOKIE", "RELEASE_DISTRIBUTION", "MIX_ENV", "REPO_POOL_SIZE"],
		"size": ["POOL_SIZE", "REPO_POOL_SIZE"], "default": 10, "count": ["POOL_COUNT", "REPO_POOL_COUNT"], "default_processes": 1,
	},
	{"name": "a process manager", "source": "Unitech/pm2 lib/God.js", "commands": ["pm2", "pm", "supervisord", "hypercorn", "granian"], "forks": true},
	{"name": "Knex", "source": "knex/knex lib/client.js", "signs": ["KNEX*", "DB_CLIENT", "DATABASE_CLIENT"], "default": 10},
	{"name": "Sequelize", "source": "sequelize/website connection-pool", "signs": ["SEQUELIZE*"], "default": 5},
	{"name": "TypeORM", "source": "its driver's default: brianc/node-postgres pg-pool/index.js", "signs": ["TYPEORM*"], "default": 10},
	{
		"name": "the MongoDB driver", "source": "mongodb/specifications connection-monitoring-and-pooling",
		"service": "mongodb", "schemes": ["mongodb"], "default": 100,
	},
]
