# The load of facts.txt. The expectations hold on good.yaml and fail on bad.yaml.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: facts
spec:
  duration: 1d
  workloads:
    - name: courses
      namespace: apps
      readyAfter: 30s
      containers:
        - name: app
          memory: {perPod: 2000Mi}
          cpu:
            total:
              times: 35m
              steps:
                - {at: 0s, value: 50}
                - {at: 7h, value: 200}
                - {at: 9h, value: 420}
                - {at: 9h10m, value: 200}
                - {at: 13h, value: 420}
                - {at: 13h10m, value: 200}
                - {at: 17h, value: 420}
                - {at: 17h10m, value: 200}
                - {at: 22h, value: 50}
  expect:
    - {workload: apps/courses, atMost: {maxReplicas: 29}}
