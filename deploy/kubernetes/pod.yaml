# What the service's pods and the listener's have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    spec:
      enableServiceLinks: false  # a Service named lesionseg would set LESIONSEG_PORT
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40  # the pause below, and 30 for the photos in hand
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: keys
          secret: {secretName: lesionseg-keys, defaultMode: 0440}
      containers:
        - name: lesionseg
          env:
            - {name: LESIONSEG_API_KEYS_FILE, value: /run/secrets/lesionseg/api_keys}
          volumeMounts:
            - {name: keys, mountPath: /run/secrets/lesionseg, readOnly: true}
          resources:
            requests: {cpu: "1", memory: 4Gi}  # as much memory as the limit, so that none is swapped to a disk
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: {seconds: 5}  # new connections still arrive until every node knows that the pod is going
