package connections_test

import (
	"strings"
	"testing"

	"headroom/internal/connections"
	"headroom/internal/engine"
	"headroom/policies"
	"headroom/test/sample"
)

const (
	pg     = "DATABASE_URL=postgres://app:pw@db/app"
	unread = ", envFrom: [{secretRef: {name: keys}}]"
)

func checkClients(t *testing.T, s setup, want string) {
	t.Helper()
	if got := describeClients(s.reading(t).Clients); got != want {
		t.Errorf("%+v:\n got %s\nwant %s", s, got, want)
	}
}

func TestClientsInVariables(t *testing.T) {
	for container, want := range map[string]string{
		env("DB_HOST=db", "DB_POOL=20"):                                                                     "sql db 20 stated",
		env("PGHOST=db", "PGPOOLSIZE=7"):                                                                    "postgresql db 7 stated",
		env("DB_HOST=db", "DB_PORT=3306", "DB_MAX_OPEN_CONN=9", "DB_MAX_IDLE_CONN=3"):                       "mysql db 9 stated",
		env("DB_HOST=db", "DB_CONNECTION=mysql", "DB_MIN_POOL_SIZE=3"):                                      "mysql db 0 unknown",
		env("DB_HOST=db", "DB_MAX_OPEN_CONNS=0"):                                                            "sql db 0 unknown",
		env("DB_HOST=db", "DB_POOL=<keys/pool>"):                                                            "sql db 0 unknown",
		env("DB_HOST=not a host", "DB_POOL=2"):                                                              "sql ? 2 stated",
		env("PG_HOST=db", "PG_POOL_MAX=12", "PG_MAX_USER_CONNECTIONS=99"):                                   "postgresql db 12 stated",
		env("SQL_SERVER=db", "MAX_DB_CONNECTIONS=12"):                                                       "sql db 12 stated",
		env("DB_CLIENT=pg", "DB_HOST=db", "DB_POOL__MAX=12"):                                                "postgresql db 12 stated",
		env("POSTGRES_SERVICE_HOST=db", "POSTGRES_DB=a", "APP__DATABASE__CONNECTION_POOL_SIZE=12"):          "postgresql db 12 stated",
		env("REDIS_PORT=tcp://10.0.0.1:6379", "DB_CONN_MAX_AGE=60", "DB_CONNECTION_TIMEOUT=5"):              "",
		env("A_DB_HOST=a", "B_DB_HOST=b", "DB_POOL=3"):                                                      "sql a 3 assumed; sql b 0 unknown",
		env(pg+"?pool=3", "SHOP_DB_URL=postgres://db/app?pool=3"):                                           "postgresql db 3 stated",
		env("DB_POOL_MAX=12"):                                                                               "sql ? 12 stated",
		env("DB_HOST_1=a", "DB_POOL_1=1", "DB_HOST_2=b", "DB_POOL_2=2"):                                     "sql a 1 stated; sql b 2 stated",
		env("USER_DB_HOST=a", "USER_DB_POOL=1", "ORDERDB_HOST=b", "ORDERDB_POOL=2"):                         "sql a 1 stated; sql b 2 stated",
		env("DB_HOST=a", "DB_READ_HOST=b", "DB_POOL=5"):                                                     "sql a 5 stated; sql b 5 assumed",
		env("DB_HOST=a", "DB_HOST_RO=b", "DB_POOL=5", "DB_POOL_RO=8"):                                       "sql a 5 stated; sql b 8 stated",
		env("DB_HOST=db", "API_DB_POOL=5", "JOBS_DB_POOL=8"):                                                "sql db 8 assumed",
		env("DB_HOST=db", "DB_WORKER_POOL_SIZE=8"):                                                          "sql db 8 assumed",
		env("POSTGRES_HOST=db", "POSTGRES_MAX_CONNECTIONS=200"):                                             "postgresql db 200 assumed",
		env("POSTGRES_HOST=db", "POSTGRES_MAX_CONNECTIONS=200", "DB_POOL=5"):                                "postgresql db 5 stated",
		env(pg, "MAX_POOL_SIZE=6"):                                                                          "postgresql db 6 assumed",
		env(pg, "POOL_SIZE=6", "PHX_HOST=shop"):                                                             "postgresql db 6 stated",
		env(pg+"?connection_limit=3", "DB_POOL=9"):                                                          "postgresql db 3 stated",
		env(pg, "DIRECT_DATABASE_URL=postgres://other/app"):                                                 "postgresql db 0 unknown",
		env("H=<pg-app/host>", "STORE=postgres://u@$(H)/app?pool_max_conns=4"):                              "postgresql ?<pg-app/host> 4 stated",
		env("DSN=u:p@tcp(db:3306)/app?max_conns=4"):                                                         "mysql db 4 stated",
		env("DB=host=db dbname=app password='a host=x' pool_max_conns=4"):                                   "postgresql db 4 stated",
		env("ConnectionStrings__Shop=Host=db;Database=a;Maximum Pool Size=30"):                              "postgresql db 30 stated",
		env("ConnectionStrings__Shop=Server=tcp:db,1433;Initial Catalog=a;User Id=sa"):                      "sql db 100 assumed",
		env("ConnectionStrings__Shop=Host=db;Database=a;Pooling=false"):                                     "postgresql db 0 unknown",
		env("ConnectionStrings__Shop=<s/k>", "ConnectionStrings__Redis=r:6379,ssl=1"):                       "sql ?<s/k> 100 assumed; redis r 0 unknown",
		env("REDIS_URL=redis://:pw@cache/0", "REDIS_MAX_CONNECTIONS=50"):                                    "redis cache 50 stated",
		env("MONGO_URI=mongodb://a:27017,b:27017/app"):                                                      "mongodb a 100 assumed",
		env("DATABASE_URL=mongodb+srv://a/app", "DB_POOL_SIZE=4"):                                           "mongodb a 4 stated",
		env("QUARKUS_DATASOURCE_JDBC_URL=jdbc:mysql://db/a"):                                                "mysql db 20 assumed",
		env("SPRING_R2DBC_URL=r2dbc:pool:postgresql://db/a", "SPRING_R2DBC_POOL_MAXSIZE=3"):                 "postgresql db 3 stated",
		env("SPRING_DATASOURCE_URL=jdbc:mysql://db/a", "SPRING_DATASOURCE_MAXIMUM_POOL_SIZE=3"):             "mysql db 3 assumed",
		env("SPRING_DATASOURCE_URL=<s/k>", "JAVA_OPTS=-Xmx1g -Dspring.datasource.hikari.maximumPoolSize=3"): "sql ?<s/k> 3 stated",
		env(`SPRING_APPLICATION_JSON={"spring": {"datasource": {"url": "jdbc:mysql://db/a", "hikari": {"maximum-pool-size": 4}}}}`, "SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE=9"): "mysql db 4 stated",
		env("SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE=9") + ", args: [--spring.datasource.hikari.maximum-pool-size=2]":                                                            "sql ? 2 stated",
		`args: [--db-host, db, --db-max-conns=8]`:      "sql db 8 stated",
		`envFrom: [{secretRef: {name: orders-mysql}}]`: "mysql ? 0 unknown",

		env("UV_THREADPOOL_SIZE=128", "HTTP_POOL_MAX_CONNECTIONS=9", "KAFKA_POOL_SIZE=9", "MAX_CONNECTIONS=9", "POOL_SIZE=9"): "",
		env("DB_THREAD_POOL_SIZE=8", "INNODB_BUFFER_POOL_SIZE=9", "SENTRY_DSN=<s/k>", "CLICKHOUSE_DB_HOST=c"):                 "",
		env("SPRING_DATASOURCE_URL=jdbc:h2:mem:a", "SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE=9"):                              "",
		env("DATABASE_URL=sqlite:///a.db", "DB_POOL=5"):                                                                       "",
		env("DATABASE_URL=file:./a.db", "DB_POOL=5"):                                                                          "",
		env("DB_TYPE=sqlite", "DB_POOL=5"):                                                                                    "",
		env("ConnectionStrings__Shop=Data Source=shop.db"):                                                                    "",
		env("DATABASE_URL=https://api.example"):                                                                               "",
	} {
		checkClients(t, setup{container: container}, want)
	}
}

