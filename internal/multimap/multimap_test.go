package multimap_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"headroom/internal/multimap"
	"headroom/test/sample"
)

const keys = 3

type place struct {
	key int
	id  uint64
}

type model struct {
	multimap.Map[int, int]
	want map[place]int
}

func (m *model) check(t *rapid.T, ids uint64) {
	for key := range keys {
		var got, want []int
		for id := range ids + 1 {
			if value, set := m.want[place{key, id}]; m.Get(key, id) != value {
				t.Fatalf("%d, %d holds %d, want %d", key, id, m.Get(key, id), value)
			} else if set {
				want = append(want, int(id), value)
			}
		}
		for id, value := range m.Of(key) {
			got = append(got, int(id), value)
		}
		if !slices.Equal(got, want) || m.Count(key, 2) != min(len(want)/2, 2) {
			t.Fatalf("%d holds %v, want %v", key, got, want)
		}
	}
	if got, want := slices.Sorted(m.Values()), slices.Sorted(maps.Values(m.want)); !slices.Equal(got, want) || m.Empty() != (len(want) == 0) {
		t.Fatalf("the values are %v, want %v", got, want)
	}
}

func TestEachForkActsLikeAMapOfItsOwn(t *testing.T) {
	sample.Seed()
	rapid.Check(t, func(t *rapid.T) {
		all, ids := []*model{{want: map[place]int{}}}, rapid.Uint64Range(0, 60).Draw(t, "ids")
		for step := range 200 {
			last, at := all[len(all)-1], place{rapid.IntRange(0, keys-1).Draw(t, "key"), rapid.Uint64Range(0, ids).Draw(t, "id")}
			switch rapid.IntRange(0, 5).Draw(t, "action") {
			case 0, 1:
				all = append(all, &model{last.Fork(), maps.Clone(last.want)})
			case 2:
				last.Delete(at.key, at.id)
				delete(last.want, at)
			default:
				last.Set(at.key, at.id, step+1)
				last.want[at] = step + 1
			}
		}
		for _, m := range all {
			m.check(t, ids)
		}
	})
}
