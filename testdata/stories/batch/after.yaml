# One run at a time, and a Job as wide as the ERP allows: (1 + 4) pods x 4 = 20.
# not: connection-budget
# not: cronjob-overlap
# not: cronjob-deadline
# not: job-history
# not: bare-pod
apiVersion: headroom.dev/v1alpha1
kind: ConnectionBudget
metadata:
  name: erp
spec:
  maxConnections: 20
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sync
  namespace: shop
  annotations:
    headroom.dev/connections: "erp=4"
spec:
  schedule: "*/3 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 120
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
---
apiVersion: batch/v1
kind: Job
metadata:
  name: import
  namespace: shop
  annotations:
    headroom.dev/connections: "erp=4"
spec:
  parallelism: 4
  completions: 50
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: reindex
  namespace: shop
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
