package coordinate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/towtank/towtank/internal/cluster"
	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/schedule"
	"github.com/towtank/towtank/internal/sim/hpa"
	"github.com/towtank/towtank/internal/sim/keda"
	"github.com/towtank/towtank/internal/spec"
)

// schedules carries the windows to the backend, each opening early by what its floor needs.
func (p *planner) schedules(w *Workload) {
	request := schedule.Request{Min: int(w.replicas.Min), Max: int(w.replicas.Max), Today: p.today}
	var leads []string
	for i, stated := range w.Intent.Spec.Schedules {
		floor, _ := stated.Floor() // Loading the intent has checked it.
		lead, why := p.lead(w, i)
		w.Floors, request.Windows = append(w.Floors, floor), append(request.Windows, schedule.Window{Floor: floor, Lead: lead})
		if lead > 0 {
			leads = append(leads, fmt.Sprintf("%s opens %s early%s.", stated.Name, spec.Duration(lead), why))
		}
	}
	if w.refused() {
		return
	}
	carry := p.cronHPA
	if w.ScaledObject != nil {
		carry = p.cronTriggers
	}
	notes, err := carry(w, request, strings.Join(leads, " "))
	if refusal := (*schedule.Error)(nil); errors.As(err, &refusal) {
		w.report(cannotGenerate, w.schedulePath(refusal.Window), refusal.Message, refusal.Fix)
	} else if err != nil {
		w.report(cannotGenerate, []string{"schedules"}, err.Error(), "simplify the schedules")
	}
	for _, note := range notes {
		rule := scheduleInexact
		if !note.Warning {
			rule = rule.As(finding.Note)
		}
		w.report(rule, w.schedulePath(note.Window), note.Message, note.Fix)
	}
	raising := slices.DeleteFunc(request.Windows, func(s schedule.Window) bool { return s.Replicas <= request.Min })
	w.windows = raising
}

func (w *Workload) schedulePath(name string) []string {
	if i := slices.IndexFunc(w.Intent.Spec.Schedules, func(s spec.Schedule) bool { return s.Name == name }); i >= 0 {
		return []string{"schedules", strconv.Itoa(i)}
	}
	return []string{"schedules"}
}

// lead returns how long before a window its floor must be asked for, in whole minutes as cron has them.
func (p *planner) lead(w *Workload, index int) (seconds int64, why string) {
	stated := w.Intent.Spec.Schedules[index]
	var parts []string
	need := func(time int64, what string) {
		if seconds += time; time > 0 {
			parts = append(parts, spec.Duration(time).String()+" "+what)
		}
	}
	if w.ScaledObject != nil {
		ramp, ok := p.ramp(w, int(stated.MinReplicas))
		if !ok {
			w.report(cannotGenerate, []string{"behavior", "scaleUp"}, fmt.Sprintf("KEDA raises a floor through the HPA, and these scale-up limits do not get from %d to %d replicas within a day.",
				w.replicas.Min, stated.MinReplicas), "allow faster scaling up, or lower the floor of "+stated.Name)
		}
		need(ramp, "to scale up")
	}
	if pool := w.Target.Pool(); pool != nil {
		need(pool.BootTime, "for a node")
	}
	need(max(int64(*cmp.Or(w.Intent.Spec.ReadyAfter, new(spec.Duration))), w.Target.ReadyAfter), "for a pod")
	if stated.Lead != nil {
		return ceilDiv(int64(*stated.Lead), 60) * 60, ""
	}
	// Even a pod with no probe takes some seconds.
	if seconds == 0 {
		return 60, ""
	}
	return ceilDiv(seconds, 60) * 60, ": " + strings.Join(parts, ", ")
}

