package index_test

import (
	"net/netip"
	"reflect"
	"slices"
	"testing"

	"headroom/internal/index"
	"headroom/internal/object"
)

func TestAPodComesBackAsItWasKeptAndLeavesNothingBehind(t *testing.T) {
	key, set := object.Key{Kind: "Pod", Namespace: "shop", Name: "web-1"}, object.Key{Kind: "ReplicaSet", Namespace: "shop", Name: "web"}
	addresses := []netip.Addr{netip.MustParseAddr("10.1.0.7"), netip.MustParseAddr("fd00::7")}
	killed := &object.Killed{Owner: set, Kills: []object.Kill{{Container: "app", Limit: 1 << 20}}}
	var x index.Index
	// Each takes the place of the one before.
	for _, pod := range []*object.Instance{
		{Key: key, Revision: set, Addresses: addresses}, {Key: key}, {Key: key, Revision: set, Addresses: addresses[1:], Killed: killed},
		{Key: key, Addresses: addresses[:1]}, {Key: key, Revision: set, Addresses: addresses, Killed: killed}, nil,
	} {
		want, keys := pod, []object.Key{key}
		if pod == nil {
			want, keys = new(object.Instance), nil
			x.Remove(key)
		} else {
			x.Add(&object.Object{Key: key, Controller: &object.Owner{Kind: set.Kind, Name: set.Name}, Instance: pod})
		}
		if got := x.Instance(key); !reflect.DeepEqual(got, pod) || !slices.Equal(x.Keys("Pod"), keys) {
			t.Errorf("got %+v under %v, want %+v", got, x.Keys("Pod"), pod)
		}
		for _, address := range addresses {
			if at := x.At(address); reflect.DeepEqual(at, []*object.Instance{pod}) != slices.Contains(want.Addresses, address) || pod == nil && at != nil {
				t.Errorf("%+v: %v is at %s", pod, at, address)
			}
		}
		running, kills := x.Running(&object.Revision{Key: set}), x.Killed(object.New(set, ""))
		if (running == 1) != (want.Revision == set) || (len(kills) == 1) != (want.Killed != nil) {
			t.Errorf("%+v: %d run, and %v were killed", pod, running, kills)
		}
	}
}
