# not: bare-pod
apiVersion: batch/v1
kind: Job
metadata:
  name: import
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
