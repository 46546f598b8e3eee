# The load of facts.txt. The expectations hold on good.yaml and fail on bad.yaml.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: facts
spec:
  duration: 14d
  workloads:
    - name: library
      namespace: apps
      containers:
        - name: app
          cpu: {total: 600m}
          memory: {perPod: 1900Mi, spikes: {value: 2774Mi, every: 3h}}
  events:
    - {at: 12h, every: 1d, rollout: apps/library}
  expect:
    - {workload: apps/library, atMost: {oomKills: 0}}
