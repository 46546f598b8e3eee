package window

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parseList reads "a,b-c" into a set over low to high. A range may wrap, as Fri-Mon does; no text means all.
func parseList(text string, low, high int, value func(string) (int, error)) (uint64, error) {
	if text == "" || strings.TrimSpace(text) == "*" {
		return 1<<(high+1) - 1<<low, nil
	}
	plain := strings.ToLower(text)
	for _, dash := range []string{"–", "—", "..", " to "} {
		plain = strings.ReplaceAll(plain, dash, "-")
	}
	plain = strings.Join(strings.Fields(plain), " ")
	plain = strings.ReplaceAll(strings.ReplaceAll(plain, " -", "-"), "- ", "-")
	var set uint64
	for item := range strings.FieldsFuncSeq(plain, func(r rune) bool { return r == ',' || r == ';' || r == ' ' }) {
		firstText, lastText, ranged := strings.Cut(item, "-")
		n, err := value(firstText)
		last := n
		if err == nil && ranged {
			last, err = value(lastText)
		}
		if err != nil {
			return 0, err
		}
		for set |= 1 << n; n != last; set |= 1 << n {
			n = low + (n+1-low)%(high+1-low)
		}
	}
	if set == 0 {
		return 0, fmt.Errorf("%q lists nothing", text)
	}
	return set, nil
}

// abbreviates accepts any start of a name that is long enough to tell the names apart.
func abbreviates(text, name string, least int) bool {
	text = strings.TrimSuffix(text, ".")
	return len(text) >= least && strings.HasPrefix(strings.ToLower(name), text)
}

func parseWeekdays(text string) (uint64, error) {
	plain := strings.ToLower(text)
	for _, alias := range [][2]string{
		{"weekdays", "mon-fri"}, {"weekday", "mon-fri"}, {"weekends", "sat-sun"}, {"weekend", "sat-sun"},
		{"daily", "sun-sat"}, {"every day", "sun-sat"},
	} {
		plain = strings.ReplaceAll(plain, alias[0], alias[1])
	}
	return parseList(plain, 0, 6, func(word string) (int, error) {
		for d := time.Sunday; d <= time.Saturday; d++ {
			if abbreviates(word, d.String()+"s", 2) {
				return int(d), nil
			}
		}
		if _, err := strconv.Atoi(word); err == nil {
			return 0, fmt.Errorf("%s could be a weekday or a day of the month; write a name such as Mon, or use daysOfMonth", word)
		}
		return 0, fmt.Errorf("%q is not a day of the week; write Mon-Fri, Sat,Sun, weekdays or weekends", word)
	})
}

func parseDaysOfMonth(text string) (uint64, error) {
	return parseList(text, 1, 31, func(word string) (int, error) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > 31 {
			return 0, fmt.Errorf("%q is not a day from 1 to 31; write 1, 1-3,15, or 28-31 for the end of the month", word)
		}
		return n, nil
	})
}

func parseMonths(text string) (uint64, error) {
	return parseList(text, 1, 12, func(word string) (int, error) {
		n, _ := strconv.Atoi(word)
		for m := time.January; m <= time.December; m++ {
			if n == int(m) || abbreviates(word, m.String(), 3) {
				return int(m), nil
			}
		}
		return 0, fmt.Errorf("%q is not a month; write Nov-Jan or 6,7", word)
	})
}

// parseTimes returns a day's openings in minutes from its midnight.
func parseTimes(fromText, toText string) ([]Interval, error) {
	if fromText == "" && toText == "" {
		return []Interval{{0, MinutesPerDay}}, nil
	}
	from, period, err := parseClock(fromText)
	if err != nil {
		return nil, fieldErrorf("from", "%v", err)
	}
	to, toPeriod, err := parseClock(toText)
	switch {
	case err != nil:
		return nil, fieldErrorf("to", "%v", err)
	case period != toPeriod:
		return nil, fieldErrorf("to", "%q and %q mix a time of day with a minute of every hour", fromText, toText)
	case from == period:
		return nil, fieldErrorf("from", "%q is an end; open at 00:00 of the next day", fromText)
	case to <= from:
		to += period
	}
	var times []Interval
	for at := int64(0); at < MinutesPerDay; at += period {
		times = append(times, Interval{at + from, at + to})
	}
	return times, nil
}

// parseClock returns minutes into a period, which is a day, or an hour for ":15".
func parseClock(text string) (minutes, period int64, err error) {
	plain := strings.ToUpper(strings.Join(strings.Fields(text), ""))
	switch plain {
	case "":
		return 0, 0, fmt.Errorf("it is missing; give both from and to, or neither for whole days")
	case "24:00", "24:00:00":
		return MinutesPerDay, MinutesPerDay, nil
	}
	if t, err := time.Parse(":04", plain); err == nil {
		return int64(t.Minute()), 60, nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly, "3:04PM", "3PM"} {
		if t, err := time.Parse(layout, plain); err == nil && t.Second() == 0 {
			return int64(t.Hour()*60 + t.Minute()), MinutesPerDay, nil
		}
	}
	return 0, 0, fmt.Errorf(`%q is not a time in whole minutes; write "09:00", "17:30", or ":15" for every hour`, text)
}

// maxDates bounds a list of dates once its ranges are spelt out.
const maxDates = 5000

func parseDates(texts []string) ([]Date, error) {
	var dates []Date
	for _, text := range texts {
		firstText, lastText, ranged := strings.Cut(text, "..")
		first, err := parseDate(firstText)
		last := first
		if err == nil && ranged {
			last, err = parseDate(lastText)
		}
		switch {
		case err != nil:
			return nil, err
		case (first.Year == 0) != (last.Year == 0):
			return nil, fmt.Errorf("%q gives a year at one end only", text)
		case first.Year != 0 && compareDates(last, first) < 0:
			return nil, fmt.Errorf("%q ends before it starts", text)
		}
		for dates = append(dates, first); first != last && len(dates) <= maxDates; dates = append(dates, first) {
			first = first.next()
		}
		if len(dates) > maxDates {
			return nil, fmt.Errorf("more than %d dates; use months or daysOfMonth", maxDates)
		}
	}
	slices.SortFunc(dates, compareDates)
	return slices.Compact(dates), nil
}

// next relies on year 0 being a leap year, so a yearly range takes in February 29.
func (d Date) next() Date {
	year, month, dayOfMonth := calendar(d.Wall() + day).Date()
	if d.Year == 0 {
		year = 0
	}
	return Date{year, month, dayOfMonth}
}

func parseDate(text string) (Date, error) {
	// YAML reads an unquoted date as a timestamp, which some encoders then spell in full.
	plain := strings.TrimSuffix(strings.TrimSpace(text), "T00:00:00Z")
	for _, layout := range []string{"2006-1-2", "2006/1/2", "01-02", "Jan 2", "January 2", "Jan 2, 2006", "January 2, 2006", "2 Jan 2006", "2 January 2006"} {
		if t, err := time.Parse(layout, plain); err == nil {
			return Date{t.Year(), t.Month(), t.Day()}, nil
		}
	}
	return Date{}, fmt.Errorf("%q is not a date; write YYYY-MM-DD, or MM-DD for every year", text)
}
