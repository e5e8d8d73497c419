# A worker runs 1,000 threads. It was measured at 24 MiB at rest and 1,081 MiB at full load, but its limit is a guess.
# finds: memory-formula need of 1190Mi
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
            requests: {cpu: 500m, memory: 1024Mi}
            limits: {memory: 1024Mi}
