package shell

import (
	"path"
	"slices"
	"strings"
)

// Programs are the tables of data.tables that a command line is read by. policies/lib/programs.rego explains each.
type Programs struct {
	Shells       []string `json:"shells"`
	Wrappers     []string `json:"wrappers"`
	UserWrappers []string `json:"user_wrappers"`
	EnvWrappers  []string `json:"env_wrappers"`
	Mentioners   []string `json:"mentioners"`
	Idlers       []string `json:"idlers"`
	Sleepers     []string `json:"sleepers"`
	HostPrinters []string `json:"host_printers"`
	CPUPrinters  []string `json:"cpu_printers"`
	// Parts of names, and their endings.
	Entrypoints   []string `json:"entrypoints"`
	ScriptEndings []string `json:"script_endings"`
	Flags         []Flags  `json:"flags"`
}

// Flags says of some programs' flags whether the next argument is their value.
type Flags struct {
	Programs []string `json:"programs"`
	Valued   []string `json:"valued"`
	Bare     []string `json:"bare"`
}

// Trait is what the tables say of a program. Several are joined with |.
type Trait uint16

// The traits. Known is that of any program which another table names, and the rest are those of Programs.
const (
	Known Trait = 1 << iota
	Shell
	Wrapper
	UserWrapper
	EnvWrapper
	Mentioner
	Idler
	Sleeper
	HostPrinter
	CPUPrinter
	Entrypoint
	Script
)

// ImageEntrypoint stands as the program of an image whose own is not known.
const ImageEntrypoint = "(entrypoint)"

// Reader finds calls, also behind shells and the programs that run another. It is safe for concurrent use.
type Reader struct {
	tables Programs
	traits map[string]Trait
}

// NewReader indexes the tables. The first known program among a wrapper's arguments is taken for what it runs, so
// few of a wrapper's own flags need to be known.
func NewReader(tables Programs, known []string) *Reader {
	r := &Reader{tables, map[string]Trait{ImageEntrypoint: Entrypoint | Wrapper}}
	for trait, programs := range map[Trait][]string{
		Known: known, Shell: tables.Shells, Wrapper: tables.Wrappers, UserWrapper: tables.UserWrappers, EnvWrapper: tables.EnvWrappers,
		Mentioner: tables.Mentioners, Idler: tables.Idlers, Sleeper | Known: tables.Sleepers, HostPrinter: tables.HostPrinters, CPUPrinter: tables.CPUPrinters,
	} {
		for _, program := range programs {
			r.traits[ProgramName(program)] |= trait
		}
	}
	return r
}

func (r *Reader) traitsOf(program string) Trait {
	traits := r.traits[program]
	if slices.ContainsFunc(r.tables.Entrypoints, func(part string) bool { return strings.Contains(program, part) }) {
		traits |= Entrypoint | Wrapper
	}
	if slices.ContainsFunc(r.tables.ScriptEndings, func(ending string) bool { return strings.HasSuffix(program, ending) }) {
		traits |= Script
	}
	return traits
}

// Knows reports a program that some table names.
func (r *Reader) Knows(program string) bool { return r.traits[program]&Known != 0 }

// IsValue reports an argument that is known to be the value of the flag before it, which may end a cluster such as -zw.
func (r *Reader) IsValue(call Call, i int) bool {
	if i == 0 {
		return false
	}
	const longestCluster = len("-abc")
	flag := call.Args[i-1]
	last := flag
	if len(flag) > 2 && len(flag) <= longestCluster && flag[0] == '-' && flag[1] != '-' {
		last = "-" + flag[len(flag)-1:]
	}
	return slices.ContainsFunc(r.tables.Flags, func(f Flags) bool {
		return slices.Contains(f.Programs, call.Program) && (slices.Contains(f.Valued, flag) || slices.Contains(f.Valued, last))
	})
}

// MayBeValue reports an argument after a flag that is not known to take no value.
func (r *Reader) MayBeValue(call Call, i int) bool {
	return i > 0 && strings.HasPrefix(call.Args[i-1], "-") && !slices.ContainsFunc(r.tables.Flags, func(f Flags) bool {
		return slices.Contains(f.Programs, call.Program) && slices.Contains(f.Bare, call.Args[i-1])
	})
}

// ProgramName returns the base name of a program, without the version in python3.12 or php-fpm8.3.
func ProgramName(word string) string {
	name := path.Base(word)
	if trimmed := strings.TrimRight(name, "0123456789."); trimmed != "" {
		return trimmed
	}
	return name
}
