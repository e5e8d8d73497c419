# METADATA
# title: A Pod has a controller
# description: >-
#   Nothing replaces a bare Pod when its node dies or is drained.
# custom:
#   remedy: >-
#     Use a Job for work that ends, and a Deployment for work that does not.
#   severity: warn
#   kinds: [Pod]
package rules.bare_pod

# A Pod with a controller is never judged.
findings contains {
	"message": "nothing replaces this Pod if its node dies or is drained; use a Job or a Deployment",
	"field": "kind",
}
