package sim

import (
	"math"
	"slices"

	"github.com/towtank/towtank/internal/capacity"
	"github.com/towtank/towtank/internal/cluster"
	"github.com/towtank/towtank/internal/sim/cronhpa"
	"github.com/towtank/towtank/internal/sim/hpa"
	"github.com/towtank/towtank/internal/sim/vpa"
	"github.com/towtank/towtank/internal/window"
)

// plain is a second engine for one Deployment with one container, written to be obviously right: every second
// is a tick, every pod stands alone and keeps its own usage, and nothing is cached or skipped. It shares only
// the controllers and the Scenario with the real one.
type plain struct {
	*Scenario
	cluster *cluster.Cluster
	source  *cluster.Workload
	demand  demand
	hpa     *hpa.Autoscaler
	vpa     *vpa.Autoscaler
	cron    *cronhpa.Controller

	now, readyAfter, outageUntil int64
	replicas, current, revision  int
	pods, listed                 []*plainPod
	kills                        []queuedOOM
	// due is set when the Deployment's controller has reason to look, and refused while a quota holds it up.
	due, refused bool

	result                                     WorkloadResult
	demanded, unserved, overRequest, requested float64
	rows                                       [][2]int
}

type plainPod struct {
	resources                        []capacity.Container
	revision                         int
	started, running, ready, unready int64
	backOff                          int64
	// wanted holds what it wanted in each second since its container started.
	wanted map[int64][capacity.NumResources]float64
	window vpa.Window
	memo   vpa.Memo
	oom    [1]vpa.OOM
}

func runPlain(c *cluster.Cluster, s *Scenario) *plain {
	w, l := c.Workloads[0], s.loads[0]
	e := &plain{Scenario: s, cluster: c, source: w, demand: l.containers[0].demand, readyAfter: max(int64(*l.readyAfter), 1), replicas: int(*l.replicas)}
	e.current, e.result.MinReplicas, e.result.MaxReplicas = e.replicas, e.replicas, e.replicas
	e.hpa = hpa.New(w.HPAs[0].Spec, c.HPASettings())
	if len(w.VPAs) > 0 {
		e.vpa = vpa.New(vpa.Config{Spec: w.VPAs[0].Decides(), Containers: []string{"app"}, Start: s.start.Unix()}, c.VPASettings())
	}
	var jobs []cronhpa.Job
	for _, cron := range w.CronHPAs {
		jobs = append(jobs, cron.Spec.Jobs...)
	}
	zone, _ := window.LoadZone("UTC")
	e.cron = cronhpa.New(cronhpa.Config{Jobs: jobs, Zone: zone}, s.start.Unix()-1)
	for range e.replicas {
		e.pods = append(e.pods, e.newPod(slices.Clone(w.Pod.Containers), longAgo))
	}
	for e.now = 0; e.now < s.duration; e.now++ {
		e.tick()
	}
	r := &e.result
	r.FinalReplicas, r.RequestedCoreHours = e.replicas, e.requested/1000/3600
	r.UnservedCPUPercent, r.OverRequestCPUPercent = 100*e.unserved/e.demanded, 100*e.overRequest/e.demanded
	return e
}

func (e *plain) newPod(resources []capacity.Container, at int64) *plainPod {
	return &plainPod{
		resources: resources, revision: e.revision, started: at, running: at, ready: at + e.readyAfter, unready: at,
		wanted: map[int64][capacity.NumResources]float64{},
	}
}

func (e *plain) tick() {
	e.happen()
	e.fireJobs()
	for e.kill() {
	}
	e.use()
	if e.now%15 == 0 {
		e.sync()
		e.due = e.due || e.refused
	}
	if e.vpa != nil && e.now%60 == 0 {
		e.recommend()
	}
	if e.due || e.count(e.isOld) > 0 && slices.ContainsFunc(e.pods, func(p *plainPod) bool { return p.ready == e.now }) {
		e.control()
	}
	for _, p := range e.pods {
		e.requested += float64(p.resources[0].Requests[capacity.CPU].Value)
	}
	if e.now%15 == 0 {
		e.rows = append(e.rows, [2]int{e.replicas, e.count(e.isReady)})
	}
}

func (e *plain) isReady(p *plainPod) bool { return p.ready <= e.now }
func (e *plain) isOld(p *plainPod) bool   { return p.revision != e.revision }

func (e *plain) count(matches func(*plainPod) bool) (n int) {
	for _, p := range e.pods {
		if matches(p) {
			n++
		}
	}
	return n
}

func (e *plain) happen() {
	for _, v := range e.events {
		if e.now != v.first && (v.every == 0 || e.now < v.first || (e.now-v.first)%v.every != 0) {
			continue
		}
		switch v.kind {
		case rollout:
			e.revision, e.due = e.revision+1, true
		case metricsOutage:
			e.outageUntil = max(e.outageUntil, e.now+v.duration)
		case reconcile:
			e.hpa.SetBounds(int(*e.source.HPAs[0].Spec.MinReplicas), int(e.source.HPAs[0].Spec.MaxReplicas))
			if e.source.Replicas != nil {
				e.scale(int(*e.source.Replicas))
			}
		}
	}
}

