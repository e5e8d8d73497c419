# The same worker, with a limit above base + threads x per-thread + buffer.
# not: memory-formula
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: shop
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
        - name: worker
          image: shop/worker:1
          resources:
            requests: {cpu: 500m, memory: 1200Mi}
            limits: {memory: 1200Mi}
