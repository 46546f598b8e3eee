package intent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/towtank/towtank/internal/capacity"
	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/schema"
	"github.com/towtank/towtank/internal/spec"
	"github.com/towtank/towtank/internal/window"
)

// conflict reports a problem that spans fields, at the first of the values that this document states.
func (e *entry) conflict(path, message, fix string, values ...*value) {
	at := e.doc.At("spec")
	for _, v := range values {
		if v != nil && v.origin.File != "" && (v.origin.Layer == e.origin.Layer || e.object.Kind == "Platform") {
			at = v.origin.Position
			break
		}
	}
	e.complain(at, path, message, fix)
}

// checkOrder enforces the schema's @atLeast, resource by resource where it joins two sets of resources.
func (e *entry) checkOrder(path string, v *value) {
	for _, f := range v.field.Fields {
		high, low := v.get(f.Name), v.get(f.AtLeast)
		if high == nil || low == nil {
			continue
		}
		e.checkAbove(path, f.Name, high, f.AtLeast, low)
		for _, key := range high.keys {
			e.checkAbove(path, f.Name+"."+key, high.get(key), f.AtLeast+"."+key, low.get(key))
		}
	}
}

func (e *entry) checkAbove(path, highName string, high *value, lowName string, low *value) {
	h, highErr := resource.ParseQuantity(high.word())
	l, lowErr := resource.ParseQuantity(low.word())
	if highErr == nil && lowErr == nil && h.Cmp(l) < 0 {
		e.conflict(join(path, highName), fmt.Sprintf("%s %s is below %s %s", highName, e.cite(high), lowName, e.cite(low)),
			fmt.Sprintf("raise %s or lower %s", highName, lowName), high, low)
	}
}

// cite spells a value, with its layer if it was not stated in this document.
func (e *entry) cite(v *value) string {
	if v.origin.Layer == e.origin.Layer {
		return v.text
	}
	return v.text + " (" + v.origin.Layer + ")"
}

// checkNames refuses two entries of a list under one name.
func (e *entry) checkNames(path string, list *value) {
	if list.field.Type != schema.List {
		return
	}
	seen := map[string]*value{}
	for i, item := range list.items {
		name := item.get("name")
		if name.word() == "" {
			continue
		}
		key := item.get("namespace").word() + "/" + name.text
		if first := seen[key]; first != nil && list.field.Name != "sidecars" {
			e.conflict(index(path, i)+".name", fmt.Sprintf("%q is already listed at %s", name.text, first.origin.Position), "merge the two or rename one", name)
		}
		seen[key] = name
	}
}

func (e *entry) checkWorkload(body *value) {
	signals, schedules, ceiling := body.get("scaleOn"), body.get("schedules"), body.get("replicas", "max")
	if replicas := body.get("replicas"); len(signals.list()) > 0 && ceiling == nil && (replicas == nil || !replicas.bad) {
		e.conflict("spec.replicas.max", "missing required field", "add replicas: {min: ..., max: ...}; an autoscaler needs a ceiling", replicas, body)
	}
	idle := len(signals.list()) == 0 && len(schedules.list()) == 0 && (body.get("vertical") == nil || body.get("vertical", "enabled").word() == "false")
	if idle && len(e.problems) == 0 {
		e.conflict("spec", "nothing here scales", "add `profile: web`, or scaleOn, schedules or vertical", body)
	}
	for i, s := range signals.list() {
		if c := s.get("container"); c != nil && s.get("cpu") == nil && s.get("memory") == nil && !s.bad {
			e.conflict(index("spec.scaleOn", i)+".container", "only cpu and memory are measured on a container", "remove it", c)
		}
		s.walk(index("spec.scaleOn", i), func(path string, v *value) {
			if q, err := resource.ParseQuantity(v.word()); err == nil && q.IsZero() && (v.field.Definition == "Quantity" || v.field.Name == "memory") {
				e.conflict(path, "a target of zero can never be held", "raise it above zero", v)
			}
		})
	}
	for i, s := range schedules.list() {
		e.checkSchedule(index("spec.schedules", i), s, ceiling)
	}
	e.checkNameLength()
	e.checkVertical(body.get("vertical"))
}

