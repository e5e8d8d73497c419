# not: spot-placement
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeSelector: {karpenter.sh/capacity-type: spot}
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
