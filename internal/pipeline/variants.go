package pipeline

import (
	"context"
	"slices"

	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/source"
)

// Variants builds one cluster again and again, each time with another version of one Workload.
// It is safe for concurrent use.
type Variants struct {
	// Stated is the model with the Workload as it is.
	Stated *Model

	around []*source.Document
	opts   Options
	// known holds the rules of the warnings that the stated version draws.
	known map[string]bool
}

// NewVariants takes the stated Workload and the documents around it, which hold no Scenario.
func NewVariants(ctx context.Context, stated *source.Document, around []*source.Document, opts Options) (*Variants, error) {
	opts.Simulation = NoSimulation
	v := &Variants{around: slices.Clip(around), opts: opts, known: map[string]bool{}}
	r, err := Generate(ctx, append(v.around, stated), opts)
	if err != nil {
		return nil, err
	}
	v.Stated = r.Model
	for _, f := range r.Findings {
		v.known[f.Rule] = true
	}
	return v, nil
}

// With returns the model with this version of the Workload, or nil if the policy or a rule refuses it,
// or if a rule warns of something new. What delivery then needs is no reason to refuse it.
func (v *Variants) With(ctx context.Context, workload *source.Document, probes bool) (*Model, error) {
	opts := v.opts
	if probes {
		opts.Simulation = ScenariosAndProbes
	}
	r, err := Generate(ctx, append(v.around, workload), opts)
	if err != nil || r.Failed() {
		return nil, err
	}
	for _, f := range r.Findings {
		remark := slices.ContainsFunc(r.remarks, func(other finding.Finding) bool { return other.Rule == f.Rule })
		if f.Severity == finding.Warning && !v.known[f.Rule] && !remark {
			return nil, nil
		}
	}
	return r.Model, nil
}
