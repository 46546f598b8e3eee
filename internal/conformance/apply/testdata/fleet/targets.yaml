apiVersion: apps/v1
kind: Deployment
metadata: {name: front, namespace: store}
spec:
  replicas: 4
  selector: {matchLabels: {app: front}}
  template:
    metadata: {labels: {app: front}}
    spec:
      containers:
        - name: front
          image: example.com/front:1
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger, namespace: store}
spec:
  serviceName: ledger
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      initContainers:
        - name: logs
          image: example.com/logs:1
          restartPolicy: Always
          resources: {requests: {cpu: 50m, memory: 64Mi}}
      containers:
        - name: ledger
          image: example.com/ledger:1
          resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}
        - name: backup
          image: example.com/backup:1
          resources: {requests: {cpu: 100m, memory: 128Mi}}
