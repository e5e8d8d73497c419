package connections

import (
	"fmt"
	"slices"
	"strings"

	"headroom/internal/settings"
)

// Tables are the tables of data.tables that this package reads. docs/settings.md describes each.
type Tables struct {
	Pools        []Framework  `json:"pools"`
	Servers      []ServerKind `json:"servers"`
	Engines      []Engine     `json:"engines"`
	SettingRoles []Role       `json:"setting_roles"`
	SettingWords []WordList   `json:"setting_words"`
}

// Key is the name of a setting in a table, in any spelling. It may start with a dot or *, or end with *.
type Key struct{ text, compact string }

func keyOf(text string) Key { return Key{text, settings.Compact(text)} }

// UnmarshalText reads a key.
func (k *Key) UnmarshalText(text []byte) error {
	*k = keyOf(string(text))
	return nil
}

func (k Key) isStart() bool { return strings.HasSuffix(k.text, "*") }

// Framework is how a framework or an application sizes its pool.
type Framework struct {
	Name    string `json:"name"`
	Source  string `json:"source"`
	Service string `json:"service"`
	// What shows that a container is one. With none of these, the entry applies where a setting of Size is set.
	Images   []string `json:"images"`
	Commands []string `json:"commands"`
	Runtimes []string `json:"runtimes"`
	Signs    []Key    `json:"signs"`
	Schemes  []string `json:"schemes"`
	// The weakest signs: ends of arguments, and settings that show the framework but say nothing of a database.
	Arguments []string `json:"arguments"`
	Hints     []Key    `json:"hints"`
	// Variables whose value stands for the command. So does the container's name.
	CommandEnv []Key `json:"command_env"`
	// It has a database even where no setting shows one.
	Always bool  `json:"always"`
	Host   []Key `json:"host"`
	// Settings that list its servers as number:host:port. Each has the whole pool.
	Backends []Key `json:"backends"`
	// The size is the first of: a parameter of the URL, Size, any other pool setting, Fallback, the threads, Default.
	Size      []Key `json:"size"`
	Fallback  []Key `json:"fallback"`
	PerThread bool  `json:"per_thread"`
	Default   int64 `json:"default"`
	// Settings that look like its size, but that it may not read.
	Doubtful []Key `json:"doubtful"`
	// Settings that look like a pool, and are none.
	Ignored []Key `json:"ignored"`
	// Each setting of Size is a pool of its own.
	Separate bool `json:"separate"`
	// Its settings only approximate its connections, so the figure is at best assumed.
	Approximate bool `json:"approximate"`
	// What is added to the size, and what multiplies it.
	Extra        []Key `json:"extra"`
	DefaultExtra int64 `json:"default_extra"`
	Count        []Key `json:"count"`
	// Its own settings for its processes. DefaultProcesses alone fixes their number.
	Processes        []Key `json:"processes"`
	DefaultProcesses int64 `json:"default_processes"`
	// It often runs as several processes, so one is an assumption.
	Forks bool `json:"forks"`
	// A replica's pool is as large as the primary's.
	SameForReplicas bool `json:"same_for_replicas"`
	// It does not read the settings of a replica.
	NoReplicas bool `json:"no_replicas"`
}

// ServerKind is how a server's image states its limit.
type ServerKind struct {
	Name    string `json:"name"`
	Source  string `json:"source"`
	Service string `json:"service"`
	// Whole images; words in an image's name; its programs; and variables that, with its port, show an image of one's own.
	Images     []string `json:"images"`
	ImageWords []string `json:"image_words"`
	Programs   []string `json:"programs"`
	Signs      []string `json:"signs"`
	Port       int      `json:"port"`
	PortEnv    []string `json:"port_env"`
	DataPaths  []string `json:"data_paths"`
	// The limit's name in arguments and files, its short flag, variables that hold it, and variables that hold flags.
	Limit   string   `json:"limit"`
	Flag    string   `json:"flag"`
	Env     []string `json:"env"`
	FlagEnv []string `json:"flag_env"`
	Default int64    `json:"default"`
	// Parts of the names of images that are known to read Env.
	EnvImages []string `json:"env_images"`
	// Settings that set slots aside, with their defaults.
	Reserved map[string]int64 `json:"reserved"`
	// The sections of a file that the server reads, and the places where it finds files without being told.
	Sections []string `json:"sections"`
	Reads    []string `json:"reads"`
	// Images that read none of Env, and no file but those that they are told of or find.
	Plain []string `json:"plain"`
	// Words in a container's name or flags that show another program of the same image.
	NotWords []string `json:"not_words"`
	// For PgBouncer. An entry without it takes that of the one which is known by its programs.
	Pooler *PoolerKind `json:"pooler"`
}