func TestProcessesMultiply(t *testing.T) {
	for container, want := range map[string]string{
		"command: [gunicorn, -w, '4'], " + env(pg, "DB_POOL_SIZE=5", "DB_MAX_OVERFLOW=2"):      "28 stated",
		"command: [gunicorn, -w, '4'], " + env(pg, "SQLALCHEMY_POOL_SIZE=5"):                   "60 assumed",
		"command: [gunicorn, -w, '4'], " + env(pg, "DB_POOL_SIZE=5", "DB_MAX_OVERFLOW=-1"):     "0 unknown",
		"command: [gunicorn, -w3, --threads=2], " + env(pg, "DJANGO_SETTINGS_MODULE=a"):        "6 assumed",
		"command: [gunicorn], " + env(pg, "DB_POOL=5"):                                         "5 assumed",
		"command: [sh, -c, 'gunicorn -w ${W:-4}'], " + env(pg, "DB_POOL=5"):                    "20 stated",
		"command: [sh, -c, 'gunicorn -w ${W:-4}'], " + env(pg, "DB_POOL=5") + unread:           "20 assumed",
		"command: [celery, worker], " + env(pg, "DB_POOL=5"):                                   "0 unknown",
		"command: [celery, worker, -c, '3'], " + env(pg, "DB_POOL=5"):                          "15 stated",
		"command: [celery, worker, -c, '300', -P, gevent], " + env(pg, "DB_POOL=5"):            "5 stated",
		"command: [pm2, start, -i, max], " + env(pg, "DB_POOL=5"):                              "0 unknown",
		"command: [pm2-runtime, a.js, -i, '4'], " + env(pg, "DB_POOL=10"):                      "40 stated",
		"command: [celery, beat], " + env(pg, "DB_POOL=5", "WEB_CONCURRENCY=4"):                "5 stated",
		"command: [sidekiq, -c, '25'], " + env(pg, "DB_POOL=30", "WEB_CONCURRENCY=4"):          "30 stated",
		"command: [sidekiq, -c, '25'], " + env(pg):                                             "25 assumed",
		"command: [rake, jobs], " + env(pg, "DB_POOL=5", "WEB_CONCURRENCY=4"):                  "5 assumed",
		"command: [bin/rails, server], " + env(pg, "RAILS_MAX_THREADS=5", "WEB_CONCURRENCY=4"): "20 stated",
		env(pg, "RAILS_MAX_THREADS=5", "WEB_CONCURRENCY=4"):                                    "20 stated",
		env(pg, "RAILS_MAX_THREADS=5", "WEB_CONCURRENCY=auto"):                                 "0 unknown",
		env(pg, "PHP_FPM_PM_MAX_CHILDREN=40"):                                                  "40 assumed",
		env(pg, "DB_POOL=5") + unread:                                                          "5 stated",
		env(pg, "DB_POOL=5", "WORKERS=4"):                                                      "5 assumed",
	} {
		checkClients(t, setup{container: container}, "postgresql db "+want)
	}
}

