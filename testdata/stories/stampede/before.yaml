# An HPA goes from 5 to 50 pods of 20 connections each, against max_connections 200.
# finds: connection-budget demand 1260 exceeds capacity 197
# finds: scale-up-rate
# finds: probe-shared-dependency
apiVersion: headroom.dev/v1alpha1
kind: ConnectionBudget
metadata:
  name: orders-db
spec:
  maxConnections: 200
  reserved: 3
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  annotations:
    headroom.dev/connections: "orders-db=20"
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: shop/web:1
          readinessProbe:
            httpGet: {path: /health/db, port: 8080}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 512Mi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 5
  maxReplicas: 50
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
