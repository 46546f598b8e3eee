# Applies the Deployment. Without the rule under `ignore`, which towtank writes
# as a patch, Flux would set the count back to 2 every ten minutes.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/billing
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  ignore:
    - paths: [/spec/replicas]
      target: {group: apps, kind: Deployment, namespace: billing, name: api}