func TestClientsInFiles(t *testing.T) {
	const spring = "spring:\n  datasource:\n    url: jdbc:postgresql://${DB_HOST:db}/a\n    hikari:\n      maximum-pool-size: ${SIZE:7}\n"
	const rails = "default: &d\n  adapter: mysql2\n  host: db\n  pool: <%= ENV.fetch(\"SIZE\") { 6 } %>\ntest:\n  <<: *d\n  pool: 1\nproduction:\n  <<: *d\n"
	const size = "spring.datasource.hikari.maximum-pool-size="
	for _, c := range []struct{ name, text, container, want string }{
		{"application.yml", spring, "", "postgresql db 7 stated"},
		{"application.yml", spring, env("SIZE=9", "DB_HOST=other"), "postgresql other 9 stated"},
		{"application.yml", spring, unread[2:], "postgresql db 7 assumed"},
		{"application.yml", spring, env("SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE=2"), "postgresql db 2 stated"},
		{"application.yml", spring + "---\nspring.config.activate.on-profile: big\n" + size[:len(size)-1] + ": 70\n", env("SPRING_PROFILES_ACTIVE=big"), "postgresql db 70 stated"},
		{"application.yml", spring + "---\nspring.config.activate.on-profile: big\n" + size[:len(size)-1] + ": 70\n", env("SPRING_PROFILES_ACTIVE=small"), "postgresql db 7 stated"},
		{"application-big.properties", size + "70", "", "sql ? 70 assumed"},
		{"application.yml", spring + "\t]", env("SPRING_DATASOURCE_URL=jdbc:mysql://db/a"), "mysql db 0 unknown"},
		{"application.yml", spring + "\t]", "", "sql ? 0 unknown"},
		{"database.yml", rails, "", "mysql db 6 stated"},
		{"database.yml", rails, env("SIZE=11"), "mysql db 11 stated"},
		{"database.yml", rails, env("DATABASE_URL=mysql2://db/a?pool=3"), "mysql db 3 stated"},
		{"appsettings.json", `{"ConnectionStrings": {"A": "Host=db;Database=a;MaxPoolSize=8"}}`, "", "postgresql db 8 stated"},
		{"config.json", `{"port": 80, "store": {"dialect": "postgres", "host": "db", "pool": {"max": 8, "min": 2}}}`, "", "postgresql db 8 stated"},
		{"app.ini", "[server]\nHOST = web\n[database]\nDB_TYPE = mysql\nHOST = db:3306\nMAX_OPEN_CONNS = 8 ; each\n", "", "mysql db 8 stated"},
		{"app.toml", "[database]\nurl = 'postgres://db/a'\nmax_connections = 8\n[http]\nmax_connections = 900\n", "", "postgresql db 8 stated"},
		{"config", "db:\n  host: db\n  poolSize: 8\n", "", "sql db 8 stated"},
		{"www.conf", "[www]\npm = dynamic\npm.max_children = 30\n", env("DB_HOST=db"), "sql db 30 assumed"},
		{"nginx.conf", "events {\n  worker_connections 1024;\n}\n", "", ""},
		{"datasources.yaml", "datasources:\n- {type: prometheus, url: 'http://prometheus:9090', user: a}\n", "", ""},
		{"board.json", `{"panels": [{"datasource": "Prometheus"}, {"datasource": {"type": "postgres", "uid": "a"}}]}`, "", ""},
		{"rules.yaml", "groups:\n- name: database_pool\n  rules: [{alert: a, expr: db_pool > 80}]\n", "", ""},
	} {
		checkClients(t, setup{container: c.container, files: map[string]string{c.name: c.text}}, c.want)
	}
}

