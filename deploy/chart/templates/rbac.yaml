{{- define "headroom.binding" -}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 1 }}, name: {{ index . 2 }}}
subjects:
  - {kind: ServiceAccount, name: headroom, namespace: {{ (index . 0).Release.Namespace | quote }}}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headroom
  {{- include "headroom.namespaced" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom
rules:
  - {verbs: [get, list, watch], apiGroups: [""], resources: [nodes, pods, resourcequotas]}
  - {verbs: [get, list, watch], apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets]}
  - {verbs: [get, list, watch], apiGroups: [batch], resources: [cronjobs, jobs]}
  - {verbs: [get, list, watch], apiGroups: [autoscaling], resources: [horizontalpodautoscalers]}
  - {verbs: [get, list, watch], apiGroups: [policy], resources: [poddisruptionbudgets]}
  - {verbs: [get, list, watch], apiGroups: [keda.sh], resources: [scaledjobs, scaledobjects]}
  - {verbs: [get, list, watch], apiGroups: [argoproj.io], resources: [rollouts]}
  - {verbs: [get, list, watch], apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers]}
  - {verbs: [get, list, watch], apiGroups: [headroom.dev], resources: [connectionbudgets]}
  - {verbs: [patch], apiGroups: [headroom.dev], resources: [connectionbudgets/status]}
  - {verbs: [create], apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews]}
  - {verbs: [list, create, patch, delete], apiGroups: [wgpolicyk8s.io], resources: [policyreports]}
  {{- if not .Values.certManager.enabled }}
  - verbs: [get, watch, patch]
    apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [headroom]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom
{{ include "headroom.binding" (list . "ClusterRole" "headroom") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom
  {{- include "headroom.namespaced" . | nindent 2 }}
rules:
  - {verbs: [create], apiGroups: [coordination.k8s.io], resources: [leases]}
  - {verbs: [get, update], apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [headroom]}
  {{- if not .Values.certManager.enabled }}
  - {verbs: [get, watch, update], apiGroups: [""], resources: [secrets], resourceNames: [headroom-tls]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom
  {{- include "headroom.namespaced" . | nindent 2 }}
{{ include "headroom.binding" (list . "Role" "headroom") }}
---
# The Events of a cluster-scoped object go in the default namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-events
  namespace: default
rules:
  - {verbs: [create], apiGroups: [""], resources: [events]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-events
  namespace: default
{{ include "headroom.binding" (list . "Role" "headroom-events") }}
---
# Bind this to those who may set headroom.dev/break-glass.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-break-glass
rules:
  - {verbs: [use], apiGroups: [headroom.dev], resources: [break-glass]}
---
# Whoever may view workloads cluster-wide may see the budgets, which `check --cluster` needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {verbs: [get, list, watch], apiGroups: [headroom.dev], resources: [connectionbudgets]}