// PoolerKind is what differs among the images and versions of PgBouncer.
type PoolerKind struct {
	DefaultPoolSize int64 `json:"default_pool_size"`
	// The first version that keeps prepared statements working by default, such as 1.24.
	PreparedSince string `json:"prepared_since"`
	// Where no file is mounted: what stands before its settings in the names of variables, and the port, if it is another.
	EnvPrefixes []string `json:"env_prefixes"`
	EnvPort     int      `json:"env_port"`
	// Variables that hold the URLs of its databases, and those that hold a line of [databases].
	URLsEnv  []string `json:"urls_env"`
	EntryEnv []string `json:"entry_env"`
}

// Engine is a kind of database. Its service is empty for any SQL database, and "embedded" for one with no server.
type Engine struct {
	Service string `json:"service"`
	// In a setting's name; and at the start of a URL's scheme, or as the value of a setting that names the engine.
	Words   []string `json:"words"`
	Schemes []string `json:"schemes"`
	Ports   []int    `json:"ports"`
	// The ends of host names that only its servers have.
	Domains []string `json:"domains"`
}

// Role is what a setting holds, told by how its name ends or starts.
type Role struct {
	Role    string   `json:"role"`
	Endings []string `json:"endings"`
	Starts  []string `json:"starts"`
}

// The roles of a setting.
const (
	roleURL      = "url"
	roleHost     = "host"
	rolePort     = "port"
	roleUser     = "user"
	rolePassword = "password"
	roleDatabase = "database"
	roleEngine   = "engine"
	rolePool     = "pool"
	roleMinimum  = "minimum"
	roleExtra    = "extra"
)

// WordList gives words a meaning.
type WordList struct {
	Means string   `json:"means"`
	Words []string `json:"words"`
}

// The meanings of a word.
const (
	wordFiller           = "filler"
	wordReplica          = "replica"
	wordOther            = "other"
	wordOccasional       = "occasional"
	wordNotPool          = "not_pool"
	wordEnvironment      = "environment"
	wordProcesses        = "processes"
	wordManyProcesses    = "many_processes"
	wordForeign          = "foreign"
	wordBarePool         = "bare_pool"
	wordTool             = "tool"
	wordNoClient         = "no_client"
	wordVariant          = "variant"
	wordTunnel           = "tunnel"
	wordTunnelPort       = "tunnel_port"
	wordDocument         = "document"
	wordMainFile         = "main_file"
	wordActiveProfile    = "active_profile"
	wordOnProfile        = "on_profile"
	wordEnvironmentName  = "environment_name"
	wordUsualEnvironment = "usual_environment"
	wordFigure           = "figure"
)

// check refuses an entry that would silently match nothing.
func (t *Tables) check() error {
	services := []string{"", PostgreSQL, MySQL, Redis, MongoDB}
	roles := []string{roleURL, roleHost, rolePort, roleUser, rolePassword, roleDatabase, roleEngine, rolePool, roleExtra, roleMinimum}
	meanings := []string{
		wordFiller, wordReplica, wordOther, wordOccasional, wordNotPool, wordEnvironment, wordProcesses, wordBarePool,
		wordForeign, wordManyProcesses, wordTool, wordNoClient, wordVariant, wordTunnel, wordTunnelPort, wordDocument, wordMainFile,
		wordActiveProfile, wordOnProfile, wordEnvironmentName, wordUsualEnvironment, wordFigure,
	}
	needs := ""
	switch {
	case slices.ContainsFunc(t.Pools, func(f Framework) bool { return f.Name == "" || f.unconditional() && len(f.Size)+len(f.Host) == 0 }):
		needs = "pools needs a name, and size, host or something that shows the framework"
	case slices.ContainsFunc(t.Pools, func(f Framework) bool { return !slices.Contains(services, f.Service) }):
		needs = "pools needs no service, or one of " + strings.Join(services[1:], ", ")
	case slices.ContainsFunc(t.Servers, func(s ServerKind) bool {
		return s.Name == "" || s.Service == "" || s.Limit == "" || len(s.Images)+len(s.ImageWords)+len(s.Programs) == 0
	}):
		needs = "servers needs name, service, limit, and images, image_words or programs"
	case slices.ContainsFunc(t.Engines, func(e Engine) bool { return e.Service != embedded && !slices.Contains(services, e.Service) }):
		needs = "engines needs no service, or one of embedded" + strings.Join(services, ", ")
	case slices.ContainsFunc(t.SettingRoles, func(r Role) bool { return !slices.Contains(roles, r.Role) }):
		needs = "setting_roles needs a role, one of " + strings.Join(roles, ", ")
	case slices.ContainsFunc(t.SettingWords, func(l WordList) bool { return !slices.Contains(meanings, l.Means) }):
		needs = "setting_words needs means, one of " + strings.Join(meanings, ", ")
	default:
		return nil
	}
	return fmt.Errorf("data.tables: every entry of %s", needs)
}

func (f *Framework) unconditional() bool {
	return len(f.Images)+len(f.Commands)+len(f.Runtimes)+len(f.Signs)+len(f.Schemes)+len(f.Arguments)+len(f.Hints) == 0
}
