package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/towtank/towtank/internal/window"
)

// Target is what a CronHPA scales.
type Target uint8

// ToWorkload is for a workload that has no HPA: the jobs then set its replicas.
const (
	ToHPA Target = iota
	ToWorkload
)

// Job is one entry of a CronHPA's spec.jobs.
type Job struct {
	Name, Schedule string
	TargetSize     int
	Reason         string
}

// CronHPAPlan is the spec of a CronHPA. It has no jobs if no window raises the count.
type CronHPAPlan struct {
	Jobs         []Job
	ExcludeDates []string
	Notes        []Note
}

// maxJobs keeps the object readable, and its status, which has an entry for each job, small.
const maxJobs = 200

// CronHPA returns jobs of which one fires in every minute on the controller's clock, with the largest floor
// that may be open then, or else the minimum. They repeat because a job holds nothing after it has fired.
func CronHPA(r Request, controller *time.Location, target Target) (CronHPAPlan, error) {
	var n notes
	windows, err := r.effective(&n)
	if err != nil || len(windows) == 0 {
		return CronHPAPlan{Notes: n}, err
	}
	if target == ToHPA && r.Min < 1 {
		return CronHPAPlan{}, &Error{windows[0].Name, "CronHPA cannot lower an HPA's minReplicas to 0 afterwards", "set replicas.min to 1, or use the keda backend"}
	}
	levels := make([]level, len(windows))
	for i, w := range windows {
		levels[i] = w.onController(controller, &n)
	}
	// Among equal floors a weekly window takes the shared minutes, since what is left of a dated one is easier to say.
	slices.SortStableFunc(levels, func(a, b level) int {
		return cmp.Or(cmp.Compare(b.Replicas, a.Replicas), cmp.Compare(a.datedPieces, b.datedPieces))
	})
	cells := cut(levels)
	plan := CronHPAPlan{}
	lines, ok := shortest(cells)
	if !ok {
		if cells, plan.ExcludeDates = skipFirsts(cells, len(levels)); len(plan.ExcludeDates) > 0 {
			lines, ok = shortest(cells)
		}
	}
	blamed := slices.MaxFunc(levels, func(a, b level) int { return cmp.Compare(a.datedPieces, b.datedPieces) }).Name
	switch {
	case !ok:
		return CronHPAPlan{}, &Error{blamed, "on the controller's clock it needs jobs for some weekdays except on certain dates, the 1st of a month among them, which CronHPA's cron cannot say",
			"give the windows the same days or separate hours, drop the excluded dates, or use the keda backend"}
	case len(lines) > maxJobs:
		return CronHPAPlan{}, &Error{blamed, fmt.Sprintf("the windows need %d jobs, and the most is %d", len(lines), maxJobs), "use fewer windows or dates, or the keda backend"}
	}
	if target == ToHPA {
		n.add(windows[0], "a CronHPA job that fires while replicas are at or above the floor does not raise minReplicas, so replicas can dip for up to 90s if load then falls; KEDA's cron trigger has no such dip")
	}
	plan.Jobs, plan.Notes = jobs(lines, levels, r.Min), n
	return plan, nil
}

// level is a window on the controller's clock.
type level struct {
	Window
	pattern window.Pattern
	// datedPieces counts the pieces that depend on the day of the month.
	datedPieces int
	reason      string
}

func (w Window) onController(controller *time.Location, n *notes) level {
	distances := w.distances(controller)
	l := level{Window: w, pattern: w.moved(distances...), reason: fmt.Sprintf("holds %s at %d%s", w.Name, w.Replicas, w.early())}
	if w.Window.Zone().String() != controller.String() {
		l.reason += fmt.Sprintf("; times are the controller's (%s)", controller)
	}
	if len(distances) > 1 {
		if extra := minutesInYear(l.pattern) - minutesInYear(w.moved(distances[0])); extra > 0 {
			l.reason += " and cover every offset of " + w.Window.Zone().String()
			n.add(w, "%s and the controller's %s move apart by %s at clock changes, so the jobs cover both offsets and hold the floor for about %d extra hours a year; KEDA follows the zone exactly",
				w.Window.Zone(), controller, formatMinutes(distances[len(distances)-1]-distances[0]), (extra+59)/60)
		}
	}
	l.pattern = w.acrossChanges(l.pattern, controller, false, n)
	for _, piece := range l.pattern {
		if wholeWeekdays(piece.Days) != piece.Days {
			l.datedPieces++
		}
	}
	return l
}

func jobs(lines []line, levels []level, base int) []Job {
	list := make([]Job, len(lines))
	counts := map[string]int{}
	for i, l := range lines {
		job := Job{Name: "base", TargetSize: base, Reason: fmt.Sprintf("returns to %d outside the windows", base)}
		if l.level < len(levels) {
			job = Job{Name: levels[l.level].Name, TargetSize: levels[l.level].Replicas, Reason: levels[l.level].reason}
		}
		counts[job.Name]++
		job.Name = fmt.Sprintf("%s-%d", job.Name, counts[job.Name])
		job.Schedule = "0 " + l.String()
		list[i] = job
	}
	return list
}
