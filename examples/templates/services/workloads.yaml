# The service teams' part. Each environment's Platform says what its profiles mean.
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: accounts
  namespace: bank
  labels: {tier: critical}
spec:
  profile: java-service
---
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: portal
  namespace: bank
spec:
  profile: service
  scaleOn:
    - cpu: 65%
