{{- /* A cluster has one headroom, so names do not depend on the release. */ -}}
{{- define "headroom.selector" -}}
app.kubernetes.io/name: headroom
{{- end -}}

{{- define "headroom.namespaced" -}}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "headroom.selector" . | nindent 2 }}
{{- end -}}

{{- define "headroom.monitored" -}}
{{ include "headroom.namespaced" . }}
{{- with .Values.monitoring.labels }}
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "headroom.configurationMetadata" -}}
name: headroom
labels:
  {{- include "headroom.selector" . | nindent 2 }}
{{- if .Values.certManager.enabled }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/headroom
{{- end }}
{{- end -}}

{{- /* What every hook has. It takes the root, the path, the failure policy and the timeout. */ -}}
{{- define "headroom.hook" -}}
{{- $root := index . 0 -}}
admissionReviewVersions: [v1]
clientConfig:
  service: {name: headroom, namespace: {{ $root.Release.Namespace | quote }}, path: {{ index . 1 }}}
failurePolicy: {{ index . 2 }}
timeoutSeconds: {{ index . 3 }}
sideEffects: NoneOnDryRun
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ concat (list "kube-system" $root.Release.Namespace) $root.Values.excludedNamespaces | uniq | toJson }}
{{- end -}}

{{- define "headroom.notDeleting" -}}
- name: not-being-deleted
  expression: "!has(object.metadata.deletionTimestamp)"
{{- end -}}

{{- /* It takes object or oldObject. */ -}}
{{- define "headroom.controlled" -}}
has({{ . }}.metadata.ownerReferences) && {{ . }}.metadata.ownerReferences.exists(o, has(o.controller) && o.controller)
{{- end -}}

{{- define "headroom.workloadRules" -}}
- {operations: [CREATE, UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets]}
- {operations: [CREATE, UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [cronjobs]}
- {operations: [CREATE, UPDATE], apiGroups: [autoscaling], apiVersions: [v2], resources: [horizontalpodautoscalers]}
- {operations: [CREATE, UPDATE], apiGroups: [policy], apiVersions: [v1], resources: [poddisruptionbudgets]}
- {operations: [CREATE, UPDATE], apiGroups: [keda.sh], apiVersions: [v1alpha1], resources: [scaledobjects, scaledjobs]}
- {operations: [CREATE, UPDATE], apiGroups: [argoproj.io], apiVersions: [v1alpha1], resources: [rollouts]}
- {operations: [CREATE, UPDATE], apiGroups: [autoscaling.k8s.io], apiVersions: [v1], resources: [verticalpodautoscalers]}
- {operations: [CREATE, UPDATE], apiGroups: [headroom.dev], apiVersions: [v1alpha1], resources: [connectionbudgets]}
{{- range .Values.extraResources }}
- {{ merge (dict "operations" (list "CREATE" "UPDATE")) . | toJson }}
{{- end }}
{{- end -}}

{{- /* Controllers make most Jobs and ReplicaSets, and must go on doing so while headroom is down. */ -}}
{{- define "headroom.standaloneRules" -}}
rules:
  - {operations: [CREATE, UPDATE], apiGroups: [apps], apiVersions: [v1], resources: [replicasets]}
  - {operations: [CREATE, UPDATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs]}
matchConditions:
  {{- include "headroom.notDeleting" . | nindent 2 }}
  - name: not-a-controlled-replicaset
    expression: >-
      request.kind.kind == 'Job' ||
      !({{ include "headroom.controlled" "object" }} ||
      oldObject != null && {{ include "headroom.controlled" "oldObject" }})
  - name: not-from-a-job-controller
    expression: >-
      !(request.userInfo.username in ['system:serviceaccount:kube-system:cronjob-controller',
      'system:kube-controller-manager', 'system:serviceaccount:keda:keda-operator'])
{{- end -}}
