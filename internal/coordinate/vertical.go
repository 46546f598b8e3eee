package coordinate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/towtank/towtank/internal/capacity"
	"github.com/towtank/towtank/internal/cluster"
	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/sim/vpa"
	"github.com/towtank/towtank/internal/spec"
)

// bound is the range in which the VPA may move one request of one container.
type bound struct {
	container int
	resource  capacity.Resource
	values    string
	request   int64
	// least and wanted come from intent or the defaults; most is wanted after the cluster's limits.
	least, wanted, most int64
	// stated marks a wanted value from intent, at path.
	stated          bool
	path            []string
	whyLeast, limit string
}

// vertical scopes the VPA to what no HPA divides by, and gives each request its wanted range.
func (p *planner) vertical(w *Workload) {
	v := w.Intent.Spec.Vertical
	if v == nil || !v.On() {
		return
	}
	if w.Target.DaemonSet() {
		w.report(cannotGenerate, []string{"vertical"}, "A VPA would grow a DaemonSet's pod on every node at once, and a pod that no longer fits its node stays pending: no node is added for it.",
			"set the DaemonSet's requests by hand, and remove this Workload")
		return
	}
	for i, own := range v.Containers {
		path := []string{"vertical", "containers", strconv.Itoa(i)}
		if c := w.container(own.Name, path...); c >= 0 && own.On() && w.Target.Pod.Containers[c].Role != capacity.Regular {
			w.report(cannotGenerate, path, fmt.Sprintf("%q is a native sidecar, which a VPA does not manage.", own.Name), "remove the entry")
		}
	}
	for i, c := range w.Target.Containers {
		own := slices.IndexFunc(v.Containers, func(own spec.ContainerSizing) bool { return own.Name == c.Name })
		switch {
		case w.Target.Pod.Containers[i].Role != capacity.Regular:
		case own >= 0 && v.Containers[own].On():
			p.size(w, i, v.Containers[own].Sizing, []string{"vertical", "containers", strconv.Itoa(own)})
		case own < 0 && c.InjectedBy == "":
			p.size(w, i, spec.Sizing{}, []string{"vertical"})
		}
	}
	if len(w.bounds) == 0 && len(w.findings) == 0 {
		w.report(layerLeftOut.As(finding.Note), []string{"vertical"}, "No VPA is written: the HPA divides by every request that it could change.",
			"give a target as a quantity, such as memory: 400Mi, or set vertical.enabled to false")
	}
}

// size adds the bounds of one container, whose own settings lie over the pod's.
func (p *planner) size(w *Workload, container int, own spec.Sizing, path []string) {
	v, name := w.Intent.Spec.Vertical, w.Target.Containers[container].Name
	resources, insisted := own.Resources, own.Resources != nil
	if resources == nil {
		resources, insisted = v.Resources, p.in.States(w.Intent, "vertical", "resources")
	}
	for r := range capacity.NumResources {
		if resources != nil && !slices.Contains(resources, r.String()) {
			continue
		}
		if w.divided[r] && (!insisted || v.Mode != vpa.Off) {
			if insisted && !w.refused() {
				w.report(cannotGenerate, append(path, "resources"),
					fmt.Sprintf("The HPA divides by the %[1]s request, so a VPA that changes it would move the replica count at constant load.", r),
					fmt.Sprintf("take %[1]s out of `resources`, or give the %[1]s target in scaleOn as a quantity", r))
			}
			continue
		}
		b := bound{container: container, resource: r, path: append(slices.Clip(path), "max"), values: cmp.Or(own.ControlledValues, v.ControlledValues, cluster.RequestsAndLimits)}
		if b.derive(w.Target, own.Min.Stated().Or(v.Min.Stated())[r], own.Max.Stated().Or(v.Max.Stated())[r]) {
			w.bounds = append(w.bounds, b)
			continue
		}
		w.report(layerLeftOut, path, fmt.Sprintf("The VPA leaves the %s of container %q alone: it has no request or limit from which to derive a ceiling.", r, name),
			fmt.Sprintf("give the container a %[1]s request, or state vertical.max.%[1]s", r))
	}
}

// derive fills in the defaults, and reports whether there is a ceiling.
func (b *bound) derive(t *cluster.Workload, least, most capacity.Amount) bool {
	declared := t.Pod.Containers[b.container]
	request, limit := declared.Requests[b.resource].Value, declared.Limits[b.resource].Value
	b.request, b.least, b.stated = request, least.Value, most.Set
	b.wanted = most.Or(capacity.Of(max(limit, 2*request, b.least))).Value
	b.most = b.wanted
	if !least.Set && b.resource == capacity.Memory && limit > 0 && b.values == cluster.RequestsAndLimits {
		b.least, b.whyLeast = request, "The limit follows the request and samples miss short peaks, so neither goes below what is declared."
	}
	for _, lr := range t.Namespace.LimitRanges {
		// Under a fixed limit, a small request breaks the ratio and the pod is refused.
		if ratio := lr.Container.MaxRatio[b.resource].Value; ratio > 0 && b.values == cluster.RequestsOnly {
			if needed := (limit*1000 + ratio - 1) / ratio; needed > b.least {
				b.least, b.whyLeast = needed, "Keeps the limit within the ratio that LimitRange "+lr.ID.Name+" allows."
			}
		}
	}
	return b.wanted > 0
}