// longestName leaves room for a suffix within Kubernetes' 253 characters and a file name's 255.
const longestName = 240

func (e *entry) checkNameLength() {
	if name := e.tree.get("metadata", "name"); len(name.word()) > longestName {
		e.conflict("metadata.name", fmt.Sprintf("it has %d characters, and the files and objects named after it leave room for %d", len(name.text), longestName),
			"shorten it, and give the long name under target.name", name)
	}
}

func (e *entry) checkVertical(vertical *value) {
	e.checkSizing("spec.vertical", vertical)
	for i, c := range vertical.get("containers").list() {
		e.checkSizing(index("spec.vertical.containers", i), c)
	}
}

func (e *entry) checkSizing(path string, sizing *value) {
	if resources := sizing.get("resources"); resources.empty() {
		e.conflict(path+".resources", "the list is empty", "name cpu or memory, or set enabled: false", resources)
	}
	for _, most := range sizing.get("max").list() {
		if q, err := resource.ParseQuantity(most.word()); err == nil && q.IsZero() {
			e.conflict(path+".max."+most.field.Name, "a ceiling of zero leaves the container nothing", "raise it, or remove it to have it derived", most)
		}
	}
}

func (e *entry) checkSchedule(path string, s, ceiling *value) {
	var schedule spec.Schedule
	if s.sound() && json.Unmarshal(s.appendJSON(nil, literal), &schedule) == nil {
		var mistake *window.FieldError
		if _, err := schedule.Floor(); errors.As(err, &mistake) {
			e.conflict(join(path, mistake.Field), mistake.Message, "", s.get(strings.Split(mistake.Field, ".")...), s)
		}
	}
	if dates := s.get("dates"); dates.empty() {
		e.conflict(path+".dates", "the list is empty", "name a date, or remove `dates` to mean every day, or remove the schedule", dates)
	}
	floor := s.get("minReplicas")
	if floor.word() != "" && ceiling.word() != "" && number(floor) > number(ceiling) {
		e.conflict(path+".minReplicas", fmt.Sprintf("the floor %s is above replicas.max %s", e.cite(floor), e.cite(ceiling)),
			"raise replicas.max to "+floor.text+" or lower the floor", floor, ceiling)
	}
}

// checkBackend wants the Platform to say what carries out schedules, since that cannot be guessed.
func checkBackend(platform *entry, entries []*entry) finding.Problems {
	fix := "add a Platform with spec.schedules.backend: keda or cronhpa, whichever is installed"
	if platform != nil {
		if platform.tree.get("spec", "schedules", "backend") != nil || len(platform.problems) > 0 {
			return nil
		}
		fix = fmt.Sprintf("set spec.schedules.backend in the Platform at %s to keda or cronhpa, whichever is installed", platform.doc.Position)
	}
	for _, e := range entries {
		if schedules := e.tree.get("spec", "schedules"); e.object.Kind == "Workload" && len(schedules.list()) > 0 {
			return finding.Problems{{Position: e.doc.At("spec", "schedules"), Object: e.object, Field: "spec.schedules", Message: "no controller is named for schedules", Fix: fix}}
		}
	}
	return nil
}

func number(v *value) int {
	n, _ := strconv.Atoi(v.text) // The schema has accepted it.
	return n
}

func (e *entry) checkPlatform(body *value) {
	if v := body.get("kubernetes"); v.word() != "" {
		var major, minor int
		if _, _ = fmt.Sscanf(strings.TrimPrefix(v.text, "v"), "%d.%d", &major, &minor); major != 1 || minor < 23 {
			fix := "autoscaling/v2 needs 1.23 or later"
			if major == 1 && minor < 10 {
				fix = fmt.Sprintf(`if a tool dropped a trailing zero, write "1.%d0" in quotes`, minor)
			}
			e.conflict("spec.kubernetes", "Kubernetes "+v.text+" is not supported", fix, v)
		}
	}
	for _, path := range [][]string{{"hpa", "syncPeriod"}, {"vpa", "cpuHalfLife"}, {"vpa", "memoryHalfLife"},
		{"vpa", "memoryAggregationInterval"}, {"clusterAutoscaler", "scanInterval"}, {"delivery", "interval"}} {
		if v := body.get(path...); v.word() != "" && seconds(v) == 0 {
			e.conflict("spec."+strings.Join(path, "."), "a period of zero is not possible", "write at least 1s", v)
		}
	}
	e.checkDelivery(body.get("delivery"))
	for i, pool := range body.get("nodePools").list() {
		e.checkPool(index("spec.nodePools", i), pool)
	}
}

