# Batch work multiplies pods too: runs that overlap, a wide Job, and a Pod that nothing replaces.
# finds: connection-budget the claim has no bound
# finds: connection-budget parallelism 5 fits
# finds: cronjob-overlap
# finds: cronjob-deadline
# finds: job-history
# finds: bare-pod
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
  parallelism: 10
  completions: 50
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: shop/app:1
          resources:
            limits: {memory: 512Mi}
---
apiVersion: v1
kind: Pod
metadata:
  name: reindex
  namespace: shop
spec:
  containers:
    - name: app
      image: shop/app:1
      resources:
        limits: {memory: 512Mi}
