{{- range .Values.services }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: {{ .name }}, namespace: {{ .namespace }}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .name }}}
  minReplicas: {{ .min }}
  maxReplicas: {{ .max }}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ .cpu }}}}}
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 0
      selectPolicy: Max
      policies: [{type: Pods, value: 4, periodSeconds: 15}, {type: Percent, value: 100, periodSeconds: 15}]
    scaleDown:
      stabilizationWindowSeconds: {{ .window }}
      selectPolicy: Max
      policies: [{type: Percent, value: 100, periodSeconds: 15}]
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: {{ .name }}, namespace: {{ .namespace }}}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .name }}}
  updatePolicy: {updateMode: Recreate}
  resourcePolicy:
    containerPolicies:
      - containerName: app
        controlledResources: [memory]
        controlledValues: RequestsAndLimits
        minAllowed: {memory: {{ .least }}}
        maxAllowed: {memory: {{ .most }}}
      - {containerName: "*", mode: "Off", controlledResources: [memory]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ .name }}, namespace: {{ .namespace }}}
spec:
  selector: {matchLabels: {app: {{ .name }}}}
  maxUnavailable: 25%
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
