# finds: quota-fit 8 pods fit
apiVersion: v1
kind: ResourceQuota
metadata:
  name: team
spec:
  hard: {requests.memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 8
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
