# not: keda-max-replicas
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
spec:
  scaleTargetRef: {name: web}
  maxReplicaCount: 15
  triggers:
    - type: redis
      metadata: {address: "redis:6379", listName: orders, listLength: "20"}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp:
          policies:
            - {type: Pods, value: 4, periodSeconds: 60}
