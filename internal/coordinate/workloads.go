package coordinate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/towtank/towtank/internal/cluster"
	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/intent"
	"github.com/towtank/towtank/internal/spec"
)

// planner holds what every step reads: the intent, and the cluster without the generated objects.
type planner struct {
	in       *intent.Intent
	cluster  *cluster.Cluster
	platform *spec.PlatformSpec
	today    time.Time
}

// Workloads derives the settings of every Workload. One that cannot be
// generated faithfully is left out, with an error among the findings.
// Today, which may be zero, only decides whether a one-off date is refused.
func Workloads(in *intent.Intent, c *cluster.Cluster, today time.Time) ([]*Workload, []finding.Finding) {
	p := &planner{in, c, &in.Platform.Spec, today}
	all := make([]*Workload, len(in.Workloads))
	owners := map[*cluster.Workload]*Workload{}
	for i, stated := range in.Workloads {
		w := &Workload{Intent: stated}
		all[i] = w
		if p.findTarget(w); w.Target != nil {
			p.checkOwnership(w, owners)
			p.checkPool(w)
		}
		if !w.refused() {
			p.horizontal(w)
			p.vertical(w)
			p.budget(w)
		}
	}
	planned := slices.DeleteFunc(slices.Clone(all), (*Workload).refused)
	p.fitCeilings(planned)
	for _, w := range planned {
		p.settleVertical(w)
		p.share(w)
	}
	var found []finding.Finding
	for _, w := range all {
		found = append(found, w.findings...)
	}
	return planned, found
}

func (w *Workload) refused() bool {
	return slices.ContainsFunc(w.findings, func(f finding.Finding) bool { return f.Severity == finding.Error })
}

// Candidates returns the identities that a Workload's target may have.
func Candidates(w *spec.Workload) []finding.Object {
	kinds := []string{"Deployment", "StatefulSet"}
	if kind := w.Spec.Target.Kind; kind != "" {
		kinds = []string{kind}
	}
	ids := make([]finding.Object, len(kinds))
	for i, kind := range kinds {
		ids[i] = finding.Object{Kind: kind, Namespace: w.Metadata.Namespace, Name: w.TargetName()}
	}
	return ids
}

// Targets returns the inputs that match a Workload's target; one is right.
func Targets(w *spec.Workload, c *cluster.Cluster) (found []*cluster.Workload) {
	for _, id := range Candidates(w) {
		if target := c.Workload(id); target != nil {
			found = append(found, target)
		}
	}
	return found
}

func (p *planner) findTarget(w *Workload) {
	switch found := Targets(w.Intent, p.cluster); {
	case len(found) == 0:
		p.reportMissing(w)
	case len(found) > 1:
		w.report(targetNotFound, []string{"target"}, fmt.Sprintf("Both %s and %s are among the inputs.", found[0].ID, found[1].ID),
			"say which with target: {kind: "+found[0].ID.Kind+"}", found[0].ID, found[1].ID)
	case found[0].Unresolved:
		w.report(targetNotFound, []string{"target"}, fmt.Sprintf("%s has a placeholder where a count or an amount belongs, so nothing can be derived from it.", found[0].ID),
			"substitute the variables first, or leave it out of the inputs and state `containers`", found[0].ID)
	default:
		w.Target = found[0]
	}
}

func (p *planner) reportMissing(w *Workload) {
	ids := Candidates(w.Intent)
	for _, doc := range p.in.Objects {
		if slices.Contains(ids, doc.Object) {
			w.report(targetNotFound, []string{"target"}, fmt.Sprintf("%s at %s lists no containers that can be read.", doc.Object, doc.Position),
				"give its whole manifest, or state `containers` in the Workload", doc.Object)
			return
		}
	}
	w.report(targetNotFound, []string{"target"}, fmt.Sprintf("No %s %s is among the inputs, so its containers are unknown.",
		cmp.Or(w.Intent.Spec.Target.Kind, "Deployment or StatefulSet"), ids[0].Key()), p.nearestTarget(w.Intent))
}

func (p *planner) nearestTarget(w *spec.Workload) string {
	var names []string
	for _, other := range p.cluster.Workloads {
		switch id := other.ID; {
		case id.Name == w.TargetName() && id.Namespace == w.Metadata.Namespace:
			return fmt.Sprintf("did you mean %s? Then add target: {kind: %s}", id, id.Kind)
		case id.Name == w.TargetName():
			return fmt.Sprintf("did you mean %s? Then change metadata.namespace", id)
		case id.Namespace == w.Metadata.Namespace:
			names = append(names, id.Name)
		}
	}
	fix := "add its manifest to the inputs, or state `containers` in the Workload"
	if near, ok := finding.Nearest(w.TargetName(), names); ok {
		return fmt.Sprintf("did you mean %q? Otherwise %s", near, fix)
	}
	return fix
}

