# The load of facts.txt. The expectations hold on good.yaml and fail on bad.yaml.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: facts
spec:
  duration: 1h
  workloads:
    - name: scheduler-api
      namespace: apps
      containers:
        - {name: app, cpu: {perPod: 10m}, memory: {perPod: 328Mi}}
  expect:
    - {workload: apps/scheduler-api, atMost: {maxReplicas: 2}}
