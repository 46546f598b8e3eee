apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: video
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: example.com/api:1.0.0
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: 2, memory: 1Gi}
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
            initialDelaySeconds: 10
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: encoder
  namespace: video
spec:
  selector:
    matchLabels: {app: encoder}
  template:
    metadata:
      labels: {app: encoder}
    spec:
      containers:
        - name: encoder
          image: example.com/encoder:1.0.0
          resources:
            requests: {cpu: 2, memory: 2Gi}
            limits: {cpu: 4, memory: 2Gi}
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
            initialDelaySeconds: 5
      nodeSelector: {workload: batch}
      tolerations:
        - {key: workload, value: batch, effect: NoSchedule}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logs
  namespace: video
spec:
  selector:
    matchLabels: {app: logs}
  template:
    metadata:
      labels: {app: logs}
    spec:
      tolerations:
        - operator: Exists
      containers:
        - name: logs
          image: example.com/logs:1.0.0
          resources:
            requests: {cpu: 200m, memory: 256Mi}
