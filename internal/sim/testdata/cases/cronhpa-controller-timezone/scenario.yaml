# The load of facts.txt. The expectations hold on good.yaml and fail on bad.yaml.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: facts
spec:
  start: "2026-01-12T00:00:00+01:00"
  duration: 1d
  workloads:
    - name: helpdesk
      namespace: apps
      replicas: 2
      containers:
        - name: app
          cpu:
            total: {steps: [{at: 0s, value: 300m}, {at: 8h30m, value: 2800m}, {at: 19h30m, value: 300m}]}
          memory: {perPod: 180Mi}
  expect:
    - {workload: apps/helpdesk, atMost: {unservedCPUPercent: 0}}