// ramp runs the HPA model from the minimum to a floor, and returns the time that takes.
func (p *planner) ramp(w *Workload, floor int) (seconds int64, ok bool) {
	settings, out := p.cluster.HPASettings(), w.ScaledObject.Spec
	settings.Tolerance = 0 // The trigger asks for enough to clear it.
	behavior := out.Advanced.HPA.Behavior.DeepCopy()
	behavior.ScaleUp.Tolerance = nil
	autoscaler := hpa.New(autoscalingv2.HorizontalPodAutoscalerSpec{MaxReplicas: w.replicas.Max, Behavior: behavior,
		Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
			Target: autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: resource.NewQuantity(1, resource.DecimalSI)}}}},
	}, settings)
	replicas := int(max(w.replicas.Min, 1))
	if w.replicas.Min == 0 || out.IdleReplicaCount != nil {
		seconds = int64(*cmp.Or(out.PollingInterval, new(int32(keda.DefaultPollingInterval))))
	}
	const day = 24 * 60 * 60
	asked := hpa.Observation{Readings: []hpa.Reading{{Value: int64(floor) * 1000}}}
	for replicas < floor && seconds < day {
		seconds += settings.SyncPeriod
		asked.Replicas, asked.StatusReplicas = replicas, replicas
		replicas = autoscaler.Sync(seconds, &asked).To
	}
	return seconds, replicas >= floor
}

func (p *planner) cronTriggers(w *Workload, request schedule.Request, leads string) ([]schedule.Note, error) {
	out := &w.ScaledObject.Spec
	tolerance := p.platform.HPA.Tolerance
	if own := out.Advanced.HPA.Behavior.ScaleUp.Tolerance; own != nil {
		tolerance = own.AsApproximateFloat64()
	}
	plan, err := schedule.KEDA(request, tolerance)
	if leads != "" {
		w.ScaledObject.Reasons.add("triggers."+strconv.Itoa(len(out.Triggers)), "%s", leads)
	}
	for _, t := range plan.Triggers {
		if t.Reason != "" {
			w.ScaledObject.Reasons.add("triggers."+strconv.Itoa(len(out.Triggers)), "%s", t.Reason)
		}
		out.Triggers = append(out.Triggers, cluster.Trigger{Type: "cron", Name: t.Name,
			Metadata: map[string]string{"start": t.Start, "end": t.End, "timezone": t.TimeZone, "desiredReplicas": strconv.Itoa(t.DesiredReplicas)}})
	}
	return plan.Notes, err
}

func (p *planner) cronHPA(w *Workload, request schedule.Request, leads string) ([]schedule.Note, error) {
	w.CronHPA = &Settings[cluster.CronHPASpec]{Name: w.name(w.Intent.Spec.Names.CronHPA)}
	out, target := &w.CronHPA.Spec, schedule.ToWorkload
	if out.ScaleTargetRef = w.reference(); w.HPA != nil {
		out.ScaleTargetRef, target = cluster.Ref{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Name: w.HPA.Name}, schedule.ToHPA
		w.CronHPA.Reasons.add("scaleTargetRef", "Through the HPA, which would undo a count set on the %s.", w.Target.ID.Kind)
	}
	zone := p.cluster.CronHPAZone()
	plan, err := schedule.CronHPA(request, zone, target)
	if err != nil {
		return nil, err
	}
	w.CronHPA.Reasons.add("jobs", "Seconds come first, and times are in %s, the controller's zone. Jobs repeat every minute, since one that fires while replicas are high sets no floor. %s", zone, leads)
	if len(plan.Jobs) == 0 {
		w.CronHPA = nil
		return plan.Notes, nil
	}
	out.ExcludeDates = plan.ExcludeDates
	for i, job := range plan.Jobs {
		if job.Reason != "" {
			w.CronHPA.Reasons.add("jobs."+strconv.Itoa(i), "%s", job.Reason)
		}
		out.Jobs = append(out.Jobs, cluster.CronJob{Name: job.Name, Schedule: job.Schedule, TargetSize: int32(job.TargetSize)})
	}
	if d := p.platform.Delivery; w.HPA != nil && d.Tool == spec.Flux && !d.CanIgnore() {
		w.HPA.Spec.MinReplicas = nil
		w.HPA.Reasons.add("maxReplicas", "No minReplicas: Flux %s cannot ignore it, so the CronHPA alone writes it.", d.Version)
		w.report(scheduleInexact, []string{"schedules"},
			fmt.Sprintf("Flux %s has no ignore rules, so the HPA is written without minReplicas and the CronHPA keeps the minimum of %d. Applying that to a live HPA resets its minimum to 1 for up to 90 s.", d.Version, w.replicas.Min),
			"upgrade to Flux 2.9, or set schedules.backend to keda")
	}
	return plan.Notes, nil
}
