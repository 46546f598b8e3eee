apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: apps}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {memory: 512Mi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: apps}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quiet, namespace: apps}
spec:
  selector: {matchLabels: {app: quiet}}
  template:
    metadata: {labels: {app: quiet}}
    spec:
      containers: [{name: app, resources: {requests: {cpu: 200m, memory: 64Mi}}}]
---
# Thirty seconds of 9 cores, at the very middle of four weeks.
apiVersion: towtank.dev/v1
kind: Scenario
metadata: {name: month}
spec:
  start: "2026-03-02T00:00:00-05:00"
  duration: 28d
  workloads:
    - name: web
      namespace: apps
      containers:
        - name: app
          cpu:
            total: {steps: [{at: 0s, value: 400m}, {at: 14d, value: 9}, {at: 14d30s, value: 400m}]}
          memory: {perPod: 100Mi}
    - {name: quiet, namespace: apps, containers: [{name: app, cpu: {total: 100m}}]}
  expect:
    - {workload: apps/web, atMost: {overRequestCPUPercent: 0}}
