package report

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/towtank/towtank/internal/sim"
)

// Timeline streams samples as CSV, a row for each workload and HPA sync.
type Timeline struct {
	out *csv.Writer
	row []string
}

// NewTimeline starts a timeline with its heading. Columns may be added at the end, but never moved or renamed.
func NewTimeline(w io.Writer) *Timeline {
	t := &Timeline{out: csv.NewWriter(w)}
	// The writer keeps an error for the calls that follow.
	_ = t.out.Write([]string{
		"scenario", "seconds", "namespace", "workload", "replicas", "ready", "pending", "minReplicas", "maxReplicas", "floor",
		"cpuDemandMillicores", "cpuUsedMillicores", "cpuRequestedMillicores",
		"memoryUsedBytes", "memoryRequestBytes", "memoryLimitBytes", "memoryTargetBytes", "backlog",
	})
	return t
}

// Add writes one row.
func (t *Timeline) Add(s *sim.Sample) error {
	t.row = append(t.row[:0], asText(s.Scenario), strconv.FormatInt(s.Seconds, 10), asText(s.Workload.Namespace), asText(s.Workload.Name))
	for _, n := range [...]int{s.Replicas, s.Ready, s.Pending, s.MinReplicas, s.MaxReplicas, s.Floor} {
		t.row = append(t.row, strconv.Itoa(n))
	}
	for _, n := range [...]int64{s.CPUDemand, s.CPUUsed, s.CPURequested, s.MemoryUsed, s.MemoryRequest, s.MemoryLimit, s.MemoryTarget} {
		t.row = append(t.row, strconv.FormatInt(n, 10))
	}
	t.row = append(t.row, strconv.FormatFloat(s.Backlog, 'f', -1, 64))
	return t.out.Write(t.row)
}

// Flush writes what is buffered, and returns the first error of any write.
func (t *Timeline) Flush() error {
	t.out.Flush()
	return t.out.Error()
}

// asText keeps a spreadsheet from reading a name as a formula.
func asText(name string) string {
	if name != "" {
		switch name[0] {
		case '=', '+', '-', '@', '\t', '\r':
			return "'" + name
		}
	}
	return name
}
