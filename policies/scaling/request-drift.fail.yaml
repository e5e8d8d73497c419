# finds: request-drift 6 x below the 600m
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
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 512Mi}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: web
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  updatePolicy: {updateMode: "Off"}
status:
  recommendation:
    containerRecommendations:
      - containerName: app
        target: {cpu: 600m, memory: 500Mi}
