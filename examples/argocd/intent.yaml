apiVersion: towtank.dev/v1
kind: Platform
metadata:
  name: production
spec:
  delivery:
    tool: argocd
    source: https://git.example.com/fleet.git
    path: clusters/production/autoscaling
  schedules:
    backend: keda
  alerts:
    labels: {release: prometheus}
---
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: api
  namespace: booking
spec:
  profile: web
  replicas: {min: 2, max: 16}
  schedules:
    - name: office-hours
      days: Mon-Fri
      from: "08:00"
      to: "18:00"
      timeZone: America/Chicago
      minReplicas: 6
