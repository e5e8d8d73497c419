# The heap fits the memory limit, and so does the volume, but the two do not fit together.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: app
          image: registry.example/search:1
          env: [{name: JAVA_TOOL_OPTIONS, value: -Xmx1g}]
          volumeMounts: [{name: tmp, mountPath: /tmp}]
          resources: {limits: {memory: 1536Mi}}
      volumes:
        - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 512Mi}}
