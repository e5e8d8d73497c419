# A shop and its queue consumer, autoscaled with figures that nobody measured.
# finds: memory-formula
# finds: memory-equal
# finds: request-drift
# finds: cpu-limit
# finds: worker-pool-metric
# finds: scale-up-rate
# finds: disruption-budget
# finds: termination-grace
# finds: keda-max-replicas
# finds: worker-recycle
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: shop
  annotations:
    headroom.dev/per-thread-mib: "64"
    headroom.dev/base-mib: "64"
spec:
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
        - name: app
          image: shop/php-fpm:1
          env:
            - {name: PHP_FPM_PM_MAX_CHILDREN, value: "20"}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {cpu: 500m, memory: 1Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: storefront
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: storefront}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: storefront
  namespace: shop
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: storefront}
  updatePolicy: {updateMode: "Off"}
status:
  recommendation:
    containerRecommendations:
      - containerName: app
        target: {cpu: 600m, memory: 500Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: storefront
  namespace: shop
spec:
  minAvailable: 80%
  selector:
    matchLabels: {app: storefront}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: consumer
  namespace: shop
  annotations:
    headroom.dev/longest-job-seconds: "120"
spec:
  selector:
    matchLabels: {app: consumer}
  template:
    metadata:
      labels: {app: consumer}
    spec:
      nodeSelector: {karpenter.sh/capacity-type: spot}
      containers:
        - name: app
          image: shop/app:1
          command: [bin/magento, "queue:consumers:start", orders]
          resources:
            limits: {memory: 512Mi}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: consumer
  namespace: shop
spec:
  scaleTargetRef: {name: consumer}
  triggers:
    - type: redis
      metadata: {address: "redis:6379", listName: orders, listLength: "20"}
