# How one service scales.
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: web
  namespace: default
spec:
  profile: web # CPU at 70%, and a VPA for memory only
  replicas: {min: 2, max: 12}
  # Give towtank your Deployment as a further input, and `target` and `containers` can go.
  target:
    selector: {app: web}
  containers:
    - name: web
      resources:
        requests: {cpu: 250m, memory: 256Mi}
        limits: {cpu: 1, memory: 512Mi}
