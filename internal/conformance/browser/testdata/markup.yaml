apiVersion: apps/v1
kind: Deployment
metadata: {name: '<i id="markup">odd&amp;', namespace: apps}
spec:
  selector: {matchLabels: {app: odd}}
  template:
    metadata: {labels: {app: odd}}
    spec:
      containers: [{name: app, resources: {requests: {cpu: 200m, memory: 64Mi}}}]
