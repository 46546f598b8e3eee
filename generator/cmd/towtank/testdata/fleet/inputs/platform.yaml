apiVersion: towtank.dev/v1
kind: Platform
metadata:
  name: fleet
spec:
  nodePools:
    - {name: general, autoscaler: karpenter, cloud: aws, instanceTypes: [m6i.2xlarge, m6i.4xlarge]}
