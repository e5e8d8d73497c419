# finds: memory-formula below the need of 1190Mi
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  annotations:
    headroom.dev/threads: "1000"
    headroom.dev/per-thread-mib: "1.057"
    headroom.dev/base-mib: "24"
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
        - name: app
          image: shop/app:1
          resources:
            requests: {memory: 1Gi}
            limits: {memory: 1Gi}
