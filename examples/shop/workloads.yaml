apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: storefront
  namespace: shop
spec:
  profile: web
  replicas: {min: 3, max: 30}
  schedules:
    - name: evening-sale
      days: Fri
      from: "18:00"
      to: "21:00"
      timeZone: Europe/Berlin
      minReplicas: 20
---
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: checkout
  namespace: shop
spec:
  profile: web
  replicas: {min: 2, max: 12}
  scaleOn:
    - cpu: 60%
---
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: search
  namespace: shop
spec:
  profile: web
  replicas: {min: 2, max: 10}
  vertical:
    mode: InPlaceOrRecreate
    max: {memory: 3Gi}
