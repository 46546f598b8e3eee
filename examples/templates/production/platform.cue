apiVersion: "towtank.dev/v1"
kind:       "Platform"
metadata: name: "production"

_bounds: {min: 3, max: 30}

spec: {
	profiles: {
		service: {extends: "web", replicas: _bounds}
		"java-service": {extends: "slow-start", replicas: _bounds}
	}
	policyFiles: ["policy.cue"]
}
