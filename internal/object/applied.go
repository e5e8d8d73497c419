package object

import (
	"strconv"

	"github.com/tidwall/gjson"
)

var lastAppliedPath = Path{"metadata", "annotations", lastAppliedKey}

// Applied reports whether someone's manifest states a field, by server-side or client-side apply. What a webhook
// adds belongs to no manifest, but its author may later write down the very same value.
func (o *Object) Applied(path Path) bool {
	if lastApplied, steps := lastAppliedPath.Follow(o.Raw); steps == len(lastAppliedPath) && path.Stated([]byte(lastApplied.Str)) {
		return true
	}
	// Managed fields name a list's item by its name, not by its index.
	owned := make(Path, len(path))
	for i, step := range path {
		if owned[i] = "f:" + step; IsIndex(step) {
			item, _ := path[:i+1].Follow(o.Raw)
			owned[i] = `k:{"name":` + strconv.Quote(item.Get("name").Str) + "}"
		}
	}
	for _, fields := range gjson.GetBytes(o.Raw, `metadata.managedFields.#(operation=="Apply")#.fieldsV1`).Array() {
		if owned.Stated([]byte(fields.Raw)) {
			return true
		}
	}
	return false
}
