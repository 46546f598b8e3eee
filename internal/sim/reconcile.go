package sim

import "github.com/towtank/towtank/internal/cluster"

// restores holds the declared values that a reconcile writes back; a field that is absent or ignored is -1.
type restores struct{ Replicas, MinReplicas, MaxReplicas int }

// reconcile is Flux or Argo CD applying the manifests again.
func (w *workload) reconcile() {
	if w.load == nil {
		return
	}
	declared, changed := restoresOf(w.cluster, w.source), false
	if h := w.horizontal; h != nil {
		least, most := h.Bounds()
		toLeast, toMost := least, most
		if declared.MinReplicas >= 0 {
			toLeast = declared.MinReplicas
		}
		if declared.MaxReplicas >= 0 {
			toMost = declared.MaxReplicas
		}
		// The API server refuses a maximum below a live minimum that is ignored.
		if changed = toLeast <= toMost && (toLeast != least || toMost != most); changed {
			if w.setBounds(toLeast, toMost); w.explain {
				w.sayf(EventBounds, "A reconcile restored the HPA's bounds from %d-%d to the declared %d-%d", least, most, toLeast, toMost)
			}
		}
	}
	if to := declared.Replicas; to >= 0 && to != w.replicas {
		if w.explain {
			w.sayf(EventScale, "A reconcile scaled from %d to %d: the manifest declares spec.replicas", w.replicas, to)
		}
		w.scale(to)
		changed = true
	}
	if changed && w.dips != nil {
		w.dips.revertedAt = w.now
	}
}

func restoresOf(c *cluster.Cluster, w *cluster.Workload) restores {
	r := restores{-1, -1, -1}
	if _, reverts := c.Reverts(&w.Object, cluster.ReplicasPointer); reverts {
		r.Replicas = int(w.DeclaredReplicas())
	}
	if len(w.HPAs) == 0 {
		return r
	}
	h := w.HPAs[0]
	if _, reverts := c.Reverts(&h.Object, cluster.MinReplicasPointer); reverts {
		r.MinReplicas = int(*h.Spec.MinReplicas)
	}
	if _, reverts := c.Reverts(&h.Object, "/spec/maxReplicas"); reverts {
		r.MaxReplicas = int(h.Spec.MaxReplicas)
	}
	return r
}

// revertInterval returns how often the delivery tool restores a field that the workload's scalers write, or 0.
func revertInterval(c *cluster.Cluster, w *cluster.Workload) int64 {
	revert, _ := c.Reverts(&w.Object, cluster.ReplicasPointer)
	if revert.Interval == 0 && len(w.HPAs) > 0 && len(w.HPAs[0].CronHPAs) > 0 {
		revert, _ = c.Reverts(&w.HPAs[0].Object, cluster.MinReplicasPointer)
	}
	return revert.Interval
}
