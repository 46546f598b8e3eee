package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/towtank/towtank/internal/window"
)

// withinAYear deals with cron having no year, by which a date applies in every year.
// It returns false for a window whose dates have all passed.
func (w Window) withinAYear(today time.Time, n *notes) (Window, bool, error) {
	dates, except := w.Window.Dates(), w.Window.Except()
	limited := len(dates) > 0
	if !today.IsZero() {
		// A window may run into the next day, and a zone may be a day behind.
		past := func(d window.Date) bool { return d.Year != 0 && d.Wall()+3*day < today.Unix() }
		far := func(d window.Date) bool { return d.Year != 0 && d.Wall() > today.Unix()+362*day }
		if i := slices.IndexFunc(dates, far); i >= 0 {
			return w, false, &Error{w.Name, fmt.Sprintf("%s is about a year or more ahead, and cron has no year, so it would also open a year early", dates[i]),
				"add the date when it is nearer"}
		}
		if i := slices.IndexFunc(except, far); i >= 0 {
			n.add(w, "excluded dates from %s on are left out until they are less than a year ahead, because cron has no year", except[i])
		}
		if i := slices.IndexFunc(dates, past); i >= 0 {
			n.add(w, "dates that have passed, such as %s, are left out; remove them", dates[i])
		}
		dates = slices.DeleteFunc(slices.Clone(dates), past)
		except = slices.DeleteFunc(slices.Clone(except), func(d window.Date) bool { return past(d) || far(d) })
		w.Window = w.Window.WithDates(dates, except)
	}
	list, effect := except, "stay closed"
	if limited {
		list, effect = dates, "open"
	}
	if once := withYears(list); len(once) > 0 {
		first, last := once[0], once[len(once)-1]
		if last.Wall()-first.Wall() >= 365*day {
			return w, false, &Error{w.Name, fmt.Sprintf("%s and %s are a year or more apart, and cron has no year, so each would apply in both years", first, last),
				"list only the dates of the coming twelve months"}
		}
		n.add(w, "cron has no year, so it will %s on the same dates every year; remove each date once it has passed, starting with %s", effect, first)
	}
	return w, !limited || len(dates) > 0, nil
}

// withYears drops the yearly dates, which sort first.
func withYears(dates []window.Date) []window.Date {
	for len(dates) > 0 && dates[0].Year == 0 {
		dates = dates[1:]
	}
	return dates
}

// period is the time whose clock changes matter: around one-off dates, or else the reference year and the next.
func (w Window) period() window.Interval {
	if dates := w.Window.Dates(); len(dates) > 0 && dates[0].Year != 0 {
		return window.Interval{Start: dates[0].Wall() - 2*day, End: dates[len(dates)-1].Wall() + 3*day}
	}
	return window.Interval{Start: window.Year(window.ReferenceYear).Start, End: window.Year(window.ReferenceYear + 1).End}
}
