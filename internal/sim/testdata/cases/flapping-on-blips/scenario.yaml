# The load of facts.txt. The expectations hold on good.yaml and fail on bad.yaml.
apiVersion: towtank.dev/v1
kind: Scenario
metadata:
  name: facts
spec:
  duration: 2h
  workloads:
    - name: chat-worker
      namespace: apps
      readyAfter: 15s
      containers:
        - name: app
          cpu:
            total: {repeat: 8m, steps: [{at: 0s, value: 160m}, {at: 1m, value: 900m}, {at: 1m45s, value: 160m}]}
          memory: {perPod: 150Mi}
  expect:
    - {workload: apps/chat-worker, atMost: {scaleEvents: 0}}
