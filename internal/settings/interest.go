package settings

import (
	"slices"
	"strings"
)

// Wanted is what the tables ask about.
type Wanted struct {
	// Names of settings, in any spelling. One that starts with * is the exact ending of a variable's name,
	// and one that starts with a dot is the end of a field's path in a file.
	Names []string
	// A name is also wanted if one of its words starts with a stem, and it ends in a tail: DB and POOL_SIZE.
	Stems, Tails []string
	// So is a name that begins with one of these, such as ConnectionStrings.
	Starts []string
	// Words that start the scheme of a database's URL, or name its engine.
	Engines []string
	// The ends of host names that only databases have.
	Domains []string
	// Names too common to keep from every file, such as timeout, by a word in the name of the files that have them.
	InFiles map[string][]string
	// Words without which a file has no figure to lose, so that it does not matter whether it parses.
	Figures []string
	Options []Options
}

// Options is a kind of file that holds a runtime's flags. It is read as one field, with those that are wanted.
type Options struct {
	Field string
	// The keys of such files, where one that starts with a dot is an ending; and the starts of the wanted flags.
	Keys, Flags []string
}

// Interest tells quickly which settings are wanted. It is safe for concurrent use.
type Interest struct {
	stems    [32 * 32][]string // by their first two letters
	wanted   Wanted
	names    map[string]bool // compact
	suffixes map[string]bool
	tails    map[string]bool
	parts    map[string]bool // what is left of a name after a prefix of envFrom
	endings  [256][]string   // by their last byte
	starts   []string
	marks    [256]bool // a value that is wanted starts with a dash, or has one of these
}

// NewInterest indexes what is wanted.
func NewInterest(w Wanted) *Interest {
	in := &Interest{wanted: w, names: map[string]bool{}, suffixes: map[string]bool{}, tails: map[string]bool{}, parts: map[string]bool{}}
	for _, sign := range slices.Concat(w.Domains, []string{":", "=", " ", `"`, "\n"}) {
		if sign != "" {
			in.marks[sign[0]] = true
		}
	}
	for _, stem := range w.Stems {
		in.addStem(stem)
	}
	for _, start := range w.Starts {
		in.starts = append(in.starts, Compact(start))
		in.addStem(Compact(start[:min(len(start), 8)]))
	}
	for _, tail := range w.Tails {
		in.tails[Compact(tail)] = true
	}
	for _, name := range w.Names {
		words := Words(name)
		if len(words) == 0 {
			continue
		}
		if ending, isEnding := strings.CutPrefix(name, "*"); isEnding {
			last := ending[len(ending)-1]
			in.endings[last] = append(in.endings[last], ending)
		}
		if in.names[Compact(name)] = true; name[0] == '.' {
			in.suffixes[Compact(name)] = true
		}
		in.addStem(slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }))
		for i := range words {
			in.parts[strings.Join(words[i:], "")] = true
		}
	}
	return in
}

func pair(text string) int { return int(text[0]&31)<<5 | int(text[1]&31) }

func (in *Interest) addStem(stem string) {
	if len(stem) >= 2 && !slices.Contains(in.stems[pair(stem)], stem) {
		in.stems[pair(stem)] = append(in.stems[pair(stem)], stem)
	}
}

// hasStem reports a word that starts with a stem or ends in db. Every name passes through it, so it allocates nothing.
func (in *Interest) hasStem(text string) bool {
	for i := 0; i+1 < len(text); {
		if kinds[text[i]] == other {
			i++
			continue
		}
		for _, stem := range in.stems[pair(text[i:])] {
			if end := i + len(stem); end <= len(text) && text[end-1]|0x20 == stem[len(stem)-1]|0x20 && strings.EqualFold(text[i:end], stem) {
				return true
			}
		}
		start := i
		if i = wordEnd(text, i); i-start > 2 && text[i-1]|0x20 == 'b' && text[i-2]|0x20 == 'd' {
			return true
		}
	}
	return false
}

