package memory

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"headroom/internal/capacity"
	"headroom/internal/object"
)

// Volume is an emptyDir in memory, whose files count against the limit of the container that writes them.
type Volume struct {
	Name, Field string
	Bytes       int64 // its sizeLimit
}

// VolumesMisfit is memory volumes that leave the limit no room.
type VolumesMisfit struct {
	// The largest of them, and the path of its sizeLimit.
	Name  string `json:"name"`
	Field string `json:"field"`
	// The volumes, and all else that the limit must hold.
	Need Sum `json:"need"`
	// A sizeLimit for the largest that goes with the limit. Absent where there is no room for any.
	AdvisedMiB int64 `json:"advised_mib,omitempty"`
}

// VolumesOf returns the memory volumes with a sizeLimit that are charged to a container. A manifest does not show who
// writes to a shared one, so it is charged to the container with the most room.
func VolumesOf(pod *object.Pod, c *object.Container) (volumes []Volume) {
	for i := range pod.Volumes {
		v := &pod.Volumes[i]
		if !v.EmptyDir.InMemory() || v.EmptyDir.SizeLimit().Amount() <= 0 || !writes(c, v) {
			continue
		}
		if !slices.ContainsFunc(pod.Containers, func(other object.Container) bool { return writes(&other, v) && roomier(&other, c) }) {
			volumes = append(volumes, Volume{v.Name, pod.Field + ".volumes[" + strconv.Itoa(i) + "].emptyDir.sizeLimit", v.EmptyDir.SizeLimit().Value})
		}
	}
	return volumes
}

func writes(c *object.Container, v *object.Volume) bool {
	return c.Process != nil && slices.ContainsFunc(c.Process.Mounts, func(m object.Mount) bool { return m.Name == v.Name && !m.ReadOnly })
}

// roomier orders containers by their limits, with those that only prepare the pod last.
func roomier(a, b *object.Container) bool {
	if isInit := b.Role == object.RoleInit; isInit != (a.Role == object.RoleInit) {
		return isInit
	}
	return cmp.Or(a.Memory.Limit.Amount(), math.MaxInt64) > cmp.Or(b.Memory.Limit.Amount(), math.MaxInt64)
}

func (r *Reading) withVolumes(sum Sum) Sum {
	for _, v := range r.Volumes {
		sum = sum.plus("volume "+v.Name, v.Bytes)
	}
	return sum
}

// volumesMisfit leaves to the other rules a limit that is too small even without the volumes.
func (r *Reading) volumesMisfit(rest Sum) *VolumesMisfit {
	if r.Limit == 0 || len(r.Volumes) == 0 {
		return nil
	}
	need := r.withVolumes(rest)
	volumes := need.Bytes - rest.Bytes
	if volumes < r.Limit && (need.Bytes <= r.Limit || rest.Bytes > r.Limit) {
		return nil
	}
	largest := slices.MaxFunc(r.Volumes, func(a, b Volume) int { return cmp.Compare(a.Bytes, b.Bytes) })
	room := r.Limit - cmp.Or(rest.Bytes, min(r.Limit, mostBytes)*r.UnknownNeedPercent/100) - (volumes - largest.Bytes)
	return &VolumesMisfit{largest.Name, largest.Field, need, max(room, 0) / capacity.MiB}
}
