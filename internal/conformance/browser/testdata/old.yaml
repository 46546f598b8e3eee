apiVersion: towtank.dev/v1
kind: Workload
metadata: {name: web, namespace: apps}
spec:
  profile: web
  replicas: {min: 6, max: 20}
