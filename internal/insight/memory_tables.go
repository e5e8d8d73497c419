package insight

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Runtime is a program that starts a pool of workers. docs/memory.md describes the keys.
type Runtime struct {
	Name     string   `json:"name"`
	Source   string   `json:"source"`
	Programs []string `json:"programs"`
	// Images whose own command starts it.
	Images []string `json:"images"`
	// Other commands that start it.
	StartedBy []Command `json:"started_by"`
	// A word that must be among its arguments, such as worker.
	Subcommand string `json:"subcommand"`
	// Flags that name a file, in which the workers may be set.
	ConfigFlags []string `json:"config_flags"`
	// Words in the names of its files, and parts of the paths at which it finds them without being told.
	Files []string `json:"files"`
	Reads []string `json:"reads"`
	// What chooses among the sections of such a file.
	Environment        Setting `json:"environment"`
	DefaultEnvironment string  `json:"default_environment"`
	// A variable that holds more arguments.
	ArgsEnv string  `json:"args_env"`
	Workers Setting `json:"workers"`
	Threads Setting `json:"threads"`
	// Variables that show the runtime is there when the command is the image's own.
	ImpliedBy []string `json:"implied_by"`
	// It takes its work from a queue.
	Queue bool `json:"queue"`
	// It stands in front of an application or around it. It counts only where no other runtime shows, and only for memory.
	Outer bool `json:"outer"`
	// Its workers are threads of one process: always, or where one of these words is its mode. In a SoloBy mode it has one.
	Threaded   bool     `json:"threaded"`
	ThreadedBy []string `json:"threaded_by"`
	SoloBy     []string `json:"solo_by"`
	Mode       Setting  `json:"mode"`
	// It starts a worker for each CPU of the node: unless it is told otherwise, or where the count is one of these words.
	PerCPU   bool     `json:"per_cpu"`
	PerCPUBy []string `json:"per_cpu_by"`
	// That default is lost in these images, and where a mount hides this file.
	OwnDefault  []string `json:"own_default"`
	DefaultFile string   `json:"default_file"`
	// It counts only the CPUs of its limit: always, or where one of these variables is set.
	HeedsLimit   bool     `json:"heeds_limit"`
	HeedsLimitBy []string `json:"heeds_limit_by"`
	// The memory cap of one worker, or else the entry of heaps that is one.
	Cap  Setting `json:"cap"`
	Heap string  `json:"heap"`
	// Its smallest process, and a limit that holds the workers of any common node.
	SmallestMiB int64 `json:"smallest_mib"`
	AmpleMiB    int64 `json:"ample_mib"`
	// The seconds for which it waits for running jobs once it is told to stop.
	Stop Setting `json:"stop"`
}

// runtimeOf returns the runtime whose program a call runs, or nil.
func runtimeOf(call shell.Call, runtimes []Runtime) *Runtime {
	for i := range runtimes {
		if slices.Contains(runtimes[i].Programs, call.Program) {
			return &runtimes[i]
		}
	}
	return nil
}

func (r *Runtime) isStartedWith(args []string) bool {
	return r.Subcommand == "" || slices.Contains(args, r.Subcommand)
}

func (k *Knowledge) outerRuntimes() []Runtime { return k.allRuntimes[len(k.Runtimes):] }

// Setting is where a figure may be stated, strongest first. Each group of flags is one option's spellings.
// A variable's name that starts with * is an ending. A key that starts with a dot is read in any file.
type Setting struct {
	Flags   [][]string `json:"flags"`
	Keys    []string   `json:"keys"`
	Env     []string   `json:"env"`
	Default int64      `json:"default"`
	// Each section of a file adds its own.
	Summed bool `json:"summed"`
	// Bytes per unit of a bare number.
	Unit int64 `json:"unit"`
}

