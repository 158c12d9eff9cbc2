# The HTTP service. pod.yaml has the rest of its pods.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lesionseg
spec:
  selector:
    matchLabels: {app: lesionseg}
  template:
    metadata:
      labels: {app: lesionseg}
    spec:
      containers:
        - name: lesionseg
          image: lesionseg
          args: [serve]
          ports: [{name: http, containerPort: 8000}]
---
apiVersion: v1
kind: Service
metadata:
  name: lesionseg
spec:
  selector: {app: lesionseg}
  ports: [{name: http, port: 8000}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: lesionseg
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: lesionseg}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lesionseg
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: lesionseg}