// vpaSpec writes the bounds as they stand, with the reasons for them.
func (w *Workload) vpaSpec() (out cluster.VPASpec, reasons Reasons) {
	v := w.Intent.Spec.Vertical
	out = cluster.VPASpec{TargetRef: new(w.reference()), UpdatePolicy: &cluster.UpdatePolicy{UpdateMode: v.Mode}}
	if v.MinReplicas > 0 {
		out.UpdatePolicy.MinReplicas = &v.MinReplicas
	}
	var policies []cluster.ContainerPolicy
	var scope []corev1.ResourceName
	for _, b := range w.bounds {
		name, r := w.Target.Containers[b.container].Name, b.resource
		if len(policies) == 0 || policies[len(policies)-1].ContainerName != name {
			policies = append(policies, cluster.ContainerPolicy{ContainerName: name, ControlledValues: b.values, MinAllowed: corev1.ResourceList{}, MaxAllowed: corev1.ResourceList{}})
		}
		policy, at := &policies[len(policies)-1], "resourcePolicy.containerPolicies."+strconv.Itoa(len(policies)-1)
		policy.ControlledResources = append(policy.ControlledResources, r.Name())
		if !slices.Contains(scope, r.Name()) {
			scope = append(scope, r.Name())
		}
		if policy.MaxAllowed[r.Name()] = r.Quantity(b.most); b.limit != "" {
			reasons.add(at+".maxAllowed."+r.String(), "The most that fits %s.", b.limit)
		} else if !b.stated {
			reasons.add(at+".maxAllowed."+r.String(), "The larger of the declared limit and twice the request.")
		}
		if b.least > 0 {
			if policy.MinAllowed[r.Name()] = r.Quantity(min(b.least, b.most)); b.whyLeast != "" {
				reasons.add(at+".minAllowed."+r.String(), "%s", b.whyLeast)
			}
		}
	}
	for r := range capacity.NumResources {
		if w.divided[r] && !slices.Contains(scope, r.Name()) {
			reasons.add("resourcePolicy.containerPolicies.0.controlledResources", "Not %s: the HPA divides by that request.", r)
		}
	}
	reasons.add("resourcePolicy.containerPolicies."+strconv.Itoa(len(policies)), "Any other container, such as an injected sidecar, is left alone.")
	policies = append(policies, cluster.ContainerPolicy{ContainerName: "*", Mode: vpa.Off, ControlledResources: scope})
	out.ResourcePolicy.ContainerPolicies = policies
	return out, reasons
}

// settleVertical writes the VPA once the ceilings fit, and says where that cost something.
func (p *planner) settleVertical(w *Workload) {
	if len(w.bounds) == 0 {
		return
	}
	w.VPA = &Settings[cluster.VPASpec]{Name: w.name(w.Intent.Spec.Names.VPA)}
	w.VPA.Spec, w.VPA.Reasons = w.vpaSpec()
	for _, b := range w.bounds {
		c, r := w.Target.Containers[b.container], b.resource
		declared := w.Target.Pod.Containers[b.container]
		stuck := r == capacity.Memory && b.most <= b.request
		if b.limit != "" && (b.stated || stuck) {
			message := fmt.Sprintf("The %s ceiling of container %q is %s, not %s: no more fits %s.", r, c.Name, r.Format(b.most), r.Format(b.wanted), b.limit)
			if stuck {
				message += " That is its present request, so it cannot grow out of an OOM kill."
			}
			w.report(ceilingLowered, b.path, message, fmt.Sprintf("make room there, or state vertical.max.%s: %s", r, r.Format(b.most)))
		}
		if r == capacity.Memory && p.wantsRestart(w, declared) && !c.RestartOnResize[r] && c.InjectedBy == "" {
			w.RestartOnResize = append(w.RestartOnResize, c.Name)
		}
	}
	if w.RestartOnResize != nil {
		w.report(patchNotApplied, []string{"vertical", "mode"}, fmt.Sprintf("%s has no resizePolicy that restarts %s when memory is resized in place%s.",
			w.Target.ID, strings.Join(w.RestartOnResize, ", "), map[bool]string{false: ", and without one Kubernetes 1.33 refuses to lower a memory limit"}[w.Intent.Spec.Vertical.RestartOnMemoryResize]),
			"patch it with "+w.ResizePatchPath()+" from the output")
	}
}

func (p *planner) wantsRestart(w *Workload, declared capacity.Container) bool {
	v := w.Intent.Spec.Vertical
	return w.ResizesInPlace() && (v.RestartOnMemoryResize || p.platform.Kubernetes.Minor == 33 && declared.Limits[capacity.Memory].Set)
}

// ResizesInPlace reports whether the VPA changes running pods without replacing them.
func (w *Workload) ResizesInPlace() bool {
	return w.VPA != nil && slices.Contains([]string{vpa.InPlace, vpa.InPlaceOrRecreate}, w.VPA.Spec.UpdatePolicy.UpdateMode)
}

// ResizePatchPath is where the output holds the patch for RestartOnResize.
func (w *Workload) ResizePatchPath() string {
	return DeliveryFolder + "resize-policy/" + w.Intent.Doc.Object.Key() + ".yaml"
}
