package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// dice makes up clusters from a seed.
type dice struct{ *rand.Rand }

func seeded(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 7))} }

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) of(choices ...string) string { return choices[d.IntN(len(choices))] }

// maybe returns the text one time in n, and otherwise nothing.
func (d dice) maybe(n int, text string) []string {
	if d.IntN(n) > 0 {
		return nil
	}
	return []string{text}
}

// steps changes at odd seconds within a run, to multiples of a grain.
func (d dice) steps(seconds, low, high, grain int, unit string) string {
	var points []string
	for at := 0; at < seconds; at += d.between(20, seconds/3) {
		points = append(points, fmt.Sprintf("%ds", at), fmt.Sprintf("%d%s", grain*d.between(low, high), unit))
	}
	return steps(points...)
}

func (d dice) behavior() []string {
	rules := func() string {
		return fmt.Sprintf("{stabilizationWindowSeconds: %s, policies: [{type: %s, value: %d, periodSeconds: %d}]}",
			d.of("0", "40", "300"), d.of("Pods", "Percent"), d.between(1, 60), d.between(10, 200))
	}
	return d.maybe(2, "behavior: {scaleUp: "+rules()+", scaleDown: "+rules()+"}")
}

func (d dice) jobs() string {
	return fmt.Sprintf(`{name: up, schedule: "%s", targetSize: %d}, {name: down, schedule: "%s", targetSize: %d}`,
		d.of("0 10-29 * * * *", "7 20 * * * *", "@every 17m"), d.between(4, 10), d.of("0 30-59 * * * *", "0 20,50 * * * *"), d.between(1, 3))
}

func (d dice) events(seconds int, more ...string) string {
	var events []string
	for _, what := range more {
		events = append(events, d.maybe(2, fmt.Sprintf("{at: %ds, every: %ds, %s}", d.IntN(seconds), d.between(seconds/4, seconds), what))...)
	}
	return "events: [" + strings.Join(events, ", ") + "]"
}

// single is one Deployment with an HPA and no nodes.
func (d dice) single() []string {
	seconds := d.between(1, 3) * hour
	metric := d.of(cpuTarget(d.between(40, 90)), cpuTarget(60), "metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 450Mi}}}]")
	texts := []string{
		platform(utcCron),
		deployment("web", "resources: {requests: {cpu: 2, memory: 400Mi}, limits: {"+d.of("", "cpu: 3, ")+"memory: 700Mi}}",
			append(d.maybe(3, "replicas: 2"), "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: "+d.of("1", "50%")+"}}")...),
		hpaOn("web", d.between(1, 3), d.between(5, 10), append(d.behavior(), metric)...),
		scenario(fmt.Sprintf("duration: %ds, metricsDelay: %s", seconds, d.of("0s", "7s", "30s", "1m")),
			web(fmt.Sprintf("cpu: {total: %s, perPod: %s%s}, memory: {total: %s, perPod: %s%s}",
				d.steps(seconds, 1, 6, 2520, "m"), d.of("0", "40m", `{daily: {low: 0, high: 0, peakAt: "01:00"}}`), d.of("", ", startup: {value: 900m, duration: 50s}"),
				d.steps(seconds, 0, 200, 2520, "Ki"), d.of("100Mi", d.steps(seconds, 2, 8, 100, "Mi")), d.of("", "", ", spikes: {value: 750Mi, every: 1234s}")),
				fmt.Sprintf("replicas: %d, readyAfter: %ds", d.between(1, 8), d.IntN(90))),
			d.events(seconds, "rollout: web", "reconcile: web", "metricsOutage: web, duration: 200s")),
	}
	texts = append(texts, d.maybe(3, cronOn("web", "HorizontalPodAutoscaler", d.jobs()))...)
	texts = append(texts, d.maybe(4, quotaOf(fmt.Sprintf("requests.cpu: %d", d.between(8, 16))))...)
	return append(texts, d.of("", vpaOn("web", d.of("Recreate", "Initial"), memoryOnly), vpaOn("web", "Recreate", "minAllowed: {cpu: 2500m}"),
		vpaOn("web", "InPlaceOrRecreate", "controlledResources: [cpu], minAllowed: {cpu: 2200m}")))
}

