package sim

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSkippedSyncsMissNoCronTriggerOrQueue(t *testing.T) {
	for seed := range 30 {
		d := seeded(seed)
		triggers := append(d.maybe(3, queueTrigger[len("triggers: ["):len(queueTrigger)-1]),
			fmt.Sprintf(`{type: cpu, metricType: Utilization, metadata: {value: "%d"}}`, d.between(40, 90)),
			fmt.Sprintf(`{type: cron, metadata: {start: "10 * * * *", end: "35 * * * *", timezone: UTC, desiredReplicas: "%d"}}`, d.between(3, 12)))
		d.Shuffle(len(triggers), func(i, j int) { triggers[i], triggers[j] = triggers[j], triggers[i] })
		c, s := compile(t, deployment("web", "resources: {requests: {cpu: 500m, memory: 400Mi}}"),
			kedaOn("web", "minReplicaCount: 2, maxReplicaCount: 20, triggers: ["+strings.Join(triggers, ", ")+"]"),
			scenario("duration: 3h", "workloads: ["+loadOn("web", `cpu: {total: {daily: {low: 500m, high: 4, peakAt: "09:00"}}}`,
				"metrics: [{name: orders, value: "+d.steps(3*hour, 0, 2, 300, "")+"}]")+"]"))
		var logs [2][]Event
		for mode := range logs {
			r, err := prepare(c, s, Options{Observer: Observer{Event: func(Event) {}}})
			if err != nil {
				t.Fatal(err)
			}
			if mode == 0 {
				tickEverySecond(r)
			} else {
				r.worlds[0].advance(r.duration - 1)
			}
			logs[mode] = r.worlds[0].log
		}
		if len(logs[0]) == 0 || !slices.Equal(logs[0], logs[1]) {
			t.Fatalf("seed %d: every second gave\n%+v\nand skipping\n%+v", seed, logs[0], logs[1])
		}
	}
}
