# finds: cronjob-overlap slow ones pile up
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sync
spec:
  schedule: "*/3 * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: app
              image: shop/app:1
              resources:
                limits: {memory: 512Mi}
