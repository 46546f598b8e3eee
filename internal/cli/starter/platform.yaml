# The facts of one cluster; the platform team owns this file.
apiVersion: towtank.dev/v1
kind: Platform
metadata:
  name: production
spec:
  kubernetes: "1.34"
  delivery:
    tool: kubectl # or flux, argocd, terraform
  schedules:
    backend: keda # or cronhpa; used once a Workload has a schedule
  # nodePools:
  #   - name: general
  #     autoscaler: karpenter
  #     cloud: aws
  #     instanceTypes: [m6i.large, m6i.xlarge]
