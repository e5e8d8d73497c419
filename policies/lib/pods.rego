# METADATA
# description: Words for a number of pods.
package lib.pods

_units := {
	"maxReplicas": "max",
	"maxReplicaCount": "max",
	"paused-replicas": "paused",
	"replicas": "replicas",
	"nodes": "nodes",
}

# The arithmetic of a peak, such as "(50 max + 13 surge) pods".
peak(pods) := sprintf("(%d %s + %d surge) pods", [pods.count, _units[pods.basis], pods.surge]) if {
	pods.surge > 0
} else := sprintf("%d runs x %s", [pods.times, counted(pods.count)]) if {
	pods.times > 1
	pods.basis == "parallelism"
} else := sprintf("%d Jobs x %s", [pods.count, counted(pods.times)]) if {
	pods.times > 1
} else := counted(pods.peak)

counted(1) := "1 pod"

counted(n) := sprintf("%d pods", [n]) if n != 1

# A placeholder only holds room on a node, and is meant to be evicted.
is_placeholder(container) if regex.match(`(^|/)(mirrored-)?pause(-(amd64|arm64|arm|ppc64le|s390x))?([:@][^/]*)?$`, container.image)
