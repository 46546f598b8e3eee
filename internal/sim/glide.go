package sim

// In a large world, a tick costs what it takes to fetch the workload from memory. So a workload
// glides: it runs ahead of the world's clock for as long as its ticks concern nobody else, and
// stops short of the first that does. If a drain reaches it in the meantime, it is rewound.
const (
	// crowd is the number of workloads from which gliding pays for its snapshots.
	crowd = 64
	// shortestGlide is the least time, in seconds, that is worth a snapshot.
	shortestGlide = 2 * minute
	// longestGlide bounds the ticks that a rewind throws away or runs again.
	longestGlide = 30 * minute
)

// flight is a workload's state of gliding.
type flight struct {
	gliding bool
	// owesScale and owesUpdate mark a tick that stopped short of acting on the HPA's decision, or of the VPA's updater.
	owesScale, owesUpdate bool
	// reached is the last tick that it has run, or begun, ahead of the clock.
	reached  int64
	snapshot *snapshot
}

// glide follows a tick, and returns when the workload next needs one on the world's clock.
func (w *workload) glide(next, horizon int64) int64 {
	horizon = min(horizon, w.now+longestGlide, w.nextDrain, w.nextCron, w.nextAge, w.nextSpike, w.nextRetry)
	if horizon-shortestGlide < next || !w.keepsToItself() {
		return next
	}
	if w.snapshot == nil {
		w.snapshot = new(snapshot)
	}
	w.snapshot.take(w)
	return w.runAhead(horizon)
}

// keepsToItself reports whether the coming ticks can change only what a snapshot holds.
func (w *workload) keepsToItself() bool {
	h, v := w.horizontal, w.vertical
	return !w.regroup && !w.enlisted && w.pending == 0 && w.replicas >= w.floor && w.overRequest == 0 && w.unserved == 0 &&
		(w.scaler == nil || w.scaler.passive() && w.scaler.resting) && len(w.signals) == 0 && w.recording == nil &&
		(h == nil || h.current == w.replicas) && (v == nil || !v.held && !v.remembers && len(v.kills) == 0)
}

// runAhead runs the ticks before horizon, and returns the one that it stopped in, or else the next.
func (w *workload) runAhead(horizon int64) int64 {
	now, late := w.now, w.late
	w.gliding, w.late = true, false
	t := w.nextTick()
	for ; t < horizon; t = w.nextTick() {
		if w.now, w.reached = t, t; !w.tickAlone(t) {
			break
		}
	}
	w.gliding, w.now, w.late = false, now, late
	return t
}

// tickAlone is tick, and reports false where that has more to do than a workload can on its own.
func (w *workload) tickAlone(now int64) bool {
	if now >= w.nextLoad && w.readLoad(now) {
		if w.nudge(); w.share(now) || w.overRequest > 0 || w.unserved > 0 {
			// This has the tick measure again.
			w.nextAge = now
			return false
		}
	}
	if w.turn = now; now >= w.nextSync {
		w.sync(now)
	}
	if !w.owesScale && now >= w.nextVPA {
		w.runVPA(now)
	}
	return !w.owesScale && !w.owesUpdate
}

// rewind takes the workload back to the world's clock, which has passed its turn in the present tick.
func (w *workload) rewind() {
	w.snapshot.restore(w)
	w.wakeAt(w.runAhead(w.now + 1))
}
