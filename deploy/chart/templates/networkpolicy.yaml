{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: headroom
  {{- include "headroom.namespaced" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "headroom.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: hooks}]
      from:
        {{- range .Values.networkPolicy.apiServerCIDRs }}
        - ipBlock: {cidr: {{ . | quote }}}
        {{- end }}
    {{- with .Values.networkPolicy.metricsFrom }}
    - ports: [{port: ops}]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