func (e *entry) checkDelivery(d *value) {
	from, path := d.get("source"), d.get("path")
	switch tool := d.get("tool").word(); {
	case from == nil && path == nil:
	case tool == "kubectl" || tool == "terraform":
		e.conflict("spec.delivery", "source and path describe a Flux or Argo CD object, but the tool is "+tool, "set tool, or remove them", from, path)
	case from == nil || path == nil:
		e.conflict("spec.delivery", "source and path go together", "give both for a whole Kustomization or Application, or neither", from, path)
	}
}

func (e *entry) checkPool(path string, pool *value) {
	types := pool.get("instanceTypes")
	if types.empty() {
		e.conflict(path+".instanceTypes", "the list is empty", "name at least one instance type", types)
	}
	for i, t := range types.list() {
		e.checkInstanceType(index(path+".instanceTypes", i), t, pool.get("cloud").word())
	}
	for i, taint := range pool.get("taints").list() {
		if key := taint.get("key"); key.word() != "" && validation.IsQualifiedName(key.text) != nil {
			e.conflict(index(path+".taints", i)+".key", shorten(key.text)+" is not a valid key", "use letters, digits, -, _ and .", key)
		}
	}
	autoscaler := pool.get("autoscaler").word()
	foreign := map[string][]string{"karpenter": {"minNodes", "managedBy"}, "cluster-autoscaler": {"nodeClass", "expireAfter"}}
	for _, name := range foreign[autoscaler] {
		if v := pool.get(name); v != nil && v.origin.File != "" {
			e.conflict(join(path, name), autoscaler+" has no such setting", "remove it", v)
		}
	}
	if bought := pool.get("capacityTypes"); autoscaler == "cluster-autoscaler" && len(bought.list()) > 1 {
		e.conflict(path+".capacityTypes", "a node group is either spot or on-demand", "make two pools, and give the preferred one the higher weight", bought)
	}
	if limits := pool.get("limits"); limits.empty() {
		e.conflict(path+".limits", "no limit is given", "state cpu, memory or nodes, or remove `limits` to have them derived", limits)
	}
	if by := pool.get("managedBy"); by.word() == "terraform" && pool.get("cloud") == nil {
		e.conflict(path+".cloud", "missing required field", "add cloud: aws, gcp or azure, which decides the Terraform variables", by)
	}
}

func (e *entry) checkInstanceType(path string, t *value, cloud string) {
	name := t.get("name")
	if name.word() == "" {
		return
	}
	for _, amount := range []*value{t.get("cpu"), t.get("memory")} {
		if q, err := resource.ParseQuantity(amount.word()); err == nil && q.IsZero() {
			e.conflict(join(path, amount.field.Name), "a node cannot have none", "give its advertised size", amount)
		}
	}
	if t.get("cpu") != nil && t.get("memory") != nil {
		return
	}
	known, ok := capacity.Lookup(name.text)
	if ok && known.Cloud != cmp.Or(cloud, known.Cloud) {
		e.conflict(path, fmt.Sprintf("%s is a type of %s, but the pool's cloud is %s", name.text, known.Cloud, cloud), "change one of them", name)
	}
	if ok {
		return
	}
	var names []string
	for _, instance := range capacity.Catalogue(cloud) {
		names = append(names, instance.Name)
	}
	fix := fmt.Sprintf("describe it as {name: %s, cpu: ..., memory: ..., maxPods: ...}", name.text)
	if near, ok := finding.Nearest(name.text, names); ok {
		fix = fmt.Sprintf("did you mean %q? Otherwise %s", near, fix)
	}
	e.conflict(path, shorten(name.text)+" is not in the catalogue", fix, name)
}
