package cluster

import (
	"math/big"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/towtank/towtank/internal/capacity"
	"github.com/towtank/towtank/internal/sim/vpa"
)

// The values of controlledValues.
const (
	RequestsAndLimits = "RequestsAndLimits"
	RequestsOnly      = "RequestsOnly"
)

// Decides returns the part of the spec that the simulated controller takes.
func (v *VPA) Decides() vpa.Spec {
	return vpa.Spec{UpdatePolicy: v.Spec.UpdatePolicy, ResourcePolicy: v.Spec.ResourcePolicy}
}

// Mode returns the update mode in effect: Auto and an unset one are Recreate.
func (v *VPA) Mode() vpa.Mode {
	if mode := v.Decides().Mode(); mode != vpa.Auto {
		return mode
	}
	return vpa.Recreate
}

// Policy returns a container's policy and its index: the one of its name, else `*`, else an empty one and -1.
func (v *VPA) Policy(container string) (ContainerPolicy, int) {
	policy := v.Spec.ResourcePolicy.For(container)
	return policy, slices.IndexFunc(v.Spec.ResourcePolicy.ContainerPolicies, func(p ContainerPolicy) bool { return p.ContainerName == policy.ContainerName })
}

// Resizes reports whether the VPA changes one request of a container of its target. It manages regular containers only.
func (v *VPA) Resizes(container int, r capacity.Resource) bool {
	if v.Target == nil || v.Mode() == vpa.Off || v.Target.Pod.Containers[container].Role != capacity.Regular {
		return false
	}
	policy, _ := v.Policy(v.Target.Containers[container].Name)
	return policy.Controls(r)
}

// VPA returns the one that changes the workload's pods, or nil.
func (w *Workload) VPA() *VPA {
	if len(w.VPAs) == 0 || w.VPAs[0].Mode() == vpa.Off {
		return nil
	}
	return w.VPAs[0]
}

// Ceiling is the largest pod that a workload can have.
type Ceiling struct {
	// Pod has each request at the most that the VPA may set, and never below the template's, with limits scaled to match.
	Pod capacity.Pod
	// Unbounded marks a resource that has no ceiling in some container; Pod then has that container's own amounts.
	Unbounded [capacity.NumResources]bool
}

// Ceiling returns the workload's pod at its VPA's ceiling, or as it is if it has no VPA.
func (c *Cluster) Ceiling(w *Workload) Ceiling {
	ceiling, v := Ceiling{Pod: w.Pod}, w.VPA()
	if v == nil {
		return ceiling
	}
	ceiling.Pod.Containers = slices.Clone(w.Pod.Containers)
	for i := range ceiling.Pod.Containers {
		container := &ceiling.Pod.Containers[i]
		policy, _ := v.Policy(w.Containers[i].Name)
		for r := range capacity.NumResources {
			if !v.Resizes(i, r) {
				continue
			}
			request, limit := container.Requests[r].Value, container.Limits[r].Value
			most := c.mostRequest(w, policy, r, request, limit)
			ceiling.Unbounded[r] = ceiling.Unbounded[r] || !most.Set
			if most.Value <= request {
				continue
			}
			if container.Requests[r] = most; limit > 0 && policy.ControlledValues != RequestsOnly {
				container.Limits[r] = capacity.Of(Proportion(most.Value, limit, request))
			}
		}
	}
	return ceiling
}

// mostRequest applies the caps in the VPA's order: the LimitRange, the policy's bounds, then a fixed limit.
func (c *Cluster) mostRequest(w *Workload, policy ContainerPolicy, r capacity.Resource, request, limit int64) (most capacity.Amount) {
	lower := func(bound int64) {
		if bound > 0 && (!most.Set || bound < most.Value) {
			most = capacity.Of(bound)
		}
	}
	for _, lr := range w.Namespace.LimitRanges {
		if limit > 0 {
			lower(Proportion(lr.Container.Max[r].Value, request, limit))
		}
	}
	if most.Set {
		most.Value = max(most.Value, amount(policy.MinAllowed, r))
	}
	if allowed := amount(policy.MaxAllowed, r); allowed > 0 {
		lower(allowed)
	} else {
		lower(c.Platform.Spec.VPA.ContainerMax.Stated()[r].Value)
	}
	if policy.ControlledValues == RequestsOnly {
		lower(limit)
	}
	return most
}

func amount(list corev1.ResourceList, r capacity.Resource) int64 {
	return capacity.FromList(list).Get(r)
}

// Proportion returns v × a ÷ b, or v where either is absent.
func Proportion(v, a, b int64) int64 {
	if a == 0 || b == 0 {
		return v
	}
	n := new(big.Int).Mul(big.NewInt(v), big.NewInt(a))
	return n.Quo(n, big.NewInt(b)).Int64()
}
