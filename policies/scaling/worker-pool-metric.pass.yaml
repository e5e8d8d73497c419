# not: worker-pool-metric
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: php:8.3-fpm
          env:
            - {name: PHP_FPM_PM_MAX_CHILDREN, value: "20"}
          resources:
            requests: {cpu: 250m}
            limits: {memory: 512Mi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Pods
      pods:
        metric: {name: phpfpm_active_processes}
        target: {type: AverageValue, averageValue: "14"}
  behavior:
    scaleUp:
      policies:
        - {type: Pods, value: 4, periodSeconds: 60}