func TestApplicationsAndTools(t *testing.T) {
	for _, c := range []struct{ image, container, want string }{
		{"quay.io/keycloak/keycloak:26", "args: [start-dev]", ""},
		{"quay.io/keycloak/keycloak:26", "args: [start, --db-pool-max-size=9], " + env("KC_DB=mysql", "KC_DB_URL_HOST=db", "KC_DB_POOL_MAX_SIZE=5"), "mysql db 9 stated"},
		{"bitnami/mastodon:4", env("MASTODON_MODE=sidekiq", "DB_POOL=9", "WEB_CONCURRENCY=3"), "postgresql ? 9 stated"},
		{"mastodon/mastodon:v4", "command: [rake, 'db:migrate'], " + env("DB_POOL=9", "WEB_CONCURRENCY=3"), "postgresql ? 9 assumed"},
		{"mastodon/mastodon:v4", "", "postgresql ? 10 assumed"},
		{"temporalio/auto-setup:1", env("DB=postgres12", "POSTGRES_SEEDS=db", "SQL_MAX_CONNS=30", "SQL_VIS_MAX_CONNS=5"), "postgresql db 35 stated"},
		{"apache/airflow:2", env("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=postgresql+psycopg2://db/a", "AIRFLOW__DATABASE__SQL_ALCHEMY_POOL_SIZE=20"), "postgresql db 30 assumed"},
		{"grafana/grafana:11", env("GF_DATABASE_TYPE=mysql", "GF_DATABASE_HOST=db:3306"), "mysql db 0 unknown"},
		{"oryd/hydra:2", env("DSN=<hydra/dsn>"), "sql ?<hydra/dsn> 0 unknown"},
		{"shop/spring-boot-mysql:1", env("DB_HOST=db", "DB_POOL=5"), "sql db 5 stated"},
		{"prometheuscommunity/postgres-exporter", env("DATA_SOURCE_NAME=postgresql://db/a"), ""},
		{"nginx:1", env("DB_HOST=db", "DB_POOL=5"), ""},
		{"postgres:17", "command: [pg_dump], " + env("PGHOST=db", "DB_POOL=5"), ""},
	} {
		checkClients(t, setup{image: c.image, container: c.container}, c.want)
	}
}

