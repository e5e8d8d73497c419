capabilities:
  from:
    file: policies/capabilities.json
rules:
  idiomatic:
    # A rule's package is its ID, and its folder is only its area.
    directory-package-mismatch: {level: ignore}
    no-defined-entrypoint: {level: ignore}
  style:
    # A rule's helpers read the one input that the rule has.
    external-reference: {level: ignore}
    # A message is kept whole, so that it can be found by its text.
    line-length: {level: error, max-line-length: 160, ignore: {files: ["*_test.rego"]}}
    # A table is one long rule.
    rule-length: {level: error, ignore: {files: ["policies/lib/runtimes.rego", "policies/lib/services.rego"]}}
