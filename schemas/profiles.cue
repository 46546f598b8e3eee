package schemas

// The built-in profiles. A released one never changes: a better one takes a new name.
profiles: [string]: #Settings
profiles: {
	// Request-driven services.
	web: {
		scaleOn: [{cpu: "70%"}]
		behavior: scaleDown: stabilizationWindowSeconds: 300
		vertical: {resources: ["memory"], controlledValues: "RequestsAndLimits"}
	}

	// Background work. Pods run hotter, leave slowly, and are resized only when replaced, so no job is cut short.
	worker: {
		scaleOn: [{cpu: "80%"}]
		behavior: scaleDown: {
			stabilizationWindowSeconds: 600
			policies: [{type: "Percent", value: 25, periodSeconds: 60}]
		}
		vertical: {mode: "Initial", resources: ["memory"], controlledValues: "RequestsAndLimits"}
	}

	// Services that burn CPU for minutes as they start. Scaling up waits out that burst, and more headroom covers the wait.
	"slow-start": {
		scaleOn: [{cpu: "60%"}]
		readyAfter: "2m"
		behavior: {
			scaleUp: {
				stabilizationWindowSeconds: 180
				policies: [{type: "Pods", value: 4, periodSeconds: 120}, {type: "Percent", value: 100, periodSeconds: 120}]
			}
			scaleDown: {
				stabilizationWindowSeconds: 900
				policies: [{type: "Percent", value: 25, periodSeconds: 120}]
			}
		}
		vertical: {mode: "Initial", resources: ["memory"], controlledValues: "RequestsAndLimits"}
	}
}
