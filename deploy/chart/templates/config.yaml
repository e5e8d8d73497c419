# The config and the rules share one ConfigMap, so that they change together.
apiVersion: v1
kind: ConfigMap
metadata:
  name: headroom
  {{- include "headroom.namespaced" . | nindent 2 }}
data:
  headroom.yaml: |
    {{- merge (dict "mode" .Values.mode) .Values.config | toYaml | nindent 4 }}
  {{- range $name, $source := .Values.policies }}
  {{ trimSuffix ".rego" $name }}.rego: {{ $source | toJson }}
  {{- end }}
  {{- with .Values.clientCA }}
  client-ca.crt: {{ . | toJson }}
  {{- end }}
