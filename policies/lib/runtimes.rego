# METADATA
# description: How programs state their workers. A file of this package under --policies adds to any table.
package tables

# Programs that run their arguments.
wrappers contains name if some name in [
	"exec", "env", "command", "timeout", "nice", "ionice", "nohup", "setsid", "stdbuf", "xargs", "time", "busybox",
	"sudo", "runuser", "gosu", "su-exec", "setpriv", "chpst", "tini", "dumb-init", "catatonit", "launcher", "chamber", "doppler",
	"bundle", "poetry", "pipenv", "pdm", "uv", "npx", "python", "php", "ruby",
	"newrelic-admin", "ddtrace-run", "opentelemetry-instrument", "wait-for-it.sh", "wait-for-it", "wait-for", "dockerize",
]

# Every image has its own name for it. A name that starts with * is an ending.
_fpm_env := ["*PM_MAX_CHILDREN", "*PM_MAXCHILDREN", "*PHP_MAX_CHILDREN", "*pm.max_children", "*FPM_WWW_MAX_CHILDREN", "*FPM_POOL_MAX_CHILDREN"]

_celery_env := ["CELERY_WORKER_AUTOSCALE", "CELERY_WORKER_CONCURRENCY", "CELERYD_CONCURRENCY", "CELERY_CONCURRENCY"]

