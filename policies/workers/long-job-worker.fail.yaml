# finds: long-job-worker ScaledObject web may remove
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    headroom.dev/longest-job-seconds: "3600"
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 3700
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
spec:
  scaleTargetRef: {name: web}
  maxReplicaCount: 15
  triggers:
    - type: redis
      metadata: {address: "redis:6379", listName: orders, listLength: "20"}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp:
          policies:
            - {type: Pods, value: 4, periodSeconds: 60}