func TestOtherContainersOfThePod(t *testing.T) {
	const proxy = "initContainers: [{name: p, restartPolicy: Always, image: 'gcr.io/cloud-sql-connectors/cloud-sql-proxy:2', args: [--port=5432, 'shop:europe-west1:a', 'shop:europe-west1:b']}]"
	checkClients(t, setup{container: env("DB_HOST=127.0.0.1", "DB_PORT=5433", "DB_POOL=2"), pod: proxy}, "postgresql shop:europe-west1:b 2 stated")
	checkClients(t, setup{container: env("DB_HOST=127.0.0.1", "DB_POOL=2")}, "sql localhost 2 stated")
	checkClients(t, setup{container: env("DB_HOST=/cloudsql/shop:us-east1:a", "DB_POOL=2")}, "sql shop:us-east1:a 2 stated")
	checkClients(t, setup{pod: "initContainers: [{name: migrate, image: app, " + env(pg, "DB_POOL=2") + "}]"}, "")
}

func TestAFigureSaysWhereToChangeIt(t *testing.T) {
	s := setup{container: "command: [gunicorn, -w4]", variables: map[string]string{"DB_HOST": "db", "DB_POOL": "20", "DB_MAX_OVERFLOW": "5"}}
	c := s.reading(t).Clients[0]
	want := connections.Figure{
		Basis: "stated", Source: "(DB_POOL in ConfigMap web + DB_MAX_OVERFLOW) x 4 workers of gunicorn", Setting: "DB_POOL", Field: "spec.template.spec.containers[0].envFrom[0]",
	}
	if c.Figure != want || c.PerPod != 100 || c.ValueFor(50) != 7 || c.ValueFor(10) != 0 {
		t.Errorf("got %+v, and %d for 50", c, c.ValueFor(50))
	}
}

func TestOneLineTeachesASetting(t *testing.T) {
	teach := func(line string) (*engine.Engine, error) {
		return engine.New(engine.Options{Custom: []policies.File{{Name: "corp.rego", Text: "package tables\n\n" + line + "\n"}}})
	}
	e, err := teach(`pools contains {"name": "Corp", "size": ["CORP_SLOTS"], "host": ["CORP_STORE"]}`)
	if err != nil {
		t.Fatal(err)
	}
	pod := sample.Object(t, sample.Workload{Container: env("CORP_STORE=db", "CORP_SLOTS=40")}).Pod()
	if got := describeClients(e.Knowledge().Connections(e.Knowledge().KeepPod(pod), nil).Clients); got != "sql db 40 stated" {
		t.Errorf("got %q", got)
	}
	if _, err := teach(`pools contains {"name": "Corp"}`); err == nil || !strings.Contains(err.Error(), "pools needs") {
		t.Errorf("an entry that matches nothing gave %v", err)
	}
}

