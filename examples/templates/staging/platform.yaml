apiVersion: towtank.dev/v1
kind: Platform
metadata:
  name: staging
spec:
  profiles:
    service:
      extends: web
      replicas: {min: 1, max: 4}
      vertical: {mode: "Off"}
    java-service:
      extends: slow-start
      replicas: {min: 1, max: 4}
      vertical: {mode: "Off"}
  policy: |
    spec: replicas: max: <=6
