# not: budget-unknown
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
  annotations:
    headroom.dev/connections: "orders-db=5"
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
