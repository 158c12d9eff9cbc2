apiVersion: v1
kind: Namespace
metadata:
  name: lesionseg
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Every pod here takes HTTP from the namespaces that you label, such as your ingress's and Prometheus's, and nothing
# else. It can open no connection.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lesionseg
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {lesionseg-client: "true"}}}]
      ports: [{port: 8000}]
