# finds: probe-shared-dependency certainly depends on PostgreSQL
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
          readinessProbe:
            exec:
              command: [sh, -c, pg_isready -h "$DB_HOST"]
          resources:
            limits: {memory: 512Mi}