// name returns what to tell someone to set.
func (s *Setting) name() string {
	switch {
	case len(s.Flags) > 0:
		plainest := s.Flags[len(s.Flags)-1]
		return plainest[len(plainest)-1]
	case len(s.Keys) > 0:
		return strings.TrimPrefix(s.Keys[0], ".")
	case len(s.Env) > 0:
		return strings.TrimPrefix(s.Env[0], "*")
	}
	return "its count"
}

// Beside is what a program needs beside its heap or cache: so many MiB, and a percentage of the cap.
type Beside struct {
	MiB     int64 `json:"mib"`
	Percent int64 `json:"percent"`
	// The percentage of the limit to advise as a cap. By default it is that of the thresholds.
	Advised int64 `json:"advised"`
}

// HeapSetting is how one runtime's heap is capped.
type HeapSetting struct {
	Runtime      string   `json:"runtime"`
	Source       string   `json:"source"`
	Programs     []string `json:"programs"`
	Flags        []string `json:"flags"`
	PercentFlags []string `json:"percent_flags"`
	PercentWins  bool     `json:"percent_wins"`
	// What else shows it, for size: the last part of an image's name, the start of a variable's, and its metrics.
	Signs struct {
		Images  []string `json:"images"`
		Env     []string `json:"env"`
		Metrics []string `json:"metrics"`
	} `json:"signs"`
	// The flags for the heap that it starts with, as a size and as a percentage, and for a cap on buffers outside the heap.
	InitialFlags        []string `json:"initial_flags"`
	InitialPercentFlags []string `json:"initial_percent_flags"`
	DirectFlags         []string `json:"direct_flags"`
	// Endings of the names of variables that each hold the flags of a process of its own.
	ProcessEnv []string `json:"process_env"`
	// The keys of files that hold its flags. One that starts with a dot is an ending.
	OptionFiles []string `json:"option_files"`
	// Its own flags end at an argument that has one of these endings, or that follows one of these flags.
	Scripts     []string `json:"scripts"`
	ScriptFlags []string `json:"script_flags"`
	// The variables that the runtime itself reads: those that win over the command line, and those that lose to every
	// other, the weakest first.
	StrongEnv []string `json:"strong_env"`
	WeakEnv   []string `json:"weak_env"`
	// Variables that some images are known to read.
	ImageEnv map[string][]string `json:"image_env"`
	// Endings of the names of variables that hold just a size, and words that rule such a name out.
	SizeEnv  []string `json:"size_env"`
	NotWords []string `json:"not_words"`
	// Bytes per unit of a bare number, in a flag and in such a variable.
	FlagUnit int64 `json:"flag_unit"`
	EnvUnit  int64 `json:"env_unit"`
	// The runtime does not start with a size that lacks this pattern, which Form puts in words.
	Pattern string `json:"pattern"`
	Form    string `json:"form"`
	// The runtime aims to stay below the cap, and counts all its memory in it.
	Soft     bool      `json:"soft"`
	Beside   Beside    `json:"beside"`
	Launcher *Launcher `json:"launcher"`

	compiled *regexp.Regexp
	allFlags []string
}

// optionsField names the one setting of a file of its flags.
func (s *HeapSetting) optionsField() string { return s.Runtime + " options" }

// Launcher is a start-up program that sets memory aside beside the heap: so many MiB, and one for each thread.
type Launcher struct {
	Signs   []string `json:"signs"`
	MiB     int64    `json:"mib"`
	Threads Setting  `json:"threads"`
}

// Cache is how one server's cache is capped.
type Cache struct {
	Name     string   `json:"name"`
	Source   string   `json:"source"`
	Programs []string `json:"programs"`
	Images   []string `json:"images"`
	// Words in the container's name or arguments that show it holds no data.
	NotWords []string `json:"not_words"`
	// Its name in arguments and files, and its short flag.
	Parameter string `json:"parameter"`
	Flag      string `json:"flag"`
	// Variables that hold it, and parts of the names of the images that read those, or that read the server's flag_env.
	Env        []string `json:"env"`
	EnvImages  []string `json:"env_images"`
	FlagImages []string `json:"flag_images"`
	// Bytes per unit of a bare number. With Decimal, 1g is 10^9 and only 1gb is 2^30.
	Unit    int64  `json:"unit"`
	Decimal bool   `json:"decimal"`
	Beside  Beside `json:"beside"`

	// The cap where none is set.
	DefaultMiB int64 `json:"default_mib"`

	// From the entry of servers that has the same name.
	flagEnv, reads, sections []string
}

