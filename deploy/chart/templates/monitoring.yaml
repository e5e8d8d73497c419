{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: headroom
  {{- include "headroom.monitored" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "headroom.selector" . | nindent 6 }}
  endpoints:
    - port: ops
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: headroom
  {{- include "headroom.monitored" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: headroom-dashboard
  {{- include "headroom.monitored" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  headroom.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
