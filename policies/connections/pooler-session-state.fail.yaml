# finds: pooler-session-state breaks advisory-locks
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
    headroom.dev/connections: "orders-pooler=5"
    headroom.dev/session-features: "advisory-locks"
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
            limits: {memory: 512Mi}
