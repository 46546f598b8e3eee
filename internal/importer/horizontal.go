package importer

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/towtank/towtank/internal/capacity"
	"github.com/towtank/towtank/internal/cluster"
	"github.com/towtank/towtank/internal/sim/hpa"
	"github.com/towtank/towtank/internal/sim/keda"
	"github.com/towtank/towtank/internal/spec"
)

func (im *importer) describeHPA(s *Service, h *cluster.HPA) {
	out := &s.draft.Spec
	out.Names.HPA = s.adopt(&h.Object)
	out.Replicas = spec.Replicas{Min: h.Spec.MinReplicas, Max: h.Spec.MaxReplicas}
	out.Behavior = im.behavior(h.Spec.Behavior)
	if *h.Spec.MinReplicas == 0 && !im.cluster.HPASettings().ScaleToZero {
		im.need("true", "hpa", "featureGates", "HPAScaleToZero")
	}
	for _, m := range h.ResourceMetrics() {
		out.ScaleOn = append(out.ScaleOn, s.usage(m))
	}
	for _, m := range h.Spec.Metrics {
		if signal, ok := customSignal(m); ok {
			out.ScaleOn = append(out.ScaleOn, signal)
		}
	}
}

func (s *Service) usage(m cluster.ResourceMetric) (signal spec.Signal) {
	target := m.Resource.Format(m.AverageValue)
	if m.Utilization > 0 {
		target = fmt.Sprintf("%d%%", m.Utilization)
	} else if m.Resource == capacity.CPU && m.AverageValue >= 10_000 {
		// Intent takes a bare number of this size for a percentage without its sign.
		target = fmt.Sprintf("%dm", m.AverageValue)
	}
	if m.Resource == capacity.CPU {
		signal.CPU = target
	} else {
		signal.Memory = target
	}
	// Unless it is told otherwise, intent measures the main container of a pod with sidecars.
	w, implied := s.workload, ""
	if w != nil && w.HasSidecars() {
		implied = w.Containers[w.MainContainer()].Name
	}
	if m.Container != implied || w == nil {
		signal.Container = cmp.Or(m.Container, spec.WholePod)
	}
	return signal
}

func customSignal(m autoscalingv2.MetricSpec) (spec.Signal, bool) {
	metric := func(id autoscalingv2.MetricIdentifier, target autoscalingv2.MetricTarget) spec.ExternalMetric {
		out := spec.ExternalMetric{MetricID: spec.MetricID{Metric: id.Name}, AverageValue: quantity(target.AverageValue)}
		if id.Selector != nil {
			out.Selector = id.Selector.MatchLabels
		}
		if out.AverageValue == "" || target.Type == autoscalingv2.ValueMetricType && target.Value != nil {
			out.Value, out.AverageValue = quantity(target.Value), ""
		}
		return out
	}
	switch {
	case m.Pods != nil:
		pods := metric(m.Pods.Metric, m.Pods.Target)
		return spec.Signal{Pods: &spec.PodsMetric{MetricID: pods.MetricID, AverageValue: pods.AverageValue}}, true
	case m.Object != nil:
		about := m.Object.DescribedObject
		return spec.Signal{Object: &spec.ObjectMetric{
			ExternalMetric:  metric(m.Object.Metric, m.Object.Target),
			DescribedObject: spec.DescribedObject{APIVersion: cmp.Or(about.APIVersion, "v1"), Kind: about.Kind, Name: about.Name},
		}}, true
	case m.External != nil:
		return spec.Signal{External: new(metric(m.External.Metric, m.External.Target))}, true
	}
	return spec.Signal{}, false
}

func quantity(q *resource.Quantity) string {
	if q == nil {
		return ""
	}
	return q.String()
}

// behavior returns both directions in full, and asks the Platform for the gate that a tolerance needs.
func (im *importer) behavior(b *autoscalingv2.HorizontalPodAutoscalerBehavior) spec.Behavior {
	full := im.fullBehavior(b)
	if (full.ScaleUp.Tolerance != "" || full.ScaleDown.Tolerance != "") && !im.cluster.HPASettings().ConfigurableTolerance {
		im.need("true", "hpa", "featureGates", "HPAConfigurableTolerance")
	}
	return full
}

func (im *importer) fullBehavior(b *autoscalingv2.HorizontalPodAutoscalerBehavior) spec.Behavior {
	b = hpa.WithDefaults(autoscalingv2.HorizontalPodAutoscalerSpec{Behavior: cmp.Or(b, &autoscalingv2.HorizontalPodAutoscalerBehavior{})}).Behavior
	direction := func(r *autoscalingv2.HPAScalingRules) spec.Direction {
		d := spec.Direction{
			StabilizationWindowSeconds: cmp.Or(r.StabilizationWindowSeconds, new(int32(im.cluster.HPASettings().DownscaleStabilization))),
			SelectPolicy:               string(*r.SelectPolicy),
		}
		for _, p := range r.Policies {
			d.Policies = append(d.Policies, spec.Policy{Type: string(p.Type), Value: p.Value, PeriodSeconds: p.PeriodSeconds})
		}
		// Their order has no effect.
		slices.SortFunc(d.Policies, func(a, b spec.Policy) int {
			return cmp.Or(cmp.Compare(b.Type, a.Type), cmp.Compare(a.PeriodSeconds, b.PeriodSeconds), cmp.Compare(a.Value, b.Value))
		})
		if r.Tolerance != nil {
			d.Tolerance = strconv.FormatFloat(float64(r.Tolerance.MilliValue())/1000, 'f', -1, 64)
		}
		return d
	}
	return spec.Behavior{ScaleUp: direction(b.ScaleUp), ScaleDown: direction(b.ScaleDown)}
}

