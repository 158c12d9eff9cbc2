# The DICOM listener. pod.yaml has the rest of its pods, and kustomization.yaml fills in the archive.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lesionseg-listener
spec:
  selector:
    matchLabels: {app: lesionseg-listener}
  template:
    metadata:
      labels: {app: lesionseg-listener}
    spec:
      containers:
        - name: lesionseg
          image: lesionseg
          args: [listen]
          envFrom: [{configMapRef: {name: lesionseg-listener}}]
          env: [{name: LESIONSEG_METRICS_PORT, value: "8000"}]
          ports: [{name: dicom, containerPort: 11112}, {name: http, containerPort: 8000}]
---
apiVersion: v1
kind: Service
metadata:
  name: lesionseg-listener
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local  # keeps the caller's address, which the listener and the policy check
  loadBalancerSourceRanges: [ARCHIVE_NETWORK]
  selector: {app: lesionseg-listener}
  ports: [{name: dicom, port: 11112}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lesionseg-listener
spec:
  podSelector:
    matchLabels: {app: lesionseg-listener}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{ipBlock: {cidr: ARCHIVE_NETWORK}}]
      ports: [{port: 11112}]
  egress:
    - to: [{ipBlock: {cidr: ARCHIVE_NETWORK}}]
      ports: [{port: 0}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: lesionseg-listener
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: lesionseg-listener}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lesionseg-listener
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: lesionseg-listener}
