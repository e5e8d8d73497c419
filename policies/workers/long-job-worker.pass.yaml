# not: long-job-worker
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    headroom.dev/longest-job-seconds: "3600"
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 3700
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
