# Every kind of signal, with numbers in spellings that the server would rewrite.
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: front
  namespace: store
  labels: {tier: "1", public: "yes"}
  annotations: {note: "a: b # c"}
spec:
  profile: web
  replicas: {min: 3, max: 20}
  scaleOn:
    - cpu: 60%
  schedules:
    - {name: office, days: Mon-Fri, from: "08:00", to: "18:00", timeZone: UTC, minReplicas: 8}
    - {name: night, days: Sat, from: "22:00", to: "02:00", timeZone: UTC, minReplicas: 5}
---
apiVersion: towtank.dev/v1
kind: Workload
metadata: {name: ledger, namespace: store}
spec:
  replicas: {min: 2, max: 6}
  scaleOn: [{cpu: 1000m}]
  vertical:
    mode: InPlaceOrRecreate
    restartOnMemoryResize: true
    containers: [{name: ledger, min: {cpu: "0.25"}, max: {memory: 4096Mi}}]
---
apiVersion: towtank.dev/v1
kind: Workload
metadata: {name: metrics.v2, namespace: store}
spec:
  containers: [{name: app, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
  target: {selector: {app: metrics}}
  replicas: {min: 2, max: 10}
  scaleOn:
    - {cpu: "0.4", container: app}
    - {memory: 1024Mi, container: "*"}
    - pods: {metric: sessions, selector: {state: open}, averageValue: "0.5"}
    - object: {metric: hits, value: "2000", describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: store}}
    - external: {metric: backlog, selector: {queue: orders}, averageValue: 1.5k}
  behavior:
    scaleUp: {selectPolicy: Min, policies: [{type: Pods, value: 2, periodSeconds: 30}, {type: Percent, value: 50, periodSeconds: 30}]}
    scaleDown: {stabilizationWindowSeconds: 0}
  vertical: {mode: "Off"}
  disruption: {maxUnavailable: "1"}
---
apiVersion: towtank.dev/v1
kind: Workload
metadata: {name: consumer, namespace: store}
spec:
  containers: [{name: app, resources: {requests: {cpu: 500m, memory: 512Mi}}}]
  replicas: {min: 1, max: 12}
  scaleOn:
    - queue: {type: rabbitmq, name: orders, perPod: 20, activation: 2, metadata: {queueName: orders}, authentication: ClusterTriggerAuthentication/broker}
    - prometheus: {serverAddress: "http://prometheus.example:9090", query: 'sum(rate(jobs_total{app="consumer"}[2m]))', perPod: 2.5}
    - trigger: {type: gcp-pubsub, metadata: {subscriptionName: orders, value: "5"}, authentication: pubsub}
  keda: {pollingInterval: 15s, cooldownPeriod: 10m, idleAtZero: true, fallback: {replicas: 4, behavior: currentReplicasIfHigher}}
---
apiVersion: towtank.dev/v1
kind: Workload
metadata: {name: reports, namespace: store}
spec:
  containers: [{name: app, resources: {requests: {cpu: 1, memory: 1Gi}}}]
  replicas: {min: 0}
  schedules:
    - {name: month-start, daysOfMonth: 1-3, from: "06:00", to: "20:00", timeZone: UTC, minReplicas: 4}
