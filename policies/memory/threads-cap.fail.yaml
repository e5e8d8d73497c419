# finds: threads-cap gunicorn starts 8 workers
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    headroom.dev/threads: "4"
    headroom.dev/per-thread-mib: "50"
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
          command: [gunicorn, --workers, "8", "app:app"]
          resources:
            limits: {memory: 512Mi}
