# The workers are in the command, and the host and the pool are in a ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: shop}
data: {DB_HOST: orders, DB_POOL_SIZE: "20", DB_MAX_OVERFLOW: "5"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: registry.example/web:1
          command: [gunicorn, --workers, "4", "shop:app"]
          envFrom: [{configMapRef: {name: web}}]
          resources: {limits: {memory: 1Gi}}
