package sim

import (
	"github.com/towtank/towtank/internal/sim/hpa"
	"github.com/towtank/towtank/internal/sim/vpa"
)

// snapshot is all that gliding can change.
type snapshot struct {
	workload workload
	readers  kept[reader]
	demands  kept[demand]
	frames   kept[frame]
	levels   []level

	horizontal horizontal
	hpa        hpa.Autoscaler
	cohorts    kept[hpa.Cohort]
	samples    kept[hpa.Sample]
	readings   kept[hpa.Reading]

	vertical vertical
	vpa      vpa.Autoscaler
	windows  []vpa.Window
}

// kept is a slice with a copy of what it held.
type kept[T any] struct{ live, was []T }

func (k *kept[T]) take(live []T) { k.live, k.was = live, append(k.was[:0], live...) }

func (k *kept[T]) restore() { copy(k.live, k.was) }

func (s *snapshot) take(w *workload) {
	s.workload, s.levels, s.windows = *w, s.levels[:0], s.windows[:0]
	s.readers.take(w.readers)
	s.demands.take(w.demands)
	s.frames.take(w.history.frames)
	for i := range w.history.frames {
		s.levels = append(s.levels, w.history.frames[i].levels...)
	}
	if h := w.horizontal; h != nil {
		s.horizontal = *h
		s.hpa.CopyFrom(h.Autoscaler)
		s.cohorts.take(h.seen.Pods)
		s.samples.take(h.samples)
		s.readings.take(h.seen.Readings)
	}
	if v := w.vertical; v != nil {
		if v.stale {
			v.list()
		}
		s.vertical = *v
		s.vpa.CopyFrom(v.Autoscaler)
		for i := range v.windows {
			s.windows = v.windows[i].Save(s.windows)
		}
	}
}

func (s *snapshot) restore(w *workload) {
	*w = s.workload
	s.readers.restore()
	s.demands.restore()
	s.frames.restore()
	levels, windows := s.levels, s.windows
	for i := range w.history.frames {
		levels = levels[copy(w.history.frames[i].levels, levels):]
	}
	if h := w.horizontal; h != nil {
		*h = s.horizontal
		h.CopyFrom(&s.hpa)
		s.cohorts.restore()
		s.samples.restore()
		s.readings.restore()
	}
	if v := w.vertical; v != nil {
		*v = s.vertical
		v.CopyFrom(&s.vpa)
		for i := range v.windows {
			windows = v.windows[i].Restore(windows)
		}
	}
}
