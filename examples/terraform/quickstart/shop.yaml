apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: shop
spec:
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
        - name: storefront
          image: example.com/storefront:1.0
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: 500m, memory: 512Mi}
---
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: weekday
spec:
  duration: 1d
  workloads:
    - name: storefront
      namespace: shop
      containers:
        - name: storefront
          cpu:
            total: {daily: {low: 300m, high: 2800m, peakAt: "14:00"}}
          memory:
            perPod: 200Mi
  expect:
    - workload: shop/storefront
      atMost: {unservedCPUPercent: 0.5, oomKills: 0}
