package terraform

import (
	"fmt"
	"strings"
	"testing"
)

// fleet returns unlike workloads twice: as YAML, and as typed blocks.
func fleet(n int) (yaml, blocks string) {
	var y, h strings.Builder
	for i := range n {
		values := []any{i, i % 20, 2 + i%3, 10 + i%40, 50 + i%31, 100 + 10*(i%50), 128 + 32*(i%20)}
		fmt.Fprintf(&y, `---
apiVersion: towtank.dev/v1
kind: Workload
metadata: {name: w%[1]d, namespace: team%[2]d}
spec:
  profile: web
  replicas: {min: %[3]d, max: %[4]d}
  scaleOn: [{cpu: %[5]d%%}]
  target: {selector: {app: w%[1]d}}
  containers: [{name: app, resources: {requests: {cpu: %[6]dm, memory: %[7]dMi}}}]
`, values...)
		fmt.Fprintf(&h, `workload {
  name      = "w%[1]d"
  namespace = "team%[2]d"
  profile   = "web"
  replicas {
    min = %[3]d
    max = %[4]d
  }
  scale_on { cpu = "%[5]d%%" }
  target { selector = { app = "w%[1]d" } }
  containers {
    name = "app"
    resources {
      requests {
        cpu    = "%[6]dm"
        memory = "%[7]dMi"
      }
    }
  }
}
`, values...)
	}
	return y.String(), h.String()
}

// BenchmarkPlanOf300Workloads reports a plan's time over that of the CLI's run
// plus the tool's start-up, which is the plan of an empty configuration.
func BenchmarkPlanOf300Workloads(b *testing.B) {
	yaml, blocks := fleet(300)
	for _, tool := range []string{"terraform", "tofu"} {
		for _, input := range [][2]string{{"documents", `documents = [file("fleet.yaml")]`}, {"blocks", blocks}} {
			b.Run(tool+"/"+input[0], func(b *testing.B) {
				m, baseline := newModule(b, tool), newModule(b, tool)
				baseline.write("main.tf", "terraform {}\n")
				baseline.write("fleet.yaml", yaml)
				m.write("fleet.yaml", yaml)
				m.configure("data \"towtank_autoscaling\" \"fleet\" {\n" + input[1] + "\n}\n")
				m.wall, m.cpu = 0, 0
				for b.Loop() {
					baseline.towtank("generate", "fleet.yaml")
					baseline.passes("plan")
					m.passes("plan")
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(m.wall.Seconds()/baseline.wall.Seconds(), "wall-ratio")
				b.ReportMetric(m.cpu.Seconds()/baseline.cpu.Seconds(), "cpu-ratio")
			})
		}
	}
}