func TestOnlyACertainFigureIsStated(t *testing.T) {
	for _, c := range []struct{ image, container, want string }{
		{"", "command: [sh, -c, 'export DB_POOL=5; exec app'], " + env(pg, "DB_POOL=100"), "postgresql db 5 stated"},
		{"", "command: [sh, -c, 'DB_POOL=50 bundle exec sidekiq'], " + env(pg, "DB_POOL=5"), "postgresql db 50 stated"},
		{"", "command: [env, DB_POOL=50, app], " + env(pg), "postgresql db 50 stated"},
		{"", "command: [sh, -c, 'DB_POOL=1 migrate; app'], " + env(pg, "DB_POOL=5"), "postgresql db 5 assumed"},
		{"", env("DB_HOST=db", "DB_READ_POOL_SIZE=20", "DB_WRITE_POOL_SIZE=10"), "sql db 10 stated; sql db 20 stated"},
		{"", env(pg, "QUARKUS_DATASOURCE_JDBC_MAX_SIZE=25", "QUARKUS_DATASOURCE_REACTIVE_MAX_SIZE=15"), "postgresql db 25 stated; postgresql db 15 stated"},
		{"", "command: [huey, --processes, '8'], " + env(pg, "DB_POOL=10"), "postgresql db 10 assumed"},
		{"", env(pg, "DB_POOL=10", "DB_JOBS_POOL=4"), "postgresql db 10 assumed"},
		{"", env(pg, "DB_DEFAULT_MAX_CONNECTIONS=5"), "postgresql db 5 assumed"},
		{"odoo:17", "args: [--db_maxconn=32, --workers=8], " + env(pg), "postgresql db 256 assumed"},
		{"sonarqube:10", env("SONAR_JDBC_URL=jdbc:postgresql://db/s", "SONAR_JDBC_MAXIMUMPOOLSIZE=60"), "postgresql db 120 assumed"},
		{"guacamole/guacamole:1", env("POSTGRESQL_HOSTNAME=db", "POSTGRESQL_DEFAULT_MAX_CONNECTIONS=5"), "postgresql db 0 unknown"},
	} {
		checkClients(t, setup{image: c.image, container: c.container}, c.want)
	}
}

func TestOracleIsAHostOfItsOwn(t *testing.T) {
	for _, c := range []struct{ image, container, want string }{
		{"", env("DB_URL=jdbc:oracle:thin:@//ora:1521/x"), "sql ora 10 assumed"},
		{"", env("DB_URL=jdbc:oracle:thin:u/pw@ora:1521:x"), "sql ora 10 assumed"},
		{"", env("DB_URL=jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(HOST=ora)(PORT=1521)))"), "sql ora 10 assumed"},
	} {
		checkClients(t, setup{image: c.image, container: c.container}, c.want)
	}
}

func TestApplicationsWithNamesOfTheirOwn(t *testing.T) {
	for _, c := range []struct{ image, container, want string }{
		{"apache/airflow:2", "args: [celery, worker], " + env(pg, "AIRFLOW__CELERY__WORKER_CONCURRENCY=16", "AIRFLOW__WEBSERVER__WORKERS=4"), "postgresql db 240 assumed"},
		{"apache/airflow:2", "args: [webserver], " + env(pg, "AIRFLOW__WEBSERVER__WORKERS=4"), "postgresql db 60 assumed"},
		{"", env("MM_SQLSETTINGS_DATASOURCE=postgres://db/a", "MM_SQLSETTINGS_MAXOPENCONNS=300"), "postgresql db 300 stated"},
		{"", env("OPENFGA_DATASTORE_URI=postgres://db/a", "OPENFGA_DATASTORE_MAX_OPEN_CONNS=40"), "postgresql db 40 stated"},
		{"", "args: [--workers=4], " + env(pg, "MLFLOW_SQLALCHEMYSTORE_POOL_SIZE=10", "MLFLOW_SQLALCHEMYSTORE_MAX_OVERFLOW=5"), "postgresql db 60 assumed"},
	} {
		checkClients(t, setup{image: c.image, container: c.container}, c.want)
	}
}

