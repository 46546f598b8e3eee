# An invented week. `towtank record` writes a Scenario from real history.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: week
spec:
  start: "2026-03-02T00:00:00+01:00"
  duration: 7d
  workloads:
    - name: storefront
      namespace: shop
      containers:
        - name: storefront
          cpu:
            total: {file: requests.csv, column: per_second, times: 4m}
          memory:
            perPod: 200Mi
    - name: checkout
      namespace: shop
      containers:
        - name: checkout
          cpu:
            total: {daily: {low: 300m, high: 2400m, peakAt: "19:00"}}
          memory:
            perPod: 400Mi
    - name: search
      namespace: shop
      containers:
        - name: search
          cpu:
            total: {daily: {low: 200m, high: 1800m, peakAt: "18:00"}}
          memory: # The index outgrows the 1536Mi limit, so only the VPA prevents OOM kills.
            perPod: {linear: [{at: 0s, value: 900Mi}, {at: 7d, value: 1900Mi}]}
  events:
    - {at: 2d14h, rollout: shop/storefront}
  expect:
    - workload: shop/storefront
      atMost: {unservedCPUPercent: 0.1, overRequestCPUPercent: 0.5}
    - workload: shop/search
      atMost: {oomKills: 0}
