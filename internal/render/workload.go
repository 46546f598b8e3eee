package render

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/towtank/towtank/internal/capacity"
	"github.com/towtank/towtank/internal/coordinate"
	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/source"
	"github.com/towtank/towtank/internal/spec"
)

// Workload renders the objects of one Workload.
func (r *Renderer) Workload(w *coordinate.Workload) ([]Object, error) {
	meta, doc := w.Intent.Metadata, w.Intent.Doc
	b := r.batch(meta.Namespace+"/"+meta.Name+".yaml", doc.Position, meta)
	add(b, "autoscaling/v2", "HorizontalPodAutoscaler", w.HPA, origin(doc, "scaleOn"))
	add(b, "keda.sh/v1alpha1", "ScaledObject", w.ScaledObject, origin(doc, "scaleOn"))
	add(b, "autoscaling.alibabacloud.com/v1beta1", "CronHorizontalPodAutoscaler", w.CronHPA, origin(doc, "schedules"))
	add(b, "autoscaling.k8s.io/v1", "VerticalPodAutoscaler", w.VPA, origin(doc, "vertical"))
	add(b, "policy/v1", "PodDisruptionBudget", w.Budget, origin(doc, "disruption"))
	b.addAlerts(meta.Name, r.workloadAlerts(w), origin(doc, "scaleOn"))
	return b.objects, b.err
}

// causes names the field of a Workload's spec behind a generated one.
var causes = map[string][]string{
	"minReplicas": {"replicas", "min"}, "minReplicaCount": {"replicas", "min"},
	"maxReplicas": {"replicas", "max"}, "maxReplicaCount": {"replicas", "max"},
	"updatePolicy": {"vertical", "mode"}, "minAllowed": {"vertical", "min"}, "maxAllowed": {"vertical", "max"},
	"controlledValues": {"vertical", "controlledValues"}, "controlledResources": {"vertical", "resources"},
	"fallback": {"keda", "fallback"}, "idleReplicaCount": {"keda", "idleAtZero"},
	"pollingInterval": {"keda", "pollingInterval"}, "cooldownPeriod": {"keda", "cooldown"},
}

// origin maps a generated field to the Workload's, and otherwise to the section that asked for the object.
func origin(doc *source.Document, section string) func([]string) finding.Position {
	at := func(path ...string) finding.Position { return doc.At(slices.Concat([]string{"spec"}, path)...) }
	return func(path []string) finding.Position {
		for i, step := range path {
			switch {
			case step == "metadata" && i == 0:
				return doc.At(path...)
			case step == "behavior":
				return at(path[i:]...)
			case (step == "metrics" || step == "triggers") && i+1 < len(path):
				if !doc.Has("spec", "scaleOn", path[i+1]) && step == "triggers" {
					return at("schedules")
				}
				return at("scaleOn", path[i+1])
			case causes[step] != nil:
				return at(causes[step]...)
			}
		}
		return at(section)
	}
}

// podOwner is as much of a workload's spec as a stand-in or a patch needs.
type podOwner struct {
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	Template struct {
		Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
		Spec     struct {
			Containers []container `json:"containers"`
		} `json:"spec"`
	} `json:"template"`
}

type container struct {
	Name           string                         `json:"name"`
	Resources      spec.Requirements              `json:"resources,omitzero"`
	ReadinessProbe *corev1.Probe                  `json:"readinessProbe,omitempty"`
	ResizePolicy   []corev1.ContainerResizePolicy `json:"resizePolicy,omitempty"`
}

// StandIn renders the target of a Workload whose containers are stated inline. It is simulated and never written.
func StandIn(w *spec.Workload) (Object, error) {
	id, target := coordinate.Candidates(w)[0], w.Spec.Target
	var body podOwner
	body.Selector = &metav1.LabelSelector{MatchLabels: target.Selector}
	if len(target.Selector) == 0 {
		body.Selector.MatchLabels = map[string]string{coordinate.StandInLabel: id.Name}
	}
	body.Template.Metadata.Labels = body.Selector.MatchLabels
	for _, c := range w.Spec.Containers {
		body.Template.Spec.Containers = append(body.Template.Spec.Containers, container{Name: c.Name, Resources: c.Resources})
	}
	if after := w.Spec.ReadyAfter; after != nil {
		body.Template.Spec.Containers[0].ReadinessProbe = &corev1.Probe{InitialDelaySeconds: int32(min(*after, math.MaxInt32))}
	}
	metadata := spec.Metadata{Name: id.Name, Namespace: id.Namespace, Annotations: w.Metadata.Annotations}
	text, err := Document(envelope[podOwner]{cmp.Or(target.APIVersion, "apps/v1"), id.Kind, metadata, body}, "", nil)
	return Object{ID: id, YAML: text, Cause: w.Doc.Position, Origin: func(path []string) finding.Position {
		if i := slices.Index(path, "containers"); i >= 0 {
			return w.Doc.At(slices.Concat([]string{"spec"}, path[i:])...)
		}
		return w.Doc.At("spec", "containers")
	}}, err
}

// resizePatch renders the resizePolicy that a target needs.
func resizePatch(w *coordinate.Workload) (string, error) {
	var body podOwner
	for _, name := range w.RestartOnResize {
		body.Template.Spec.Containers = append(body.Template.Spec.Containers, container{Name: name, ResizePolicy: []corev1.ContainerResizePolicy{
			{ResourceName: capacity.CPU.Name(), RestartPolicy: corev1.NotRequired},
			{ResourceName: capacity.Memory.Name(), RestartPolicy: corev1.RestartContainer},
		}})
	}
	id := w.Target.ID
	text, err := Document(envelope[podOwner]{w.Target.Doc.APIVersion, id.Kind, patchMetadata(w.Target.Doc), body}, "", nil)
	return file("A strategic merge patch: list it under `patches` in the kustomization that holds this "+id.Kind+".", text), err
}
