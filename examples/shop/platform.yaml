apiVersion: towtank.dev/v1
kind: Platform
metadata:
  name: production
spec:
  kubernetes: "1.34"
  schedules:
    backend: keda
  nodePools:
    - name: general
      autoscaler: karpenter
      cloud: aws
      instanceTypes: [m6i.xlarge, m6i.2xlarge]
