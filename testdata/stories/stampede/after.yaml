# The cure: PgBouncer in transaction mode, 4 pods a minute, at most 30, and a probe that checks only the pod.
# not: connection-budget
# not: scale-up-rate
# not: probe-shared-dependency
apiVersion: headroom.dev/v1alpha1
kind: ConnectionBudget
metadata:
  name: orders-db
spec:
  maxConnections: 200
  reserved: 3
---
apiVersion: headroom.dev/v1alpha1
kind: ConnectionBudget
metadata:
  name: orders-pooler
spec:
  maxConnections: 1000
  pooler: {upstream: orders-db, mode: transaction, serverConnections: 100}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  annotations:
    headroom.dev/connections: "orders-pooler=20"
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
            httpGet: {path: /readyz, port: 8080}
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
  maxReplicas: 30
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    scaleUp:
      policies:
        - {type: Pods, value: 4, periodSeconds: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
  namespace: shop
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: web}
