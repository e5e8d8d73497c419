package certs

import (
	"bytes"
	"maps"
	"testing"
	"time"
)

var hosts = []string{"headroom.headroom-system.svc", "127.0.0.1"}

func renew(t *testing.T, m material, names []string, now time.Time) material {
	t.Helper()
	next, err := m.renewed(names, DefaultLifetime, now)
	if err != nil {
		t.Fatal(err)
	}
	return next
}

// An API server may be one step behind or ahead of a replica, so each certificate must be good under the bundles
// before and after it.
func TestTenYearsOfRenewalsAlwaysOverlap(t *testing.T) {
	now := time.Now()
	current := renew(t, nil, hosts, now)
	authorities, leaves := map[string]bool{}, map[string]bool{}
	for end := now.AddDate(10, 0, 0); now.Before(end); now = now.AddDate(0, 0, 10) {
		next := renew(t, current, hosts, now)
		oldLeaf, _ := current.leaf()
		newLeaf, _ := next.leaf()
		if !trusted(newLeaf.Leaf, current[bundleKey], hosts, now) || !trusted(oldLeaf.Leaf, next[bundleKey], hosts, now) {
			t.Fatalf("no overlap on %s", now)
		}
		if again := renew(t, next, hosts, now); !maps.EqualFunc(again, next, bytes.Equal) {
			t.Fatalf("on %s another replica would write again", now)
		}
		if count := bytes.Count(next[bundleKey], []byte("BEGIN")); count > 2 {
			t.Fatalf("%d CAs on %s", count, now)
		}
		current, authorities[string(next[caKeyKey])], leaves[string(next[leafKey])] = next, true, true
	}
	if len(authorities) != 4 || len(leaves) < 20 {
		t.Errorf("%d CAs and %d certificates", len(authorities), len(leaves))
	}
}

func TestWhatIsUnusableIsReplacedAtOnce(t *testing.T) {
	now := time.Now()
	good := renew(t, nil, hosts, now)
	for name, row := range map[string]struct {
		from   material
		hosts  []string
		now    time.Time
		sameCA bool
	}{
		"a new name":       {good, []string{"other.example"}, now, true},
		"a damaged key":    {material{bundleKey: good[bundleKey], caKeyKey: good[caKeyKey], leafKey: good[leafKey], keyKey: []byte("x")}, hosts, now, true},
		"a damaged bundle": {material{bundleKey: []byte("x"), caKeyKey: good[caKeyKey], leafKey: good[leafKey], keyKey: good[keyKey]}, hosts, now, false},
		"long expired":     {good, hosts, now.AddDate(9, 0, 0), false},
	} {
		next := renew(t, row.from, row.hosts, row.now)
		if leaf, err := next.leaf(); err != nil || !trusted(leaf.Leaf, next[bundleKey], row.hosts, row.now) || bytes.Equal(next[caKeyKey], good[caKeyKey]) != row.sameCA {
			t.Errorf("%s was not mended: %v", name, err)
		}
	}
}
