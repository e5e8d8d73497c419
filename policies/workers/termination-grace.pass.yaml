# not: termination-grace
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    headroom.dev/longest-job-seconds: "120"
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 150
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