func (e *plain) fireJobs() {
	for {
		firing, due := e.cron.Fire(e.start.Unix() + e.now)
		if !due {
			return
		}
		least, most := e.hpa.Bounds()
		write := cronhpa.ScaleHPA(cronhpa.HPA{Min: int32(least), Max: int32(most), Current: int32(e.current)}, firing.TargetSize)
		if e.hpa.SetBounds(int(write.Min), int(write.Max)); write.Scale {
			e.scale(int(firing.TargetSize))
		}
	}
}

func (e *plain) scale(to int) {
	if to == e.replicas {
		return
	}
	r, down := &e.result, to < e.replicas
	e.replicas, e.due = to, true
	r.ScaleEvents, r.MinReplicas, r.MaxReplicas = r.ScaleEvents+1, min(r.MinReplicas, to), max(r.MaxReplicas, to)
	if e.count(e.isOld) > 0 {
		to += int(e.source.Rollout.Surge(int32(to)))
	}
	if down {
		e.drop(len(e.pods)-to, func(*plainPod) bool { return true })
	}
}

// drop takes the pods that are not ready first, and the newest among equals.
func (e *plain) drop(n int, matches func(*plainPod) bool) {
	for _, ready := range []bool{false, true} {
		for i := len(e.pods) - 1; i >= 0 && n > 0; i-- {
			if p := e.pods[i]; matches(p) && e.isReady(p) == ready {
				e.pods, n = slices.Delete(e.pods, i, i+1), n-1
			}
		}
	}
}

func (e *plain) value(in *input) float64 {
	if !in.given() {
		return 0
	}
	if in.smooth {
		return in.unit.convert(in.series.At(e.now / 15 * 15))
	}
	return in.unit.convert(in.series.At(e.now))
}

func (e *plain) wants(p *plainPod, r capacity.Resource, ready int) float64 {
	v := e.value(&e.demand.perPod[r])
	if e.isReady(p) {
		v += e.value(&e.demand.total[r]) / float64(ready)
	}
	if r == capacity.CPU && e.now < p.running+e.demand.burstFor {
		v += e.demand.burst
	}
	return v
}

func (p *plainPod) limit(r capacity.Resource) float64 {
	if limit := p.resources[0].Limits[r]; limit.Set {
		return float64(limit.Value)
	}
	return math.Inf(1)
}

// kill restarts the pods that are above their memory limit, which may push others over theirs.
func (e *plain) kill() (killed bool) {
	ready, d := e.count(e.isReady), &e.demand
	for _, p := range e.pods {
		spike := d.spikeEvery > 0 && e.now > 0 && e.now%d.spikeEvery == 0 && d.spike > p.limit(capacity.Memory)
		if p.running > e.now || !spike && e.wants(p, capacity.Memory, ready) <= p.limit(capacity.Memory) {
			continue
		}
		killed, p.oom[0] = true, vpa.OOM{Killed: true, Started: max(p.running, 0), At: e.now}
		e.kills = append(e.kills, queuedOOM{e.now, vpa.Usage{Pods: 1, Window: &p.window, Request: p.resources[0].Requests.Resources()}})
		if e.result.OOMKills++; e.now-p.running >= 600 {
			p.backOff = 0
		}
		if p.backOff = min(max(2*p.backOff, 10), 300); e.isReady(p) {
			p.unready = e.now
		}
		p.running, p.ready, e.due = e.now+p.backOff, e.now+p.backOff+e.readyAfter, e.due || e.count(e.isOld) > 0
		clear(p.wanted)
	}
	return killed
}

func (e *plain) use() {
	ready := e.count(e.isReady)
	if total := e.value(&e.demand.total[capacity.CPU]); ready == 0 {
		e.demanded, e.unserved, e.overRequest = e.demanded+total, e.unserved+total, e.overRequest+total
	}
	for _, p := range e.pods {
		if p.running > e.now {
			continue
		}
		cpu := e.wants(p, capacity.CPU, ready)
		p.wanted[e.now] = [...]float64{cpu, e.wants(p, capacity.Memory, ready)}
		delete(p.wanted, e.now-e.delay-1)
		if e.isReady(p) {
			e.demanded += cpu
			e.unserved += max(cpu-p.limit(capacity.CPU), 0)
			e.overRequest += max(cpu-float64(p.resources[0].Requests[capacity.CPU].Value), 0)
		}
	}
}

// metric returns what the metrics API has for a pod.
func (e *plain) metric(p *plainPod, r capacity.Resource) (float64, bool) {
	then := e.now - e.delay
	if p.running > then {
		return 0, false
	}
	wanted, known := p.wanted[max(then, 0)]
	return min(wanted[r], p.limit(r)), known
}

