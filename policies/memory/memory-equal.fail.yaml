# finds: memory-equal request 512Mi differs from limit 1024Mi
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
          resources:
            requests: {memory: 512Mi}
            limits: {memory: 1Gi}
