package report

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/towtank/towtank/internal/sim"
)

// scenarioRows returns a heading and a row for each workload.
func scenarioRows(r *sim.Result) [][]string {
	rows := [][]string{{"Workload", "Replicas", "Scalings", "OOM kills", "Evictions", "Unserved CPU"}}
	for _, w := range r.Workloads {
		rows = append(rows, []string{w.Namespace + "/" + w.Name, fmt.Sprintf("%d-%d", w.MinReplicas, w.MaxReplicas),
			fmt.Sprint(w.ScaleEvents), fmt.Sprint(w.OOMKills), fmt.Sprint(w.Evictions), fmt.Sprintf("%.2f%%", w.UnservedCPUPercent)})
	}
	return rows
}

func scenarioText(r *sim.Result, s style) string {
	var b strings.Builder
	b.WriteString(s.paint(bold, "Scenario "+plain(r.Name)+":") + "\n")
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range scenarioRows(r) {
		fmt.Fprintf(table, "  %s\t%s\n", plain(row[0]), strings.Join(row[1:], "\t"))
	}
	table.Flush()
	return b.String()
}

func scenarioMarkdown(r *sim.Result) string {
	text := "**Scenario " + escapeMarkdown(r.Name) + "**\n\n"
	for i, row := range scenarioRows(r) {
		text += "| " + escapeMarkdown(row[0]) + " | " + strings.Join(row[1:], " | ") + " |\n"
		if i == 0 {
			text += strings.Repeat("|---", len(row)) + "|\n"
		}
	}
	return text
}
