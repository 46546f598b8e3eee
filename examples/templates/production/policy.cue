// Production needs 3 replicas.
spec: replicas: min: >=3

// No container may grow past 8Gi.
spec: vertical?: max?: memory?: <=8Gi

// A critical service is never evicted to be resized.
if metadata.labels.tier != _|_ if metadata.labels.tier == "critical" {
	spec: vertical?: mode: "Off" | "Initial"
}
