package tables

# Programs whose scripts are read as a POSIX shell's.
shells contains name if some name in ["sh", "bash", "dash", "ash", "zsh", "ksh", "su"]

# The wrappers and shells whose first argument is a user.
user_wrappers contains name if some name in ["gosu", "su-exec", "su"]

# The wrappers that give NAME=value to whatever they run.
env_wrappers contains name if some name in ["env", "sudo"]

# A program with one of these in its name is a wrapper that may also start anything of its own accord.
entrypoints contains "entrypoint"

# A program whose name ends in one of these is a script, which is not read.
script_endings contains ".sh"

# Programs that take the names of others, and their flags, as mere words.
mentioners contains name if some name in ["echo", "printf", "pgrep", "pidof", "pkill", "grep", "which", "test", "ls", "cat", "stat"]

# Programs that only keep a container alive, so that a server's image which runs one is no server.
idlers contains name if some name in ["sleep", "tail"]

# Programs that wait for the time in their arguments, such as 30 or 2m.
sleepers contains "sleep"

# Programs that print the pod's own name or address.
host_printers contains "hostname"

# Programs that print the number of the node's CPUs.
cpu_printers contains "nproc"

# The argument after a `valued` flag is neither a program nor a host. The one after a `bare` flag may be a host.
flags contains entry if some entry in [
	{"programs": ["sudo", "runuser", "chpst", "env"], "valued": ["-u", "--user", "-g", "--group"]},
	{"programs": ["curl"], "valued": ["-H", "--header", "-u", "--user", "-o", "-d", "-A"]},
	{"programs": ["wget"], "valued": ["--header", "--user", "-o", "-O", "-A"]},
	{"programs": ["nc", "ncat", "netcat"], "valued": ["-w", "--wait", "-q", "-i", "-s", "-p", "-W"]},
	{"programs": ["mongo", "mongosh"], "bare": ["--quiet"]},
]

# Words in a container's command or name that say whether a count of web workers in its variables is meant for it.
task_words contains word if some word in [
	"worker", "sidekiq", "celery", "jobs", "job", "consumer",
	"rake", "migrate", "migration", "cron", "scheduler", "beat", "tootctl",
]

server_words contains word if some word in ["server", "serve", "web"]
