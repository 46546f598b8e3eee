package sim

import (
	"math"

	"github.com/towtank/towtank/internal/capacity"
	"github.com/towtank/towtank/internal/sim/vpa"
)

// vertical connects a workload to its VPA, and carries out what the updater asks for.
type vertical struct {
	*vpa.Autoscaler
	w *workload
	// containers counts the regular containers, and demandOf finds each one's demand, or is -1.
	containers int
	demandOf   []int
	kills      []queuedOOM

	// visible is the pods as the updater sees them, one to a cohort and parallel to pods, unless stale.
	visible  []vpa.Cohort
	pods     []*pod
	owners   [2]int
	stale    bool
	restarts bool
	// warm is set where it started with a history.
	warm bool
	// held is set while some resize waits for its node.
	held bool
	// said gathers like actions into one explanation.
	said vpa.Action
}

type queuedOOM struct {
	at int64
	vpa.Usage
}

// runVPA is one pass of the recommender and then of the updater.
func (w *workload) runVPA(now int64) {
	v := w.vertical
	w.nextVPA += vpa.Interval
	if now >= w.outageUntil {
		v.observe(now)
	}
	for _, k := range v.kills {
		v.RecordOOM(k.at, k.Usage)
	}
	v.kills = v.kills[:0]
	v.Recommend(now)
	if v.held {
		v.retryResizes()
	}
	if mode := v.Mode(); mode == vpa.Off || mode == vpa.Initial {
		return
	}
	if v.stale || w.regroup {
		v.list()
	}
	v.Update(now, v.visible, v.owners[:], v)
	v.flush()
}

// observe gives the recommender one sample of each container that metrics show.
func (v *vertical) observe(now int64) {
	w := v.w
	then := now - w.delay
	f := w.history.asOf(then)
	for c, d := range v.demandOf {
		var like *pod
		u := vpa.Usage{Container: c, Pods: 1}
		for _, p := range w.pods {
			if p.running > then {
				continue
			}
			// Pods that are past their start differ only by size.
			if like == nil || p.size != like.size || max(p.ready, like.ready, max(p.running, like.running)+w.longestBurst) > then {
				like, u.Request = p, p.size.pod.Containers[c].Requests.Resources()
				if d >= 0 {
					u.Use.CPU = int64(math.Ceil(w.demands[d].uses(capacity.CPU, &f.levels[d], &p.state, then)))
					u.Use.Memory = int64(w.demands[d].uses(capacity.Memory, &f.levels[d], &p.state, then))
				}
			}
			u.Window = &p.windows[c]
			v.Observe(now, u)
		}
	}
}

// list gathers the pods that have a node. During a rollout the old pods have an owner of their own.
func (v *vertical) list() {
	w := v.w
	v.visible, v.pods, v.owners, v.stale = v.visible[:0], v.pods[:0], [2]int{w.replicas, 0}, false
	twoOwners := w.outdated > 0 && !w.ordinal
	if twoOwners {
		v.owners = [2]int{len(w.pods) - w.outdated, w.outdated}
	}
	for _, p := range w.pods {
		if p.isPending() {
			continue
		}
		c := vpa.Cohort{
			Count: 1, Started: max(p.placed, 0), Containers: p.size.pod.Containers,
			OOMs: p.ooms, Resize: p.resize, RestartsOnResize: v.restarts, Memo: &p.memo,
		}
		if twoOwners && p.revision != w.revision {
			c.Owner = 1
		}
		v.visible, v.pods = append(v.visible, c), append(v.pods, p)
	}
}

// Evict implements vpa.Cluster.
func (v *vertical) Evict(act vpa.Action) int {
	if !v.w.evict(v.pods[act.Cohort]) {
		return 0
	}
	v.w.vpaEvictions++
	v.note(act)
	return 1
}

func (v *vertical) note(act vpa.Action) {
	if !v.w.explain {
		return
	}
	if s := &v.said; s.Pods > 0 && s.Cause == act.Cause && s.Fallback == act.Fallback && (s.Containers == nil) == (act.Containers == nil) {
		s.Pods++
		return
	}
	v.flush()
	v.said = act
}

func (v *vertical) flush() {
	if v.said.Pods == 0 {
		return
	}
	kind := EventEviction
	if v.said.Containers != nil {
		kind = EventResize
	}
	v.w.say(v.w.source.ID, kind, v.Explain(v.said))
	v.said.Pods = 0
}
