# The load of facts.txt. The expectations hold on good.yaml and fail on bad.yaml.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: facts
spec:
  duration: 14d
  workloads:
    - name: catalog
      namespace: apps
      replicas: 4
      containers:
        - {name: app, cpu: {total: 2400m}, memory: {perPod: 200Mi}}
  events:
    - {at: 1d, every: 1d, rollout: apps/catalog}
  expect:
    - {workload: apps/catalog, atMost: {scaleEvents: 0}}
