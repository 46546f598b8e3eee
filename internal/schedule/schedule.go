// Package schedule turns windows into the settings of a backend (CronHPA jobs,
// KEDA cron triggers, Karpenter budgets), and such settings back into windows.
// Start at Request.
package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/towtank/towtank/internal/series"
	"github.com/towtank/towtank/internal/window"
)

const (
	day     = 24 * 60 * 60
	maxLead = day
)

// Window is a floor and how early to raise it.
type Window struct {
	window.Floor
	// Lead is in seconds, and is rounded up to a minute.
	Lead int64
}

func (w Window) leadMinutes() int { return int((min(max(w.Lead, 0), maxLead) + 59) / 60) }

// early is the part of a reason that gives the lead.
func (w Window) early() string {
	if w.leadMinutes() == 0 {
		return ""
	}
	return ", from " + formatMinutes(w.leadMinutes()) + " before it opens"
}

func formatMinutes(minutes int) string { return series.FormatDuration(int64(minutes) * 60) }

// Request is the windows of one workload.
type Request struct {
	Windows []Window
	// Min is the count outside every window. Max is the most allowed, or 0 for no bound.
	Min, Max int
	// Today, if not zero, lets dates that have passed be left out and those too far ahead be refused.
	Today time.Time
}

// Note is something about a window that its owner should know.
type Note struct{ Window, Message string }

// Error is a window that a backend cannot follow faithfully.
type Error struct{ Window, Message, Fix string }

func (e *Error) Error() string { return fmt.Sprintf("schedule %s: %s; %s", e.Window, e.Message, e.Fix) }

// notes collects each note once.
type notes []Note

func (n *notes) add(w Window, format string, args ...any) {
	if note := (Note{w.Name, fmt.Sprintf(format, args...)}); !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}

// effective checks the windows and returns those that can still raise the count.
func (r Request) effective(n *notes) ([]Window, error) {
	var kept []Window
	for i, w := range r.Windows {
		switch {
		case slices.ContainsFunc(r.Windows[:i], func(other Window) bool { return other.Name == w.Name }):
			return nil, &Error{w.Name, "two schedules have this name", "rename one"}
		case r.Max > 0 && w.Replicas > r.Max:
			return nil, &Error{w.Name, fmt.Sprintf("its floor of %d is above the maximum of %d", w.Replicas, r.Max),
				fmt.Sprintf("raise replicas.max to %d or lower the floor", w.Replicas)}
		case w.Lead > maxLead:
			return nil, &Error{w.Name, "its lead is longer than a day", "open the window earlier instead"}
		case w.Replicas <= r.Min:
			n.add(w, "its floor of %d is not above the minimum of %d, so nothing is written for it", w.Replicas, r.Min)
			continue
		}
		w, open, err := w.withinAYear(r.Today, n)
		if err != nil {
			return nil, err
		}
		if open {
			kept = append(kept, w)
		}
	}
	return kept, nil
}
