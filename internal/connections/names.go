package connections

import (
	"slices"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
)

// name is what the name of a setting says.
type name struct {
	role string
	// It has a word for a database, and the service that such a word names.
	database bool
	service  string
	// The words that tell one connection of a container from another, and those of them that follow the database's word.
	labels, inner []string
	replica       bool
	// It is about some other kind of service; about a connection that is seldom open; about no pool's upper limit.
	other, occasional, notPool bool
}

// readName reads ORDERS_DB_MAX_POOL_SIZE as the pool of the database that is labelled orders.
func (k *Knowledge) readName(text string) (n name) {
	words := k.wordsOf(text)
	words = k.trimEnd(words, &n)
	head := len(words)
	for i := range words {
		if n.role = k.roles[strings.Join(words[i:], "")]; n.role != "" {
			head = i
			break
		}
	}
	if role, length := k.roleByStart(words); role != "" {
		words = words[length:]
		n.role, n.database, head = role, true, len(words)
	}
	for i, word := range words {
		service, isEngine := k.engines[word]
		switch {
		case isEngine:
			if n.database = true; service != "" {
				n.service = service
			}
		case i >= head:
		case k.means(word, wordReplica):
			n.replica = true
		case k.roles[word] == "" && !k.means(word, wordFiller):
			if n.labels = append(n.labels, word); n.database {
				n.inner = append(n.inner, word)
			}
		}
	}
	n.other, n.occasional, n.notPool = k.anyMeans(words[:head], wordOther), k.anyMeans(words[:head], wordOccasional), k.anyMeans(words[:head], wordNotPool)
	return n
}

// trimEnd takes off what may follow a role: DB_HOST_REPLICA, DB_HOST_2.
func (k *Knowledge) trimEnd(words []string, n *name) []string {
	for ; len(words) > 1; words = words[:len(words)-1] {
		switch last := words[len(words)-1]; {
		case k.means(last, wordReplica):
			n.replica = true
		case object.IsIndex(last):
			n.labels = append(n.labels, last)
		default:
			return words
		}
	}
	return words
}

func (k *Knowledge) roleByStart(words []string) (role string, length int) {
	for length := 1; length <= min(3, len(words)); length++ {
		if role := k.starts[strings.Join(words[:length], "")]; role != "" {
			return role, length
		}
	}
	return "", 0
}

// wordsOf also joins DATA_SOURCE, and parts PGHOST and USERDB.
func (k *Knowledge) wordsOf(text string) []string {
	plain := settings.Words(text)
	words := make([]string, 0, len(plain)+1)
	for i := 0; i < len(plain); i++ {
		word := plain[i]
		if i+1 < len(plain) && !k.isEngine(word) && k.isWhole(word+plain[i+1]) {
			word += plain[i+1]
			i++
		}
		words = k.appendParts(words, word)
	}
	return words
}

func (k *Knowledge) appendParts(words []string, word string) []string {
	if k.isWhole(word) {
		return append(words, word)
	}
	for i := min(len(word)-1, 12); i >= 2; i-- {
		if k.isEngine(word[:i]) && k.roles[word[i:]] != "" {
			return append(words, word[:i], word[i:])
		}
	}
	if label, found := strings.CutSuffix(word, "db"); found {
		return append(words, label, "db")
	}
	return append(words, word)
}

func (k *Knowledge) isWhole(word string) bool {
	return k.isEngine(word) || k.means(word, wordOther) || k.means(word, wordNotPool)
}

func (k *Knowledge) isEngine(word string) bool { _, is := k.engines[word]; return is }

// engineOf reads a URL's scheme, or a value such as postgresql, mysql2 or org.postgresql.Driver.
func (k *Knowledge) engineOf(value string) (service string, known bool) {
	if len(value) > 64 {
		return "", false
	}
	for _, word := range settings.Words(strings.ToLower(value)) {
		for _, engine := range k.tables.Engines {
			if slices.ContainsFunc(engine.Schemes, func(scheme string) bool { return strings.HasPrefix(word, scheme) }) {
				if known = true; service == "" {
					service = engine.Service
				}
			}
		}
	}
	return service, known
}

// serviceIn returns the service that a word of a host's or a Secret's name stands for.
func (k *Knowledge) serviceIn(text string) (service string) {
	for _, word := range settings.Words(text) {
		word = strings.TrimRight(word, digits)
		for _, engine := range k.tables.Engines {
			// A short word such as pg ends too many others.
			if engine.Service != "" && engine.Service != embedded && slices.ContainsFunc(engine.Words, func(own string) bool {
				return word == own || len(own) >= len(MySQL) && strings.HasSuffix(word, own)
			}) {
				service = engine.Service
			}
		}
	}
	return service
}

// family groups the services whose settings can stand for each other: DB_POOL sizes any SQL database, and no Redis.
func family(service string) string {
	if service == Redis || service == MongoDB {
		return service
	}
	return ""
}
