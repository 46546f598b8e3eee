package report

import (
	"slices"
	"strings"

	"github.com/towtank/towtank/internal/finding"
)

func (r Report) text(s style) string {
	var b strings.Builder
	for _, f := range r.Findings {
		b.WriteString(findingText(f, s) + "\n")
	}
	for _, scenario := range r.Scenarios {
		b.WriteString(scenarioText(scenario, s, r.ScenarioAssumptions) + "\n")
		if old := r.Before(scenario); old != nil {
			b.WriteString(comparisonText(old, scenario, s) + "\n")
		}
	}
	b.WriteString(listText(mendedTitle, r.mendedLines(), s))
	b.WriteString(listText("Not checked", foldGaps(r.NotChecked), s))
	b.WriteString(listText("Assumed", r.Assumptions, s))
	b.WriteString(s.paint(bold, r.Tally()+".") + "\n")
	return b.String()
}

// findingText opens with FILE:LINE:, which editors and terminals turn into a link.
func findingText(f finding.Finding, s style) string {
	colour := cyan
	switch f.Severity {
	case finding.Error:
		colour = red
	case finding.Warning:
		colour = yellow
	}
	head := []string{s.paint(bold, plain(f.Position.String())), s.paint(colour, string(f.Severity)), plain(subject(f.Object))}
	head = slices.DeleteFunc(head, func(part string) bool { return part == "" })
	text := strings.Join(head, ": ") + " " + s.paint(faint, "["+f.Rule+"]") + "\n" + s.wrap("  ", f.Message)
	if f.Fix != "" {
		text += s.wrap("  Fix: ", f.Fix)
	}
	return text
}

func listText(title string, items []string, s style) string {
	if len(items) == 0 {
		return ""
	}
	text := s.paint(bold, title+":") + "\n"
	for _, item := range items {
		text += s.wrap("  - ", item)
	}
	return text + "\n"
}
