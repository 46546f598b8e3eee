package generator_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/towtank/towtank/generator"
)

const checkout = `
apiVersion: towtank.dev/v1
kind: Workload
metadata: {name: checkout, namespace: shop}
spec:
  profile: web
  replicas: {min: 2, max: 12}
  target: {selector: {app: checkout}}
  containers:
    - {name: app, resources: {requests: {cpu: 500m, memory: 512Mi}}}
`

func ExampleGenerate() {
	result, err := generator.Generate(context.Background(), generator.Request{
		Documents: []generator.Document{{Name: "checkout.yaml", Content: []byte(checkout)}},
	})
	if err != nil || result.Failed() {
		log.Fatal(err, result)
	}
	for _, m := range result.Manifests {
		fmt.Println(m.Kind, m.Namespace, m.Name)
	}
	// Output:
	// HorizontalPodAutoscaler shop checkout
	// VerticalPodAutoscaler shop checkout
	// PodDisruptionBudget shop checkout
}

func ExampleCheck() {
	const manifests = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: login}
spec:
  selector: {matchLabels: {app: login}}
  template:
    metadata: {labels: {app: login}}
    spec: {containers: [{name: app}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: login}
spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: login}}
`
	result, err := generator.Check(context.Background(), generator.Request{
		Documents: []generator.Document{{Name: "login.yaml", Content: []byte(manifests)}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Findings[0].Severity, result.Findings[0].Rule)
	// Output: error hpa-no-requests
}

func ExampleValidate() {
	err := generator.Validate(context.Background(), generator.Request{
		Documents: []generator.Document{{Name: "checkout.yaml", Content: []byte(checkout + "  shedules: []\n")}},
	})
	if problems := (generator.Problems{}); errors.As(err, &problems) {
		fmt.Println(problems[0].Line, problems[0].Fix)
	}
	// Output: 11 did you mean "schedules"?
}
