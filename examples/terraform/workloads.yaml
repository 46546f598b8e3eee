# What the node pools of eks/, gke/ and aks/ must hold.
apiVersion: towtank.dev/v1
kind: Workload
metadata:
  name: storefront
  namespace: shop
spec:
  profile: web
  replicas: {min: 3, max: 40}
  target:
    selector: {app: storefront}
  containers:
    - name: storefront
      resources:
        requests: {cpu: 500m, memory: 512Mi}
