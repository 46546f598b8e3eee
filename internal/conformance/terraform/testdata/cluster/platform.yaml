apiVersion: towtank.dev/v1
kind: Platform
metadata:
  name: test
spec:
  delivery: {tool: terraform}
  schedules: {backend: cronhpa, controllerTimeZone: UTC}
