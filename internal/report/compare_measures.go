package report

import (
	"fmt"

	"github.com/towtank/towtank/internal/sim"
)

// measure reads one figure from a result, or nil where that has none. Its name is the result's JSON field.
type measure[T any] struct {
	name, title string
	unit        unit
	sense       sense
	read        func(*T) *float64
}

// sense says how to take a figure. Less is better of all but the neutral. A healthy
// cluster has some friction, such as pods that wait for a node, and no harm.
type sense int

const (
	neutral sense = iota
	expense
	friction
	harm
)

type unit int

const (
	whole unit = iota
	tenths
	money
	percent
	timespan
)

func (u unit) text(v *float64) string {
	switch {
	case v == nil:
		return "-"
	case u == percent:
		return percentage(*v)
	case u == timespan:
		return duration(int64(*v))
	}
	return fmt.Sprintf([...]string{whole: "%.0f", tenths: "%.1f", money: "%.2f"}[u], *v)
}

func number[N int | int64 | float64](n N) *float64 { return new(float64(n)) }

func workloadMeasures() []measure[sim.WorkloadResult] {
	type of = *sim.WorkloadResult
	return []measure[sim.WorkloadResult]{
		{"requestedCoreHours", "Core-hours", tenths, expense, func(w of) *float64 { return number(w.RequestedCoreHours) }},
		{"minReplicas", "Fewest replicas", whole, neutral, func(w of) *float64 { return number(w.MinReplicas) }},
		{"maxReplicas", "Most replicas", whole, neutral, func(w of) *float64 { return number(w.MaxReplicas) }},
		{"scaleEvents", "Scalings", whole, neutral, func(w of) *float64 { return number(w.ScaleEvents) }},
		{"overRequestCPUPercent", "Over request", percent, friction, func(w of) *float64 { return number(w.OverRequestCPUPercent) }},
		{"unservedCPUPercent", "Unserved", percent, harm, func(w of) *float64 { return number(w.UnservedCPUPercent) }},
		{"oomKills", "OOM kills", whole, harm, func(w of) *float64 { return number(w.OOMKills) }},
		{"evictions", "Evictions", whole, friction, func(w of) *float64 { return number(w.Evictions) }},
		{"pendingPodSeconds", "Pods pending", timespan, friction, func(w of) *float64 { return number(w.PendingPodSeconds) }},
		{"belowFloorSeconds", "Below floor", timespan, harm, func(w of) *float64 { return number(w.BelowFloorSeconds) }},
		{"maxBacklog", "Backlog", whole, friction, func(w of) *float64 { return w.MaxBacklog }},
	}
}

func poolMeasures() []measure[sim.PoolResult] {
	type of = *sim.PoolResult
	return []measure[sim.PoolResult]{
		{"nodeHours", "Node-hours", tenths, expense, func(p of) *float64 { return number(p.NodeHours) }},
		{"maxNodes", "Most nodes", whole, neutral, func(p of) *float64 { return number(p.MaxNodes) }},
		{"cost", "Cost", money, expense, func(p of) *float64 { return p.Cost }},
	}
}

func totalMeasures() []measure[sim.Result] {
	type of = *sim.Result
	type workload = *sim.WorkloadResult
	return []measure[sim.Result]{
		{"requestedCoreHours", "Core-hours", tenths, expense, func(r of) *float64 {
			return sum(r.Workloads, func(w workload) *float64 { return &w.RequestedCoreHours })
		}},
		{"nodeHours", "Node-hours", tenths, expense, func(r of) *float64 {
			return sum(r.Pools, func(p *sim.PoolResult) *float64 { return &p.NodeHours })
		}},
		{"cost", "Cost", money, expense, totalCost},
		{"oomKills", "OOM kills", whole, harm, func(r of) *float64 {
			return sum(r.Workloads, func(w workload) *float64 { return number(w.OOMKills) })
		}},
		{"evictions", "Evictions", whole, friction, func(r of) *float64 {
			return sum(r.Workloads, func(w workload) *float64 { return number(w.Evictions) })
		}},
		{"pendingPodSeconds", "Pods pending", timespan, friction, func(r of) *float64 {
			return sum(r.Workloads, func(w workload) *float64 { return number(w.PendingPodSeconds) })
		}},
		{"unmetExpectations", "Unmet expectations", whole, harm, func(r of) *float64 { return number(r.Unmet) }},
	}
}

// totalCost is nil unless every pool that ran has a price, since a part would pass for the whole.
func totalCost(r *sim.Result) *float64 {
	for _, p := range r.Pools {
		if p.Cost == nil && p.NodeHours > 0 {
			return nil
		}
	}
	return sum(r.Pools, func(p *sim.PoolResult) *float64 { return p.Cost })
}

// sum is nil where no item has a value.
func sum[T any](items []T, read func(*T) *float64) (total *float64) {
	var running float64
	for i := range items {
		if v := read(&items[i]); v != nil {
			running += *v
			total = &running
		}
	}
	running = rounded(running)
	return total
}
