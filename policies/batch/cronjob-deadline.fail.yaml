# finds: cronjob-deadline no startingDeadlineSeconds
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sync
spec:
  schedule: "*/3 * * * *"
  concurrencyPolicy: Forbid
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
