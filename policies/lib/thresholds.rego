package tables

# The numbers behind advice that belong to no one rule. To change one, put a copy of this file in lib/ under --policies.
thresholds := {
	# The part of a limit that is advised as a heap or cache cap, where its entry has no `advised`.
	"advised_cap_percent": 75,
	# The part of a limit that memory volumes must leave to a program whose need nothing shows.
	"unknown_need_percent": 50,
	# The least that size advises. A container runtime needs memory of its own to start a process, and on a busy node
	# a process with less CPU could hardly answer a probe.
	"smallest_mib": 16,
	"smallest_millicores": 10,
	# size keeps a value that is this near to its advice, since the change is not worth a rollout.
	"near_percent": 10,
	# A peak above this part of the limit may have been held down by it.
	"at_limit_percent": 98,
	# The data that size needs before it writes. A short run can peak between two scrapes.
	"fewest_runs": 3,
	"fewest_samples": 30,
}
