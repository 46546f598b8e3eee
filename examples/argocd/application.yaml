# Applies the Deployment, and does not yet leave spec.replicas alone: towtank
# warns, and writes the patch for this object under _delivery/.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: booking
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    path: apps/booking
    targetRevision: main
  destination: {name: in-cluster, namespace: booking}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
