# not: scale-up-rate
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 5
  maxReplicas: 50
  behavior:
    scaleUp:
      policies:
        - {type: Pods, value: 4, periodSeconds: 60}
