# The load of facts.txt. The expectations hold on good.yaml and fail on bad.yaml.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: facts
spec:
  duration: 1h
  workloads:
    - name: search
      namespace: apps
      readyAfter: 20s
      containers:
        - name: app
          cpu: {total: {steps: [{at: 0s, value: 600m}, {at: 10m, value: 3000m}]}}
          memory: {perPod: 180Mi}
        - {name: log-shipper, cpu: {perPod: 20m}, memory: {perPod: 60Mi}}
  expect:
    - {workload: apps/search, atLeast: {finalReplicas: 8}, atMost: {unservedCPUPercent: 5}}
