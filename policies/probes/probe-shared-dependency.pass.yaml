# not: probe-shared-dependency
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
          image: shop/app:1
          env:
            - {name: DB_HOST, value: "orders-db"}
          startupProbe:
            exec:
              command: [sh, -c, pg_isready -h "$DB_HOST"]
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
          resources:
            limits: {memory: 512Mi}
