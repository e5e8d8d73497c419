# finds: keda-max-replicas hidden 100
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
spec:
  scaleTargetRef: {name: web}
  triggers:
    - type: redis
      metadata: {address: "redis:6379", listName: orders, listLength: "20"}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp:
          policies:
            - {type: Pods, value: 4, periodSeconds: 60}
