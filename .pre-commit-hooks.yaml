- id: headroom
  name: headroom check
  description: Audit the changed Kubernetes manifests
  language: golang
  # The changed files may hold no object.
  entry: headroom check --allow-empty
  files: \.(ya?ml|json)$
  # One run is one cluster, so the files must not be split between runs.
  require_serial: true