func (in *Interest) hasGeneralStem(name string) bool {
	return slices.ContainsFunc(Words(name), func(word string) bool {
		return strings.HasSuffix(word, "db") || slices.ContainsFunc(in.wanted.Stems, func(stem string) bool { return strings.HasPrefix(word, stem) })
	})
}

func (in *Interest) hasTail(compact string) bool {
	const longestTail = 32
	compact = strings.TrimRight(compact, "0123456789")
	for i := max(0, len(compact)-longestTail); i < len(compact); i++ {
		if in.tails[compact[i:]] {
			return true
		}
	}
	return false
}

func (in *Interest) wantsName(name string) bool {
	if name == "" {
		return false
	}
	for _, ending := range in.endings[name[len(name)-1]] {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	if !in.hasStem(name) {
		return len(name) == 1 && in.names[Compact(name)]
	}
	compact := Compact(name)
	return in.names[compact] || in.hasTail(compact) && in.hasGeneralStem(name) ||
		slices.ContainsFunc(in.starts, func(start string) bool { return strings.HasPrefix(compact, start) })
}

// wantedIn returns the names that are wanted in this file and not in all.
func (in *Interest) wantedIn(key string) (names []string) {
	for word, own := range in.wanted.InFiles {
		if strings.Contains(key, word) {
			names = append(names, own...)
		}
	}
	return names
}

// wantsKey also takes a key that a prefix of envFrom could make into a wanted name.
func (in *Interest) wantsKey(key string) bool {
	compact := Compact(key)
	return in.tails[compact] || in.parts[compact] || in.wantsName(key)
}

// wantsValue reports flags, a database's URL or a connection string, whatever holds it.
func (in *Interest) wantsValue(value string) bool {
	if len(value) < 5 || len(value) > longestValue || value[0] != '-' && !in.hasMark(value) {
		return false
	}
	return in.isAddress(value) || len(value) <= longestFlags && hasFlags(value) && !strings.HasPrefix(value, "#!") && strings.Count(value, "\n") < 32 && !strings.Contains(value, ": ")
}

func (in *Interest) hasMark(value string) bool {
	for i := range len(value) {
		if in.marks[value[i]] {
			return true
		}
	}
	return false
}

func hasFlags(value string) bool {
	for at := 0; ; at++ {
		next := strings.IndexByte(value[at:], '-')
		if at += next; next < 0 || at+2 >= len(value) {
			return false
		}
		starts := at == 0 || value[at-1] == ' ' || value[at-1] == '"' || value[at-1] == '\n'
		if starts && (kinds[value[at+1]] != other || value[at+1] == '-' && kinds[value[at+2]] != other) {
			return true
		}
	}
}

// InDomain reports a bare host, with or without a port, that ends in one of some domains.
func InDomain(value string, domains []string) bool {
	host := strings.TrimRight(value, ":0123456789")
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, domain) }) && !strings.HasPrefix(host, ".") && !strings.ContainsAny(host, " /:=@*,\n")
}

func (in *Interest) isAddress(value string) bool {
	if InDomain(value, in.wanted.Domains) {
		return true
	}
	if colon := strings.IndexByte(value, ':'); colon > 0 && colon < 32 && colon+1 < len(value) {
		if strings.HasPrefix(value, "jdbc:") || strings.HasPrefix(value, "r2dbc:") || value[colon+1] == '/' && in.isEngine(value[:colon]) || strings.Contains(value, "@tcp(") {
			return true
		}
	}
	if strings.IndexByte(value, '=') < 0 || strings.Contains(strings.TrimSpace(value), "\n") {
		return false
	}
	lower := strings.ToLower(value)
	return strings.Contains(lower, "dbname=") || strings.Contains(lower, ";") && (strings.Contains(lower, "database=") || strings.Contains(lower, "catalog="))
}

func (in *Interest) isEngine(value string) bool {
	return len(value) < 32 && slices.ContainsFunc(in.wanted.Engines, func(engine string) bool { return strings.HasPrefix(value, engine) })
}
