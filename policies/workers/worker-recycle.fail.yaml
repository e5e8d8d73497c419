# finds: worker-recycle add --max-jobs or --max-time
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
          command: [php, artisan, "queue:work"]
          resources:
            limits: {memory: 512Mi}
