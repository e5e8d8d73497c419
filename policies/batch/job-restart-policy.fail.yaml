# finds: job-restart-policy not set, which means Always
apiVersion: batch/v1
kind: Job
metadata:
  name: import
spec:
  template:
    spec:
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
