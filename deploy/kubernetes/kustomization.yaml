# `kubectl apply -k deploy/kubernetes`. What differs from site to site is in this file; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lesionseg

resources:
  - namespace.yaml
  - service.yaml
  - listener.yaml  # without an archive, remove this line and everything from `configMapGenerator` on

images:
  # The name is reserved, so that no stranger's image is pulled before you put your own registry here.
  - {name: lesionseg, newName: registry.invalid/lesionseg, newTag: 0.2.0}

patches:
  - {path: pod.yaml, target: {kind: Deployment}}

configMapGenerator:
  - name: lesionseg-listener
    literals:
      - LESIONSEG_SEND_TO=ORTHANC@192.0.2.10:4242
      - LESIONSEG_CALLERS=ORTHANC@192.0.2.10
      - ARCHIVE_NETWORK=192.0.2.10/32

replacements:
  - source: {kind: ConfigMap, name: lesionseg-listener, fieldPath: data.ARCHIVE_NETWORK}
    targets:
      - select: {kind: Service, name: lesionseg-listener}
        fieldPaths: [spec.loadBalancerSourceRanges.0]
      - select: {kind: NetworkPolicy, name: lesionseg-listener}
        fieldPaths: [spec.ingress.0.from.0.ipBlock.cidr, spec.egress.0.to.0.ipBlock.cidr]
  - source: {kind: ConfigMap, name: lesionseg-listener, fieldPath: data.LESIONSEG_SEND_TO, options: {delimiter: ":", index: 1}}
    targets:
      - select: {kind: NetworkPolicy, name: lesionseg-listener}
        fieldPaths: [spec.egress.0.ports.0.port]
