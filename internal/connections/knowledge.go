package connections

import (
	"slices"

	"headroom/internal/settings"
)

type meaning struct{ word, means string }

// Knowledge is the tables, indexed. It is safe for concurrent use.
type Knowledge struct {
	tables  Tables
	engines map[string]string // a word, to its service
	ports   map[int]string
	roles   map[string]string // an ending, to its role
	starts  map[string]string // a start, likewise
	words   map[meaning]bool
	named   map[string][]Key // the words of each meaning, in order
	limits  map[string]bool  // the variables that servers read their limit from
	images  []string
	domains []string
}

// Index checks tables and prepares them for use.
func Index(tables Tables) (*Knowledge, error) {
	if err := tables.check(); err != nil {
		return nil, err
	}
	k := &Knowledge{
		tables: tables, engines: map[string]string{}, ports: map[int]string{}, roles: map[string]string{}, starts: map[string]string{},
		words: map[meaning]bool{}, named: map[string][]Key{}, limits: map[string]bool{},
	}
	for _, engine := range tables.Engines {
		k.domains = append(k.domains, engine.Domains...)
		for _, word := range engine.Words {
			k.engines[word] = engine.Service
		}
		for _, port := range engine.Ports {
			k.ports[port] = engine.Service
		}
	}
	for _, role := range tables.SettingRoles {
		for _, ending := range role.Endings {
			k.roles[settings.Compact(ending)] = role.Role
		}
		for _, start := range role.Starts {
			k.starts[settings.Compact(start)] = role.Role
		}
	}
	for _, list := range tables.SettingWords {
		for _, word := range list.Words {
			k.words[meaning{word, list.Means}] = true
			if list.Means == wordManyProcesses {
				k.named[list.Means] = append(k.named[list.Means], keyOf("*"+word), keyOf("."+word))
			} else {
				k.named[list.Means] = append(k.named[list.Means], keyOf(word))
			}
		}
	}
	for _, server := range tables.Servers {
		for _, name := range server.Env {
			k.limits[name] = true
		}
	}
	for _, framework := range tables.Pools {
		if framework.Always {
			k.images = append(k.images, framework.Images...)
		}
	}
	return k, nil
}

func (k *Knowledge) means(word, means string) bool { return k.words[meaning{word, means}] }

func (k *Knowledge) anyMeans(words []string, means string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return k.means(word, means) })
}

// Wanted returns the settings that the tables ask about.
func (k *Knowledge) Wanted() settings.Wanted {
	w := settings.Wanted{Domains: k.domains}
	want := func(lists ...[]Key) {
		for _, key := range slices.Concat(lists...) {
			if !key.isStart() {
				w.Names = append(w.Names, key.text)
			}
		}
	}
	for _, means := range []string{wordProcesses, wordManyProcesses, wordBarePool, wordTunnelPort, wordDocument, wordActiveProfile, wordOnProfile, wordEnvironmentName} {
		want(k.named[means])
	}
	for _, f := range k.tables.Pools {
		want(f.Signs, f.Hints, f.CommandEnv, f.Host, f.Backends, f.Size, f.Fallback, f.Extra, f.Count, f.Processes)
	}
	for _, s := range k.tables.Servers {
		w.Names = append(w.Names, slices.Concat(s.Signs, s.Env, s.FlagEnv, s.PortEnv, []string{"." + s.Limit}, s.Pooler.names())...)
		for name := range s.Reserved {
			w.Names = append(w.Names, name)
		}
	}
	for _, engine := range k.tables.Engines {
		w.Stems, w.Engines = append(w.Stems, engine.Words...), append(w.Engines, engine.Schemes...)
	}
	for _, role := range k.tables.SettingRoles {
		w.Tails, w.Starts = append(w.Tails, role.Endings...), append(w.Starts, role.Starts...)
	}
	for _, list := range k.tables.SettingWords {
		switch list.Means {
		case wordReplica:
			w.Tails = append(w.Tails, list.Words...)
		case wordFigure:
			w.Figures = append(w.Figures, list.Words...)
		}
	}
	return w
}