// checkOwnership refuses a target that something else scales.
func (p *planner) checkOwnership(w *Workload, owners map[*cluster.Workload]*Workload) {
	t := w.Target
	if first, taken := owners[t]; taken {
		w.report(targetShared, []string{"target"}, fmt.Sprintf("%s at %s also scales %s, and their autoscalers would undo each other.",
			first.Intent.Doc.Object, first.Intent.Doc.Position, t.ID), "merge the two Workloads", first.Intent.Doc.Object)
	}
	owners[t] = w
	for _, o := range slices.Concat(objects(t.HPAs, func(h *cluster.HPA) *cluster.Object { return &h.Object }),
		objects(t.ScaledObjects, func(s *cluster.ScaledObject) *cluster.Object { return &s.Object }),
		objects(t.CronHPAs, func(c *cluster.CronHPA) *cluster.Object { return &c.Object }),
		objects(t.VPAs, func(v *cluster.VPA) *cluster.Object { return &v.Object })) {
		w.findings = append(w.findings, handWritten.At(o.ID, o.Doc.At(),
			fmt.Sprintf("This hand-written autoscaler acts on %s, which the Workload at %s also scales, so the two would not be coordinated.", t.ID, w.Intent.Doc.Position),
			"run `towtank import` to carry its settings and name into the Workload, then delete it from the repository", t.ID, w.Intent.Doc.Object))
	}
}

func objects[T any](items []T, object func(T) *cluster.Object) []*cluster.Object {
	all := make([]*cluster.Object, len(items))
	for i, item := range items {
		all[i] = object(item)
	}
	return all
}

func (p *planner) checkPool(w *Workload) {
	name := w.Intent.Spec.NodePool
	if name == "" {
		return
	}
	var known []string
	for _, pool := range p.cluster.Pools {
		known = append(known, pool.ID.Name)
	}
	if pool := p.cluster.Pool(name); pool == nil {
		w.report(cannotGenerate, []string{"nodePool"}, fmt.Sprintf("There is no node pool %q.", name), finding.Suggest(name, known, "add it to the Platform's nodePools"))
	} else if !pool.Admits(w.Target) {
		w.report(cannotGenerate, []string{"nodePool"}, fmt.Sprintf("The labels or taints of pool %q keep the pods of %s off its nodes.", name, w.Target.ID),
			"give the pods a matching nodeSelector and tolerations, or choose another pool", pool.ID)
	}
}

// container finds a container that intent names, or refuses the Workload.
func (w *Workload) container(name string, path ...string) int {
	var known []string
	for _, i := range w.Target.Running() {
		if w.Target.Containers[i].Name == name {
			return i
		}
		known = append(known, w.Target.Containers[i].Name)
	}
	w.report(cannotGenerate, path, fmt.Sprintf("%s runs no container %q.", w.Target.ID, name), finding.Suggest(name, known, fmt.Sprintf("name one of %q", known)))
	return -1
}

// reference names the target as a scaler must, in the API version that is served today.
func (w *Workload) reference() cluster.Ref {
	ref := cluster.Ref{APIVersion: w.Target.Doc.APIVersion, Kind: w.Target.ID.Kind, Name: w.Target.ID.Name}
	if w.Target.Group == "apps" || w.Target.Group == "extensions" {
		ref.APIVersion = "apps/v1"
	}
	return ref
}

func (w *Workload) name(override string) string { return cmp.Or(override, w.Intent.Metadata.Name) }

func (p *planner) budget(w *Workload) {
	stated := w.Intent.Spec.Disruption
	if stated == nil {
		stated = intent.DefaultDisruption()
	}
	// With two budgets on one pod, the API server refuses every eviction.
	if !stated.On() || len(w.Target.Budgets) > 0 || !w.Target.Scalable() || w.Target.Selector == nil {
		return
	}
	if _, unknown := w.Target.Selector.MatchLabels[StandInLabel]; unknown {
		w.report(layerLeftOut.As(finding.Note), []string{"containers"}, "No PodDisruptionBudget is written, because the labels of the pods are not known.",
			"state them under target.selector, or set disruption.enabled to false")
		return
	}
	w.Budget = &Settings[policyv1.PodDisruptionBudgetSpec]{Name: w.name(w.Intent.Spec.Names.DisruptionBudget),
		Spec: policyv1.PodDisruptionBudgetSpec{Selector: w.Target.Selector, MaxUnavailable: new(intstr.Parse(stated.MaxUnavailable))}}
	if w.Budget.Spec.MaxUnavailable.Type == intstr.String {
		w.Budget.Reasons.add("maxUnavailable", "Rounds up, so a node can drain even at the fewest replicas.")
	}
	if p.platform.Kubernetes.AtLeast(1, 27) {
		w.Budget.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	}
}

// StandInLabel selects the pods of a stand-in whose real labels are not known.
const StandInLabel = "towtank.dev/stand-in"