// crowd is several workloads of every kind on shared pools, with a quota and budgets.
func (d dice) crowd(seconds int) []string {
	small := "{name: small, cpu: 2, memory: 8Gi}"
	texts := append(d.maybe(4, quotaOf("requests.cpu: 20")), d.of(
		platform(utcCron),
		platform(utcCron+", nodePools: [{name: general, autoscaler: karpenter, expireAfter: 50m, instanceTypes: ["+small+", "+box+"], limits: {cpu: 24}}]"),
		platform(utcCron+", nodePools: [{name: general, autoscaler: cluster-autoscaler, instanceTypes: ["+box+"]}, {name: other, autoscaler: cluster-autoscaler, instanceTypes: ["+small+"]}]"),
	))
	var loads, events []string
	for i := range d.between(2, 4) {
		name := fmt.Sprintf("web-%d", i)
		texts = append(texts, deployment(name, fmt.Sprintf("resources: {requests: {cpu: %dm, memory: 400Mi}, limits: {memory: 700Mi}}", 100*d.between(2, 12)),
			append(d.maybe(3, "replicas: 2"), d.maybe(3, "minReadySeconds: 20")...)...))
		trigger := `{type: cron, metadata: {start: "10 * * * *", end: "25 * * * *", timezone: UTC, desiredReplicas: "5"}}`
		if d.IntN(2) == 0 {
			texts = append(append(texts, hpaOn(name, d.between(1, 3), 12, append(d.behavior(), cpuTarget(d.between(40, 90)))...)),
				d.maybe(2, cronOn(name, d.of("Deployment", "HorizontalPodAutoscaler"), d.jobs()))...)
		} else {
			texts = append(texts, kedaOn(name, fmt.Sprintf("%s, maxReplicaCount: 9, pollingInterval: %d, %s, %s]",
				d.of("minReplicaCount: 0", "minReplicaCount: 2", "minReplicaCount: 2, idleReplicaCount: 0"), d.between(10, 70),
				d.of("cooldownPeriod: 100", "fallback: {failureThreshold: 4, replicas: 6}"), strings.TrimSuffix(queueTrigger, "]")+d.of("", ", "+trigger))))
		}
		texts = append(texts, d.maybe(2, budgetOn(name, d.of("maxUnavailable: 1", "minAvailable: 2")))...)
		texts = append(texts, d.maybe(2, vpaOn(name, d.of("Recreate", "InPlaceOrRecreate"), "maxAllowed: {cpu: 1500m}"))...)
		loads = append(loads, loadOn(name, fmt.Sprintf("cpu: {total: %s}, memory: {perPod: %s}",
			d.of(d.steps(seconds, 1, 40, 100, "m"), `{daily: {low: 100m, high: 30, peakAt: "09:00"}}`), d.steps(seconds, 20, 75, 10, "Mi")),
			fmt.Sprintf("readyAfter: %ds", d.IntN(60)),
			d.of("queues: [{name: orders, ratePerPod: 1.5, arrivals: "+d.steps(seconds, 0, 2, 3, "")+"}]", "metrics: [{name: orders, value: "+d.steps(seconds, 0, 2, 300, "")+"}]")))
		events = append(events, d.of("rollout: ", "drain: ", "nodeLoss: ", "reconcile: ", "duration: 5m, metricsOutage: ")+name)
	}
	return append(texts, scenario(fmt.Sprintf("duration: %ds, metricsDelay: %s", seconds, d.of("0s", "30s")),
		"workloads: ["+strings.Join(loads, ", ")+"]", d.events(seconds, events...)))
}

