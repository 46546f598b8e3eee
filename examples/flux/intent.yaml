apiVersion: towtank.dev/v1
kind: Platform
metadata:
  name: production
spec:
  delivery:
    tool: flux
    version: "2.9"
    source: flux-system
    path: ./clusters/production/autoscaling
  schedules:
    backend: cronhpa
    controllerTimeZone: Europe/London
---
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: api
  namespace: billing
spec:
  profile: web
  replicas: {min: 2, max: 16}
  schedules:
    - name: invoicing
      daysOfMonth: 1-3
      from: "06:00"
      to: "20:00"
      timeZone: Europe/London
      minReplicas: 8
