// Package cluster resolves Kubernetes objects and the Platform's facts into
// one model: workloads with their scalers, namespaces and pools. The rules,
// the simulator and the coordination all read it and none changes it. Start at Cluster.
package cluster

import (
	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/source"
	"github.com/towtank/towtank/internal/spec"
)

// The label that marks an object as generated.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedByValue = "towtank"
)

// Cluster is everything that one run knows. Every list is sorted by namespace, name and kind.
type Cluster struct {
	Platform *spec.Platform

	Namespaces []*Namespace
	// Workloads holds every kind that makes pods, DaemonSets and Jobs included.
	Workloads []*Workload
	// HPAs leaves out those that a ScaledObject among the inputs owns.
	HPAs          []*HPA
	ScaledObjects []*ScaledObject
	CronHPAs      []*CronHPA
	VPAs          []*VPA
	Budgets       []*Budget
	Pools         []*Pool
	Nodes         []*Node
	Deployers     []*Deployer
	// Others holds the objects of every other kind, by identity only.
	Others []*Object

	// Gaps lists what could not be read or is not modelled, such as a ${VAR} or topology spread.
	Gaps []finding.Gap
}

// Object is what every resolved object has.
type Object struct {
	// ID has the namespace in which the object will land.
	ID          finding.Object
	Group       string
	Labels      map[string]string
	Annotations map[string]string
	// Created is metadata.creationTimestamp in Unix seconds, or 0.
	Created int64
	// Live is set for an object dumped from a cluster, whose fields were not all declared.
	Live bool
	// Doc gives the line of a field: Doc.At("spec", "maxReplicas").
	Doc *source.Document
}

// Generated reports whether towtank wrote the object.
func (o *Object) Generated() bool { return o.Labels[ManagedByLabel] == ManagedByValue }

// Ref names a target as a scaler wrote it.
type Ref struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name"`
}
