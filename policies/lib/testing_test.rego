# METADATA
# description: Small inputs for the rules' tests.
package lib.testing

messages(findings) := {finding.message | some finding in findings}

mib(n) := {"text": sprintf("%dMi", [n]), "value": n * 1048576}

milli(n) := {"text": sprintf("%dm", [n]), "value": n}

container(fields) := object.union({"name": "app", "image": "app:1", "role": "main", "field": "c", "memory": {}, "cpu": {}}, fields)

# A workload of one container, and whatever else the rule reads.
workload(fields, rest) := object.union({"containers": [container(fields)], "pod": {"field": "p", "memory": {}, "cpu": {}}}, rest)

pods(n) := {"basis": "replicas", "count": n, "surge": 0, "times": 1, "peak": n}