func (e *plain) sync() {
	o := hpa.Observation{Replicas: e.replicas, StatusReplicas: len(e.pods), Readings: []hpa.Reading{{Failed: e.now < e.outageUntil}}}
	m := e.hpa.Metrics()[0]
	r, _ := m.Resource()
	for _, p := range e.pods {
		value, known := e.metric(p, r)
		c := hpa.Cohort{Count: 1, Ready: e.isReady(p), Started: p.started, ReadyChanged: p.unready, Samples: []hpa.Sample{{
			// The test's loads share out evenly, but for a float's last digit.
			Value: capacity.Amount{Value: int64(value*float64(hpa.Milli(r, 1)) + 0.001), Set: known}, From: e.now - e.delay,
			Request: m.Request(capacity.Pod{Containers: p.resources}, 0, e.cluster.HPASettings()),
		}}}
		if c.Ready {
			c.ReadyChanged = p.ready
		}
		o.Pods = append(o.Pods, c)
	}
	e.current = e.replicas
	e.scale(e.hpa.Sync(e.now, &o).To)
}

func (e *plain) recommend() {
	for _, p := range e.pods {
		cpu, known := e.metric(p, capacity.CPU)
		memory, _ := e.metric(p, capacity.Memory)
		if known && e.now >= e.outageUntil {
			e.vpa.Observe(e.now, vpa.Usage{Pods: 1, Window: &p.window, Use: capacity.Resources{CPU: int64(math.Ceil(cpu)), Memory: int64(memory)}})
		}
	}
	for _, k := range e.kills {
		e.vpa.RecordOOM(k.at, k.Usage)
	}
	e.kills, e.listed = nil, slices.Clone(e.pods)
	e.vpa.Recommend(e.now)
	owners := []int{e.replicas, e.count(e.isOld)}
	if owners[1] > 0 {
		owners[0] = len(e.pods) - owners[1]
	}
	var pods []vpa.Cohort
	for _, p := range e.pods {
		c := vpa.Cohort{Count: 1, Started: max(p.started, 0), Containers: p.resources, OOMs: p.oom[:], Memo: &p.memo}
		if e.isOld(p) {
			c.Owner = 1
		}
		pods = append(pods, c)
	}
	e.vpa.Update(e.now, pods, owners, e)
}

func (e *plain) Evict(a vpa.Action) int {
	e.drop(1, func(p *plainPod) bool { return p == e.listed[a.Cohort] })
	e.result.Evictions, e.due = e.result.Evictions+1, true
	return 1
}

// Resize is given only CPU to change, which a kubelet applies at once.
func (e *plain) Resize(a vpa.Action) (int, bool) {
	p := e.listed[a.Cohort]
	if !e.fitsQuota(a.Containers[0].Requests[capacity.CPU].Value - p.resources[0].Requests[capacity.CPU].Value) {
		return 0, false
	}
	p.resources = slices.Clone(a.Containers)
	return 1, false
}

func (e *plain) fitsQuota(more int64) bool {
	used := more
	for _, p := range e.pods {
		used += p.resources[0].Requests[capacity.CPU].Value
	}
	quotas := e.source.Quotas()
	return len(quotas) == 0 || more <= 0 || used <= quotas[0].Hard[capacity.RequestsCPU].Value
}

func (e *plain) create(n int) {
	for e.refused = false; n > 0 && !e.refused; n-- {
		resources := slices.Clone(e.source.Pod.Containers)
		if e.vpa != nil {
			e.vpa.Admit(resources)
		}
		if e.refused = !e.fitsQuota(resources[0].Requests[capacity.CPU].Value); !e.refused {
			// It starts after this second's usage step, with only its own part of the load.
			p := e.newPod(resources, e.now)
			p.wanted[e.now] = [...]float64{e.wants(p, capacity.CPU, 0), e.wants(p, capacity.Memory, 0)}
			e.pods = append(e.pods, p)
		}
	}
}

// control is the Deployment controller's rolling update, repeated until it has nothing left to do.
func (e *plain) control() {
	e.due = false
	isNew := func(p *plainPod) bool { return !e.isOld(p) }
	surge, needed := int(e.source.Rollout.Surge(int32(e.replicas))), e.replicas-int(e.source.Rollout.Unavailable(int32(e.replicas)))
	for old := e.count(e.isOld); old > 0; old = e.count(e.isOld) {
		e.drop(e.count(isNew)-e.replicas, isNew)
		e.create(min(e.replicas+surge-len(e.pods), e.replicas-e.count(isNew)))
		starting := e.count(func(p *plainPod) bool { return isNew(p) && !e.isReady(p) })
		e.drop(len(e.pods)-needed-starting, func(p *plainPod) bool { return e.isOld(p) && !e.isReady(p) })
		if e.drop(e.count(e.isReady)-needed, e.isOld); e.count(e.isOld) == old {
			return
		}
	}
	e.drop(len(e.pods)-e.replicas, isNew)
	e.create(e.replicas - len(e.pods))
}
