# not: job-history
apiVersion: batch/v1
kind: Job
metadata:
  name: import
spec:
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
