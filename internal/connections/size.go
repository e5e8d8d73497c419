package connections

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/settings"
)

// size fills in a client's figures. main is the container's main connection, unless this is the first.
func (s sizer) size(client *Client, l *link, first bool, main *Client) {
	own := first || l.replica || s.f.hasScheme(l.address) || len(s.f.Images) == 0 && s.f.owns(l.address)
	pool, agreed := s.poolOf(l)
	if pool == nil && first {
		pool = cmp.Or(s.all.find(s.f.Fallback), s.barePool(l))
	}
	switch {
	case pool != nil:
		client.Figure = s.figure(&pool.Setting)
		client.Value, _ = pool.Number()
		client.Overridable = pool.Overridable
		if !agreed || s.f.Approximate {
			client.Basis = api.Assumed
		}
	case l.replica && main.PerPod > 0:
		client.Processes, client.Pool, client.PerPod, client.Figure = main.Processes, main.Pool, main.PerPod, main.Figure
		client.Value, client.Extra, client.Count = main.Value, main.Extra, main.Count
		if !s.f.SameForReplicas {
			client.Basis = api.Assumed
		}
		return
	default:
		s.byDefault(client, l, own)
	}
	if client.Value <= 0 {
		if client.Value, client.Basis = 0, api.Unknown; pool != nil {
			client.Source += ", which sets no bound that can be read"
		}
		return
	}
	s.addFactors(client, l, own && (pool == nil || pool.isOneOf(s.f.Size)))
	s.multiply(client, l)
}

// multiply takes a client from one pool to all those of a pod.
func (s sizer) multiply(client *Client, l *link) {
	sum := client.Source
	if pools := s.all.find(s.f.Count); pools != nil {
		client.Count = max(1, s.factor(client, pools, " x "))
	}
	s.addProcesses(client)
	if rest := client.Source[len(sum):]; strings.HasPrefix(rest, " x ") && strings.Contains(sum, " + ") {
		client.Source = "(" + sum + ")" + rest
	}
	if s.addFloors(client, l); client.Basis != api.Unknown {
		const ceiling = 1 << 30
		client.Pool = min((client.Value+client.Extra)*client.Count, ceiling)
		client.PerPod = min(client.Pool*client.Processes, ceiling)
	}
}

// poolOf returns the setting that sizes a link, and whether no other of equal standing says otherwise.
func (s sizer) poolOf(l *link) (best *item, agreed bool) {
	standing := func(it *item) int {
		if it.compact == "" { // a parameter of the address
			return 1000
		}
		if i := slices.IndexFunc(s.f.Size, it.is); i >= 0 {
			return 999 - i
		}
		return count(len(without(it.inner, l.labels)) == 0)*2 + count(!s.limits[it.Name])
	}
	agreed = true
	for _, it := range l.pools {
		if it.Value == "" {
			continue
		}
		switch {
		case best == nil || standing(it) > standing(best):
			best, agreed = it, true
		case standing(it) == standing(best):
			// A file that refers to a variable shows which one is read. Else the later place is the likelier.
			agreed = agreed && it.Value == best.Value
			if best.Variable == "" && (len(without(it.labels, l.labels)) <= len(without(best.labels, l.labels)) || s.labelsContainer(it)) {
				best = it
			}
		}
	}
	return best, best == nil || agreed && standing(best) >= 2 && !s.leavesOut(l, best)
}

// leavesOut reports a setting with words of its own, which may be a second pool beside the one that is counted.
func (s sizer) leavesOut(l *link, counted *item) bool {
	return slices.ContainsFunc(l.pools, func(it *item) bool {
		same := it.Label() == counted.Label() || it.compact == "" && it.Value == counted.Value || it.isOneOf(s.f.Size)
		return !same && it.Value != "" && !s.limits[it.Name] && len(without(it.labels, counted.labels)) > 0
	})
}

func (s sizer) labelsContainer(it *item) bool {
	return len(without(it.labels, settings.Words(s.Spec.Name))) < len(it.labels)
}

// barePool returns a setting such as MAX_POOL_SIZE, which does not say what it is the pool of.
func (s sizer) barePool(l *link) *item {
	for _, it := range slices.Backward(s.all) {
		if _, isNumber := it.Number(); isNumber && family(l.service) == "" && l.address != nil && !it.inFile() && it.isOneOf(s.named[wordBarePool]) {
			guess := *it
			guess.Unsure = true
			return &guess
		}
	}
	return nil
}

func (s sizer) byDefault(client *Client, l *link, own bool) {
	client.Figure = Figure{Basis: api.Assumed, Source: "no setting shows a pool", Field: s.Spec.Field}
	if l.address != nil {
		client.Field = s.Field(l.address.Origin)
	}
	if s.broken != nil {
		client.Source, client.Field = path.Base(s.broken.Path)+" does not parse", s.Field(s.broken.Origin)
		return
	}
	if !own {
		return
	}
	for _, key := range slices.Concat(s.f.Size, s.f.Fallback) {
		if client.Setting == "" || client.Setting[0] == '-' { // a variable is easier to add than a flag
			client.Setting = strings.TrimLeft(key.text, ".*")
		}
	}
	workers := s.workers
	switch {
	case s.f.PerThread && workers.Threads > 0:
		client.Value, client.Source = workers.Threads, "one for each thread of "+workers.Runtime
	case s.f.PerThread && s.f.Default == 0 && workers.Runtime != "":
		client.Value, client.Source = 1, possessive(s.f.Name)+" one connection"
	case s.f.Default > 0:
		client.Value, client.Source = s.f.Default, possessive(s.f.Name)+" default"
	}
}

func possessive(name string) string {
	if name[len(name)-1] == 's' {
		return name + "'"
	}
	return name + "'s"
}

// addFactors adds the overflow. The framework's default overflow goes only with its own size.
func (s sizer) addFactors(client *Client, l *link, frameworkSized bool) {
	if extra := l.parts[roleExtra]; extra != nil {
		client.Extra = s.factor(client, extra, " + ")
	} else if frameworkSized && s.f.DefaultExtra > 0 {
		client.Extra, client.Basis = s.f.DefaultExtra, api.Weaker(client.Basis, api.Assumed)
		client.Source += fmt.Sprintf(" + %d more by default", client.Extra)
	}
}

// addFloors notes what must come down with the pool.
func (s sizer) addFloors(client *Client, l *link) {
	if least := l.parts[roleMinimum]; least != nil {
		client.Minimum.Value, _ = least.Number()
		client.Minimum.Setting = least.Label()
	}
	// Where the pool's setting is also that of the threads, they follow it.
	if threads := s.workers.Threads; threads > 1 && threads <= client.Value && !strings.Contains(client.Setting, "THREADS") && !strings.Contains(client.Setting, "CONCURRENCY") {
		client.Threads = Floor{"the threads of " + s.workers.Runtime, threads}
	}
}

// factor reads one more number into a client's figure. One that is no number, or is negative for no limit, makes it unknown.
func (s sizer) factor(client *Client, it *item, operator string) int64 {
	n, isNumber := it.Number()
	client.Basis, client.Source = api.Weaker(client.Basis, s.figure(&it.Setting).Basis), client.Source+operator+it.Label()
	if !isNumber || n < 0 {
		client.Basis = api.Unknown
		return 0
	}
	return n
}
