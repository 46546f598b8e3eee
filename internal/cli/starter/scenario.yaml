# Load that the settings must carry. `towtank record` writes one from Prometheus.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: two-days
spec:
  duration: 2d
  workloads:
    - name: web
      namespace: default
      readyAfter: 20s
      containers:
        - name: web
          cpu:
            total: {daily: {low: 200m, high: 1500m, peakAt: "14:00"}}
          memory:
            perPod: 220Mi
  expect:
    - workload: default/web
      atMost: {overRequestCPUPercent: 0.5, oomKills: 0}