func TestWhatComesDownWithAPool(t *testing.T) {
	c := setup{container: "command: [sidekiq, -c, '25'], " + env(pg, "DB_POOL=25", "DB_POOL_MIN_SIZE=20")}.reading(t).Clients[0]
	if c.Minimum != (connections.Floor{Setting: "DB_POOL_MIN_SIZE", Value: 20}) || c.Threads.Value != 25 {
		t.Errorf("got %+v", c)
	}
}

func TestPgpoolIsAClientOfEachBackend(t *testing.T) {
	for _, c := range []struct{ image, container, want string }{
		{"bitnami/pgpool:4", env("PGPOOL_BACKEND_NODES=0:a:5432,1:b:5432", "PGPOOL_NUM_INIT_CHILDREN=32", "PGPOOL_MAX_POOL=4"), "postgresql a 128 assumed; postgresql b 128 assumed"},
	} {
		checkClients(t, setup{image: c.image, container: c.container}, c.want)
	}
}

func TestAFrameworkIsShownByAHint(t *testing.T) {
	const profile = "SPRING_PROFILES_ACTIVE=prod"
	for container, want := range map[string]string{
		env(profile, "DB_HOST=db"):                                   "sql db 10 assumed",
		env(profile, "DB_HOST=db", "DB_POOL=4"):                      "sql db 4 stated",
		env("QUARKUS_PROFILE=prod", "DB_HOST=db"):                    "sql db 20 assumed",
		env(profile) + ", envFrom: [{secretRef: {name: orders-db}}]": "sql ? 10 assumed",
		env(profile):                 "",
		env(profile, "REDIS_HOST=r"): "redis r 0 unknown",
		env(profile, "DB_HOST=db", "RAILS_ENV=production"):                         "sql db 5 assumed",
		env(profile, "DB_HOST=db", "DB_POOL=4") + ", command: [gunicorn, -w, '3']": "sql db 12 stated",
	} {
		checkClients(t, setup{container: container}, want)
	}
}

func TestWorkersMultiplyAPoolWhereverTheyAreSet(t *testing.T) {
	pool := env("DB_HOST=db", "DB_POOL=5")
	uwsgi := map[string]string{"uwsgi.ini": "[uwsgi]\nprocesses = 8\n"}
	checkClients(t, setup{container: pool + ", command: [uwsgi, --ini, /config/uwsgi.ini]", files: uwsgi}, "sql db 40 stated")
	checkClients(t, setup{container: pool + ", command: [uwsgi]", files: uwsgi}, "sql db 40 assumed")
	checkClients(t, setup{container: env("DB_HOST=db") + ", command: [sidekiq]", files: map[string]string{"sidekiq.yml": ":concurrency: 25\n"}, at: "/app/config"}, "sql db 25 assumed")
	checkClients(t, setup{container: env("DB_HOST=db", "DB_POOL=5", "CELERY_WORKER_POOL=gevent") + ", command: [celery, worker, -c, '200']"}, "sql db 5 stated")
	checkClients(t, setup{container: pool + ", command: [celery, worker, -Q, solo, -c, '4']"}, "sql db 20 stated")
}

func TestTwoPoolsWithNoAddressAreMerged(t *testing.T) {
	s := setup{container: env("DB_POOL=2", "DB_READ_POOL=3"), files: map[string]string{"app.yaml": "database: {replica: {pool: 3}}"}}
	checkClients(t, s, "sql ? 2 stated; sql ? 3 assumed")
}
