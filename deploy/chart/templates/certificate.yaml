{{- if .Values.certManager.enabled }}
# A long-lived CA signs, so that a renewal does not change the bundle that API servers trust.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: headroom-self-signed
  {{- include "headroom.namespaced" . | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: headroom-ca
  {{- include "headroom.namespaced" . | nindent 2 }}
spec:
  isCA: true
  commonName: headroom-cert-manager-ca
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  secretName: headroom-ca
  issuerRef: {name: headroom-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: headroom
  {{- include "headroom.namespaced" . | nindent 2 }}
spec:
  ca: {secretName: headroom-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: headroom
  {{- include "headroom.namespaced" . | nindent 2 }}
spec:
  dnsNames: [headroom.{{ .Release.Namespace }}.svc]
  secretName: headroom-serving
  issuerRef: {name: headroom}
{{- else }}
# headroom fills this in.
apiVersion: v1
kind: Secret
metadata:
  name: headroom-tls
  {{- include "headroom.namespaced" . | nindent 2 }}
{{- end }}