func (k *Knowledge) indexMemory(know func(programs []string)) (err error) {
	outer := slices.DeleteFunc(slices.Clone(k.Runtimes), func(r Runtime) bool { return !r.Outer })
	k.Runtimes = slices.DeleteFunc(k.Runtimes, func(r Runtime) bool { return r.Outer })
	k.allRuntimes = slices.Concat(k.Runtimes, outer)
	for _, r := range k.allRuntimes {
		know(r.Programs)
		for _, s := range r.figures() {
			if slices.Contains(s.Keys, "") || slices.ContainsFunc(s.Flags, func(spellings []string) bool { return len(spellings) == 0 }) {
				return fmt.Errorf("runtime %s: a key or a group of flags is empty", r.Name)
			}
		}
	}
	for i := range k.Heaps {
		heap := &k.Heaps[i]
		heap.Beside.Advised = cmp.Or(heap.Beside.Advised, k.Thresholds.AdvisedCapPercent)
		heap.allFlags = slices.Concat(heap.Flags, heap.PercentFlags, heap.InitialFlags, heap.InitialPercentFlags, heap.DirectFlags)
		if know(heap.Programs); heap.Pattern == "" {
			continue
		}
		if heap.compiled, err = regexp.Compile(heap.Pattern); err != nil {
			return fmt.Errorf("heap %s: %w", heap.Runtime, err)
		}
	}
	for i := range k.Caches {
		cache := &k.Caches[i]
		cache.Beside.Advised = cmp.Or(cache.Beside.Advised, k.Thresholds.AdvisedCapPercent)
		know(cache.Programs)
		for _, server := range k.Servers {
			if server.Name == cache.Name {
				cache.flagEnv, cache.reads, cache.sections = server.FlagEnv, server.Reads, server.Sections
			}
		}
	}
	return nil
}

func (r *Runtime) figures() []*Setting {
	return []*Setting{&r.Workers, &r.Threads, &r.Mode, &r.Cap, &r.Stop, &r.Environment}
}

// wantMemory adds the settings that runtimes, heaps and caches ask about.
func (k *Knowledge) wantMemory(wanted *settings.Wanted) {
	wanted.InFiles = map[string][]string{}
	for _, r := range k.allRuntimes {
		wanted.Names = append(wanted.Names, slices.Concat(r.ImpliedBy, r.HeedsLimitBy, []string{r.ArgsEnv})...)
		for _, s := range r.figures() {
			wanted.Names = append(wanted.Names, s.Env...)
			for _, key := range s.Keys {
				if key[0] == '.' {
					wanted.Names = append(wanted.Names, key)
					continue
				}
				for _, word := range r.Files {
					wanted.InFiles[word] = append(wanted.InFiles[word], settings.Compact(key))
				}
			}
		}
	}
	for _, heap := range k.Heaps {
		wanted.Options = append(wanted.Options, settings.Options{Field: heap.optionsField(), Keys: heap.OptionFiles, Flags: heap.allFlags})
		for _, ending := range heap.SizeEnv {
			wanted.Names = append(wanted.Names, "*"+ending)
		}
		if heap.Launcher != nil {
			wanted.Names = append(wanted.Names, slices.Concat(heap.Launcher.Signs, heap.Launcher.Threads.Env)...)
		}
	}
	for _, cache := range k.Caches {
		wanted.Names = append(append(wanted.Names, cache.Env...), "."+cache.Parameter)
	}
}