# docs/memory.md explains the keys. smallest_mib is a low estimate, so that only what cannot work is reported.
runtimes contains runtime if some runtime in [
	{
		"name": "PHP-FPM", "source": "php/php-src www.conf.in; docker-library/php Dockerfile-linux.template",
		"programs": ["php-fpm"], "images": ["*fpm"], "implied_by": _fpm_env, "reads": ["php", "fpm"], "smallest_mib": 8,
		"workers": {"flags": [["pm.max_children"]], "keys": [".pm.max_children"], "env": _fpm_env, "summed": true, "default": 5},
		"cap": {"flags": [["memory_limit"]], "keys": [".php_admin_value[memory_limit]", ".php_value[memory_limit]", ".memory_limit"], "env": ["*PHP_MEMORY_LIMIT"]},
	},
	{
		"name": "gunicorn", "source": "benoitc/gunicorn config.py",
		"programs": ["gunicorn"], "args_env": "GUNICORN_CMD_ARGS", "config_flags": ["-c", "--config"], "smallest_mib": 20,
		"workers": {"flags": [["-w", "--workers"]], "env": ["GUNICORN_WORKERS", "WEB_CONCURRENCY"]},
		"threads": {"flags": [["--threads"]], "env": ["GUNICORN_THREADS"]},
		"implied_by": ["GUNICORN_CMD_ARGS", "GUNICORN_WORKERS", "GUNICORN_THREADS"],
	},
	{
		"name": "uvicorn", "source": "encode/uvicorn config.py", "programs": ["uvicorn", "fastapi"], "smallest_mib": 24,
		"workers": {"flags": [["--workers"]], "env": ["UVICORN_WORKERS", "WEB_CONCURRENCY"]},
		"implied_by": ["UVICORN_WORKERS"],
	},
	{
		"name": "uWSGI", "source": "unbit/uwsgi core/uwsgi.c",
		"programs": ["uwsgi"], "config_flags": ["--ini", "--yaml", "--xml"], "files": ["uwsgi"], "smallest_mib": 16,
		"workers": {"flags": [["-p", "--processes", "--workers"]], "keys": ["processes", "workers"], "env": ["UWSGI_PROCESSES", "UWSGI_WORKERS"]},
		"threads": {"flags": [["--threads"]], "keys": ["threads"], "env": ["UWSGI_THREADS"]},
		"cap": {"flags": [["--reload-on-rss"]], "keys": ["reload-on-rss"], "unit": 1048576},
		"implied_by": ["UWSGI_PROCESSES", "UWSGI_WORKERS", "UWSGI_THREADS"],
	},
	{
		"name": "Celery", "source": "celery/celery worker/worker.py, bin/celery.py",
		"programs": ["celery"], "subcommand": "worker", "queue": true, "implied_by": _celery_env, "smallest_mib": 32,
		"per_cpu": true, "per_cpu_by": ["0"], "own_default": ["*airflow"],
		"mode": {"flags": [["-P", "--pool"]], "env": ["CELERY_WORKER_POOL"]}, "threaded_by": ["threads", "gevent", "eventlet", "solo"], "solo_by": ["solo"],
		"workers": {"flags": [["--autoscale"], ["-c", "--concurrency"]], "env": _celery_env},
		"cap": {"flags": [["--max-memory-per-child"]], "env": ["CELERY_WORKER_MAX_MEMORY_PER_CHILD"], "unit": 1024},
	},
	{
		"name": "Dramatiq", "source": "Bogdanp/dramatiq cli.py", "programs": ["dramatiq", "dramatiq-gevent"], "queue": true, "per_cpu": true, "smallest_mib": 20,
		"workers": {"flags": [["-p", "--processes"]]}, "threads": {"flags": [["-t", "--threads"]], "default": 8},
	},
	{
		"name": "Puma", "source": "puma/puma configuration.rb; concurrent-ruby processor_counter.rb",
		"programs": ["puma"], "started_by": [{"programs": ["rails"], "words": ["server"]}, {"programs": ["rails"], "words": ["s"]}],
		"per_cpu_by": ["auto"], "heeds_limit": true, "smallest_mib": 40,
		"workers": {"flags": [["-w", "--workers"]], "env": ["WEB_CONCURRENCY", "PUMA_WORKERS"]},
		"threads": {"flags": [["-t", "--threads"]], "env": ["PUMA_MAX_THREADS", "RAILS_MAX_THREADS", "MAX_THREADS"], "default": 5},
		"implied_by": ["PUMA_WORKERS", "PUMA_MAX_THREADS", "RAILS_MAX_THREADS"],
	},
	{
		"name": "Sidekiq", "source": "sidekiq/sidekiq lib/sidekiq/cli.rb, config.rb",
		"programs": ["sidekiq"], "queue": true, "threaded": true, "implied_by": ["SIDEKIQ_CONCURRENCY"],
		"config_flags": ["-C", "--config"], "files": ["sidekiq"], "reads": ["config/sidekiq.yml"],
		"environment": {"flags": [["-e", "--environment"]], "env": ["RAILS_ENV", "RACK_ENV"]}, "default_environment": "production",
		"workers": {"flags": [["-c", "--concurrency"]], "keys": ["concurrency"], "env": ["SIDEKIQ_CONCURRENCY", "RAILS_MAX_THREADS"], "default": 5},
		"stop": {"flags": [["-t", "--timeout"]], "keys": ["timeout"], "default": 25},
	},
	{
		"name": "pm2", "source": "Unitech/pm2 lib/God.js",
		"programs": ["pm2", "pm2-runtime", "pm2-docker"], "files": ["ecosystem", "pm2", "process"], "outer": true, "heap": "Node", "smallest_mib": 32,
		"workers": {"flags": [["-i", "--instances"]], "keys": ["instances"], "summed": true}, "per_cpu_by": ["max", "0", "-1"],
		"cap": {"flags": [["--max-memory-restart"]], "keys": ["max_memory_restart"]},
	},
	{
		"name": "nginx", "source": "nginx/docker-nginx 30-tune-worker-processes.sh",
		"programs": ["nginx"], "images": ["nginx", "nginx-unprivileged"], "outer": true, "smallest_mib": 2, "ample_mib": 256,
		"config_flags": ["-c"], "reads": ["nginx/nginx.conf", "nginx/conf/nginx.conf"], "workers": {"keys": [".worker_processes"]},
		"per_cpu": true, "per_cpu_by": ["auto"], "default_file": "/etc/nginx/nginx.conf", "heeds_limit_by": ["NGINX_ENTRYPOINT_WORKER_PROCESSES_AUTOTUNE"],
	},
	{
		"name": "the web server", "source": "the variable that gunicorn, uvicorn and Puma share",
		"workers": {"env": ["WEB_CONCURRENCY"]}, "implied_by": ["WEB_CONCURRENCY"], "per_cpu_by": ["auto"], "heeds_limit": true, "smallest_mib": 16,
	},
]

consumers contains consumer if some consumer in [
	{"name": "Magento", "programs": ["magento"], "words": ["queue:consumers:start"], "bounds": ["--max-messages"]},
	{
		"name": "Laravel", "programs": ["artisan"], "words": ["queue:work"],
		"bounds": ["--max-jobs", "--max-time", "--once", "--stop-when-empty"],
	},
]
