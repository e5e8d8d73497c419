# finds: bare-pod nothing replaces this Pod
apiVersion: v1
kind: Pod
metadata:
  name: import
spec:
  containers:
    - name: app
      image: shop/app:1
      resources:
        limits: {memory: 512Mi}