// pressed is workloads that are short of CPU, below a floor or behind a queue, on nodes that expire and so rewind them.
func (d dice) pressed() []string {
	const seconds = 4 * hour
	texts := []string{platform(utcCron + ", nodePools: [{name: general, autoscaler: karpenter, expireAfter: 37m, instanceTypes: [" + box + "]}]")}
	var loads, expectations []string
	for i := range 4 {
		name := fmt.Sprintf("web-%d", i)
		metric := d.of(cpuTarget(d.between(40, 90)), "metrics: [{type: External, external: {metric: {name: orders}, target: {type: AverageValue, averageValue: 200}}}]")
		scaler := d.of(hpaOn(name, 2, d.between(3, 8), metric), kedaOn(name, `minReplicaCount: 2, maxReplicaCount: 4, triggers: [
		  {type: cpu, metricType: Utilization, metadata: {value: "70"}},
		  {type: cron, metadata: {start: "10 * * * *", end: "55 * * * *", timezone: UTC, desiredReplicas: "6"}}]`))
		texts = append(texts, deployment(name, "resources: {requests: {cpu: 300m, memory: 400Mi}, limits: {cpu: 500m, memory: 700Mi}}}, {name: proxy, resources: {requests: {cpu: 50m}}"), scaler)
		texts = append(texts, d.maybe(2, vpaOn(name, "Off", memoryOnly))...)
		loads = append(loads, loadOn(name, fmt.Sprintf(`cpu: {total: {daily: {low: 100m, high: %d, peakAt: "03:00"}}, startup: {value: 200m, duration: 3m}}, memory: {perPod: 300Mi}},
		  {name: proxy, cpu: {perPod: %s}`, d.between(2, 6), d.steps(seconds, 1, 9, 10, "m")),
			"queues: [{name: orders, ratePerPod: 1.5, arrivals: "+d.steps(seconds, 0, 4, 3, "")+"}]"))
		expectations = append(expectations, "{workload: "+name+", atMost: {unservedCPUPercent: 0, overRequestCPUPercent: 0, belowFloorSeconds: 0}}")
	}
	return append(texts, scenario(fmt.Sprintf("duration: %ds", seconds), "workloads: ["+strings.Join(loads, ", ")+"]", "expect: ["+strings.Join(expectations, ", ")+"]"))
}

// tickEverySecond runs every part of every world in every second, and lets nothing rest.
func tickEverySecond(r *run) {
	for _, g := range r.worlds {
		for now := range r.duration {
			g.now, g.late = now, false
			for i, w := range g.workloads {
				if w.stir(); w.schedules != nil {
					w.nextCron = now
				}
				if w.scaler != nil && w.scaler.resting {
					w.rousePoll()
				}
				if w.vertical != nil {
					w.vertical.stale = true
				}
				g.wakes[i] = now
			}
			if g.nodes != nil {
				g.nodes.fleet.Version++
			}
			g.tick(now)
		}
	}
}

func TestSkippingAndObservingChangeNothing(t *testing.T) {
	for seed := range 100 {
		texts := seeded(seed).crowd(3 * hour)
		c, s := compile(t, texts...)
		fast, err := Run(t.Context(), c, s, Options{})
		if err != nil {
			t.Fatal(err)
		}
		observed := play(t, texts...)
		if !reflect.DeepEqual(observed.Workloads, fast.Workloads) || !reflect.DeepEqual(observed.Pools, fast.Pools) {
			t.Fatalf("seed %d: observed\n%+v\nand unobserved\n%+v", seed, observed.Result, fast)
		}
		r, _ := prepare(c, s, Options{Observer: Observer{Event: func(Event) {}}})
		tickEverySecond(r)
		events := make(map[Event]bool)
		for _, g := range r.worlds {
			for _, e := range g.log {
				events[e] = true
			}
		}
		for _, e := range observed.events {
			if !events[e] {
				t.Fatalf("seed %d: only the skipping run has %+v\n%s", seed, e, strings.Join(texts, "\n"))
			}
		}
		slow, _ := r.finish()
		for i := range fast.Workloads {
			// These sums are added up in other steps, which may show in the last place.
			got, want := &fast.Workloads[i], &slow.Workloads[i]
			for _, pair := range [][2]*float64{
				{&got.UnservedCPUPercent, &want.UnservedCPUPercent}, {&got.OverRequestCPUPercent, &want.OverRequestCPUPercent},
			} {
				if math.Abs(*pair[0]-*pair[1]) < 1.5e-4 {
					*pair[0] = *pair[1]
				}
			}
		}
		if !reflect.DeepEqual(slow.Workloads, fast.Workloads) || !reflect.DeepEqual(slow.Pools, fast.Pools) {
			t.Fatalf("seed %d: skipping gave\n%+v\nand every second\n%+v\n%s", seed, fast, slow, strings.Join(texts, "\n"))
		}
	}
}