func (im *importer) describeScaledObject(s *Service, o *cluster.ScaledObject) {
	out, bounds := &s.draft.Spec, o.Bounds()
	out.Names.ScaledObject, out.Names.HPA = s.adopt(&o.Object), o.Spec.Advanced.HPA.Name
	out.Replicas = spec.Replicas{Min: &bounds.Min, Max: bounds.Max}
	out.Behavior = im.behavior(o.Spec.Advanced.HPA.Behavior)
	for _, m := range o.ResourceMetrics() {
		out.ScaleOn = append(out.ScaleOn, s.usage(m))
	}
	for _, t := range o.Spec.Triggers {
		if t.Type != "cpu" && t.Type != "memory" && (t.Type != "cron" || !im.describeCron(s, t)) {
			out.ScaleOn = append(out.ScaleOn, triggerSignal(t))
		}
	}
	settings := kedaSettings(o)
	implied := slices.ContainsFunc(out.ScaleOn, spec.Signal.NeedsKEDA) || len(out.Schedules) > 0 && im.backend == spec.BackendKEDA
	if settings != (spec.KEDA{}) || !implied {
		out.KEDA = &settings
	}
}

// kedaSettings returns those that have an effect and are not KEDA's defaults.
func kedaSettings(o *cluster.ScaledObject) (k spec.KEDA) {
	least := o.Bounds().Min
	k.IdleAtZero = least > 0 && o.Spec.IdleReplicaCount != nil && *o.Spec.IdleReplicaCount == 0
	period := func(seconds *int32, usual int32) *spec.Duration {
		if seconds == nil || *seconds == usual || least > 0 && !k.IdleAtZero {
			return nil
		}
		return new(spec.Duration(*seconds))
	}
	k.PollingInterval, k.Cooldown = period(o.Spec.PollingInterval, keda.DefaultPollingInterval), period(o.Spec.CooldownPeriod, keda.DefaultCooldownPeriod)
	if f := o.Spec.Fallback; f != nil {
		k.Fallback = &spec.Fallback{Replicas: f.Replicas, FailureThreshold: f.FailureThreshold, Behavior: f.Behavior}
	}
	return k
}

// triggerSignal uses the short form of a queue or a query where that says the same, and else passes the trigger on.
func triggerSignal(t cluster.Trigger) spec.Signal {
	base := spec.TriggerBase{Name: t.Name, Authentication: authentication(t), Metadata: map[string]string{}}
	maps.Copy(base.Metadata, t.Metadata)
	raw := spec.Signal{Trigger: &spec.RawTrigger{Type: t.Type, TriggerBase: base}}
	if t.MetricType != "" && t.MetricType != string(autoscalingv2.AverageValueMetricType) {
		raw.Trigger.MetricType = t.MetricType
		return raw
	}
	keys, known := keda.LookupType(t.Type)
	perPod, badTarget := strconv.ParseFloat(t.Metadata[keys.TargetKey], 64)
	activation, badActivation := strconv.ParseFloat(cmp.Or(t.Metadata[keys.ActivationKey], "0"), 64)
	if !known || badTarget != nil || badActivation != nil || !(perPod > 0 && perPod <= 1e9 && activation >= 0 && activation <= 1e9) {
		return raw
	}
	base.Metadata = maps.Clone(base.Metadata)
	take := func(key string) string {
		defer delete(base.Metadata, key)
		return base.Metadata[key]
	}
	take(keys.TargetKey)
	take(keys.ActivationKey)
	whole := perPod == math.Trunc(perPod) && activation == math.Trunc(activation)
	switch {
	case t.Type == "prometheus":
		query := &spec.QueryTrigger{ServerAddress: take("serverAddress"), Query: take("query"), PerPod: perPod, Activation: activation, TriggerBase: base}
		if len(query.Metadata) == 0 {
			query.Metadata = nil
		}
		return spec.Signal{Prometheus: query}
	case whole && slices.Contains(queueTypes(), t.Type) && (t.Type != "rabbitmq" || take("mode") == "QueueLength"):
		return spec.Signal{Queue: &spec.QueueTrigger{Type: t.Type, PerPod: int64(perPod), Activation: int64(activation), TriggerBase: base}}
	}
	return raw
}

func queueTypes() []string {
	return []string{"aws-sqs-queue", "rabbitmq", "kafka", "azure-servicebus", "redis"}
}

func authentication(t cluster.Trigger) string {
	switch ref := t.AuthenticationRef; {
	case ref == nil:
		return ""
	case ref.Kind == "ClusterTriggerAuthentication":
		return ref.Kind + "/" + ref.Name
	default:
		return ref.Name
	}
}
