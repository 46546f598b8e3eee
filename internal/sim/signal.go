package sim

// signal is a metric other than CPU and memory, in millionths so that a backlog adds up exactly.
type signal struct {
	name string
	// path leads to it in the document.
	path []string
	// input is the metric's value, or a queue's arrivals each second.
	input
	// dividedByPods is set where the source reports the mean of the ready pods.
	dividedByPods bool
	// ratePerPod is what one ready pod takes from a queue each second; it is zero for a plain metric.
	ratePerPod float64
	// backlog is a queue's course since the last change, and longest its peak up to then.
	backlog ramp
	longest ramp
}

// micro is the number of a signal's units in one.
const micro = 1e6

// ramp is a value that changes at a steady rate from a moment on, and stops at zero.
type ramp struct {
	from         int64
	value, slope float64
}

func (r ramp) at(t int64) float64 {
	if r.slope == 0 || t <= r.from {
		return r.value
	}
	return max(r.value+float64(r.slope*float64(t-r.from)), 0)
}

// moving reports whether the value still changes after t.
func (r ramp) moving(t int64) bool { return r.slope > 0 || r.slope < 0 && r.at(t) > 0 }

// advance returns the signal's course from now on.
func (s *signal) advance(now int64, ready int) ramp {
	switch {
	case s.ratePerPod > 0:
		s.backlog = ramp{now, s.backlog.at(now), s.value - float64(s.ratePerPod*float64(ready))}
		if s.backlog.value > s.longest.value {
			s.longest = s.backlog
		}
		return s.backlog
	case s.dividedByPods && ready > 0:
		return ramp{value: s.value / float64(ready)}
	}
	return ramp{value: s.value}
}

// longestBacklog returns the peak of any queue up to the end, and false if there is no queue.
func (w *workload) longestBacklog(end int64) (longest ramp, found bool) {
	for i := range w.signals {
		s := &w.signals[i]
		if s.ratePerPod == 0 {
			continue
		}
		for _, r := range [...]ramp{s.longest, {from: end, value: s.backlog.at(end)}} {
			if found = true; r.value > longest.value {
				longest = r
			}
		}
	}
	return longest, found
}