func TestGlidingChangesNothing(t *testing.T) {
	var clusters [][]string
	for seed := range 60 {
		clusters = append(clusters, seeded(seed).single(), seeded(seed).crowd(3*hour), seeded(seed).pressed())
	}
	// Without queues and triggers, these glide most of the time, and consolidation rewinds them.
	for n := 10; n < 40; n += 6 {
		manifests, loads := services(n, true)
		manifests = append(manifests, karpenterPool()...)
		clusters = append(clusters, append(manifests, scenario("duration: 30h", "workloads: ["+strings.Join(loads, ", ")+"]",
			"events: [{at: 7h, every: 5h, drain: general}]")))
	}
	// A promise that is broken shows its longest dip in a finding.
	promises := promised(t, "UTC").Promises
	promises[0].Workload.Name = "web-0"
	for i, texts := range clusters {
		c, s := compile(t, texts...)
		var results [2]*Result
		var logs [2][]Event
		for mode := range results {
			r, _ := prepare(c, s, Options{Observer: Observer{Event: func(Event) {}}, Promises: promises})
			for _, g := range r.worlds {
				g.glides = mode == 1
				if err := g.play(t.Context(), s.duration-1); err != nil {
					t.Fatal(err)
				}
				if logs[mode] = append(logs[mode], g.log...); mode == 1 && len(g.workloads) > 4 && g.workloads[0].snapshot == nil {
					t.Errorf("cluster %d never glided", i)
				}
			}
			results[mode], _ = r.finish()
		}
		if !reflect.DeepEqual(results[0], results[1]) || !slices.Equal(logs[0], logs[1]) {
			t.Fatalf("cluster %d gave\n%+v\nand gliding\n%+v", i, results[0], results[1])
		}
	}
}

func TestNodesAndQuotasAreNeverOverdrawn(t *testing.T) {
	for seed := range 60 {
		c, s := compile(t, seeded(seed).crowd(2*hour)...)
		r, err := prepare(c, s, Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, g := range r.worlds {
			for g.next < s.duration {
				if g.tick(g.next); inconsistency(g) != "" {
					t.Fatalf("seed %d at %d s: %s", seed, g.now, inconsistency(g))
				}
			}
		}
	}
}

// inconsistency counts everything again from the pods.
func inconsistency(g *world) string {
	var cpu int64
	for _, w := range g.workloads {
		var ready, pending int
		for _, p := range w.pods {
			if cpu += p.charge[0]; p.isPending() {
				pending++
			} else if p.ready <= g.now {
				ready++
			}
			if w.class != nil && p.isPending() != (p.Node == nil) {
				return "a pod runs without a node, or waits on one"
			}
		}
		if ready != w.ready || pending != w.pending {
			return fmt.Sprintf("%s has %d ready and %d pending, and counts %d and %d", w.source.ID, ready, pending, w.ready, w.pending)
		}
	}
	if len(g.workloads) > 0 && len(g.workloads[0].quotas) > 0 {
		if used := g.workloads[0].quotas[0].used[0]; used != cpu || used > 20_000 {
			return fmt.Sprintf("the quota has handed out %dm, and the pods hold %dm", used, cpu)
		}
	}
	if g.nodes == nil {
		return ""
	}
	for _, n := range g.nodes.fleet.Nodes {
		room := n.Shape.Empty()
		for _, p := range n.Pods {
			room = room.Plus(p.Requests, -1)
		}
		if pool := n.Shape.Pool; room != n.Free || min(room.CPU, room.Memory, int64(room.Pods)) < 0 || pool.Limits[0].Set && pool.Size.Capacity.CPU > pool.Limits[0].Value {
			return fmt.Sprintf("%s has %+v left and counts %+v, in a pool of %+v", nodeName(n), room, n.Free, pool.Size)
		}
	}
	return ""
}
