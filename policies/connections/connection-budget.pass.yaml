# not: connection-budget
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
          image: shop/app:1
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
  minReplicas: 5
  maxReplicas: 30
  behavior:
    scaleUp:
      policies:
        - {type: Pods, value: 4, periodSeconds: 60}
