# finds: heap-fit fills the memory limit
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
            - {name: JAVA_TOOL_OPTIONS, value: "-Xmx512m"}
          resources:
            limits: {memory: 512Mi}
