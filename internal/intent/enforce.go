package intent

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	cuejson "cuelang.org/go/encoding/json"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/schema"
	"github.com/towtank/towtank/internal/source"
	"github.com/towtank/towtank/internal/spec"
)

var policyViolation = finding.Rule{
	ID: "policy-violation", Family: "intent", Severity: finding.Error,
	Summary: "A Workload breaks the platform's policy",
	Why:     "The Platform's policy is CUE that binds every Workload after its profile and the defaults are applied. A Workload cannot override or waive it.",
	Fix:     "Change the Workload's line, or ask the platform team to change the policy's.",
}

// Rules returns the rules that this package raises.
func Rules() []finding.Rule { return []finding.Rule{policyViolation} }

// Enforce holds every Workload to the Platform's policy.
func (in *Intent) Enforce() ([]finding.Finding, error) {
	policies, problems := in.policies()
	var found []finding.Finding
	for _, p := range policies {
		var broken []finding.Finding
		var mistakes finding.Problems
		// Each evaluation has the guard's whole allowance, so a large fleet is no runaway.
		err := source.Guard(func() error {
			mistakes = p.compile()
			return nil
		})
		for chunk := range slices.Chunk(in.Workloads, 256) {
			if err == nil && mistakes == nil {
				err = source.Guard(func() error {
					for _, w := range chunk {
						broken = append(broken, p.bind(w, in.final[w])...)
					}
					return nil
				})
			}
		}
		if err != nil {
			return nil, finding.Problems{{Position: p.position(1), Field: "policy", Message: err.Error(), Fix: "simplify the CUE"}}
		}
		found, problems = append(found, broken...), append(problems, mistakes...)
	}
	return found, problems.Err()
}

// breach is a field on which a Workload and a line of policy disagree.
type breach struct {
	path []string
	line int
}

func (p *policy) bind(w *spec.Workload, tree *value) (found []finding.Finding) {
	data, err := cuejson.Extract("workload", tree.appendJSON(nil, bounded))
	if err != nil {
		panic(err) // The JSON is our own.
	}
	bound := p.value.Unify(cuecontext.New().BuildExpr(data))
	var breaches []breach
	for _, err := range cueerrors.Errors(bound.Validate(cue.Concrete(true))) {
		breaches = append(breaches, breach{err.Path(), p.lineOf(err)})
	}
	// One conflict hides what else is missing, so the policy alone is asked as well.
	breaches = slices.Concat(breaches, unmet(bound, tree, nil), unmet(p.value, tree, nil))
	// A failed disjunction is one error for each branch, after a header that has no line.
	slices.SortStableFunc(breaches, func(a, b breach) int {
		if order := slices.Compare(a.path, b.path); order != 0 {
			return order
		}
		return b.line - a.line
	})
	// A missing struct and the missing field within it are one breach.
	for _, b := range slices.CompactFunc(breaches, func(a, b breach) bool {
		n := min(len(a.path), len(b.path))
		return n > 0 && slices.Equal(a.path[:n], b.path[:n])
	}) {
		found = append(found, p.report(w, tree, b))
	}
	return found
}

// unmet finds the fields that the policy would add: it binds the result and supplies nothing.
func unmet(bound cue.Value, v *value, path []string) (breaches []breach) {
	if v.field.Type == schema.List {
		for i, item := range v.items {
			breaches = append(breaches, unmet(bound.LookupPath(cue.MakePath(cue.Index(i))), item, append(slices.Clip(path), strconv.Itoa(i)))...)
		}
		return breaches
	}
	fields, err := bound.Fields(cue.Optional(true))
	for err == nil && fields.Next() {
		name := fields.Selector().Unquoted()
		if child := v.get(name); child == nil && fields.FieldType().ConstraintType() != cue.OptionalConstraint {
			breaches = append(breaches, breach{append(slices.Clip(path), name), fields.Value().Pos().Line()})
		} else if child.list() != nil {
			breaches = append(breaches, unmet(fields.Value(), child, append(slices.Clip(path), name))...)
		}
	}
	return breaches
}

func (p *policy) report(w *spec.Workload, v *value, b breach) finding.Finding {
	var path string
	steps := make([]string, len(b.path))
	for i, step := range b.path {
		steps[i] = strings.Trim(step, `"`)
		if n, err := strconv.Atoi(step); err == nil && n < len(v.list()) {
			v, path = v.items[n], index(path, n)
		} else {
			v, path = v.get(steps[i]), join(path, steps[i])
		}
	}
	state, fix := path+" is not set", "set "+path+" as the policy asks"
	switch {
	case path == "":
		state, fix = "the Workload does not pass", "state the fields that this line reads, or change them"
	case v != nil && v.text != "" && v.origin.Layer != w.Kind:
		state = fmt.Sprintf("%s is %s (%s)", path, v.text, v.origin.Layer)
	case v != nil && v.text != "":
		state = path + " is " + v.text
	case v != nil:
		state = path + " does not pass"
	}
	return policyViolation.At(w.Doc.Object, w.Doc.At(steps...),
		fmt.Sprintf("%s, but the policy at %s says `%s`.", state, p.position(b.line), p.quote(b.line)), fix)
}

// bounded spells amounts as numbers, so that a policy can bound them:
// CPU in cores, memory in bytes (CUE reads 4Gi as a number) and durations in seconds.
func bounded(v *value) string {
	switch v.field.Definition {
	case "CPU", "Memory":
		q := resource.MustParse(v.text) // The schema has accepted it.
		return strconv.FormatFloat(float64(q.MilliValue())/1000, 'f', -1, 64)
	case "Duration":
		return strconv.FormatInt(seconds(v), 10)
	}
	return literal(v)
}
