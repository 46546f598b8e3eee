package cluster

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HPA is a HorizontalPodAutoscaler of any API version.
type HPA struct {
	Object
	// Spec is in the autoscaling/v2 form, with the API server's defaults.
	Spec autoscalingv2.HorizontalPodAutoscalerSpec
	// Target is nil where no input matches the reference.
	Target   *Workload
	CronHPAs []*CronHPA
}

// ScaledObject is KEDA's scaler.
type ScaledObject struct {
	Object
	Spec   ScaledObjectSpec
	Target *Workload
}

// ScaledObjectSpec is the spec of a keda.sh/v1alpha1 ScaledObject, as written.
type ScaledObjectSpec struct {
	ScaleTargetRef        Ref       `json:"scaleTargetRef"`
	MinReplicaCount       *int32    `json:"minReplicaCount,omitempty"`
	MaxReplicaCount       *int32    `json:"maxReplicaCount,omitempty"`
	IdleReplicaCount      *int32    `json:"idleReplicaCount,omitempty"`
	PollingInterval       *int32    `json:"pollingInterval,omitempty"`
	CooldownPeriod        *int32    `json:"cooldownPeriod,omitempty"`
	InitialCooldownPeriod *int32    `json:"initialCooldownPeriod,omitempty"`
	Fallback              *Fallback `json:"fallback,omitempty"`
	Advanced              Advanced  `json:"advanced,omitzero"`
	Triggers              []Trigger `json:"triggers"`
}

// Fallback is the count that KEDA holds while a trigger fails.
type Fallback struct {
	FailureThreshold int32  `json:"failureThreshold"`
	Replicas         int32  `json:"replicas"`
	Behavior         string `json:"behavior,omitempty"`
}

// Advanced is a ScaledObject's `advanced` section.
type Advanced struct {
	HPA                           HPAConfig         `json:"horizontalPodAutoscalerConfig,omitzero"`
	RestoreToOriginalReplicaCount bool              `json:"restoreToOriginalReplicaCount,omitempty"`
	ScalingModifiers              *ScalingModifiers `json:"scalingModifiers,omitempty"`
}

// HPAConfig shapes the HPA that KEDA creates.
type HPAConfig struct {
	Name     string                                         `json:"name,omitempty"`
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}

// ScalingModifiers merges a ScaledObject's triggers into one metric.
type ScalingModifiers struct {
	Formula          string `json:"formula,omitempty"`
	Target           string `json:"target,omitempty"`
	ActivationTarget string `json:"activationTarget,omitempty"`
	MetricType       string `json:"metricType,omitempty"`
}

// Trigger is one signal of a ScaledObject.
type Trigger struct {
	Type              string            `json:"type"`
	Name              string            `json:"name,omitempty"`
	MetricType        string            `json:"metricType,omitempty"`
	UseCachedMetrics  bool              `json:"useCachedMetrics,omitempty"`
	Metadata          map[string]string `json:"metadata"`
	AuthenticationRef *Ref              `json:"authenticationRef,omitempty"`
}

// CronHPA is a CronHorizontalPodAutoscaler.
type CronHPA struct {
	Object
	Spec CronHPASpec
	// HPA is set where it targets one; Target is then that HPA's target.
	HPA    *HPA
	Target *Workload
}

// CronHPASpec is the spec of a CronHorizontalPodAutoscaler, as written.
type CronHPASpec struct {
	ScaleTargetRef Ref       `json:"scaleTargetRef"`
	ExcludeDates   []string  `json:"excludeDates,omitempty"`
	Jobs           []CronJob `json:"jobs"`
}

// CronJob is one job of a CronHPA.
type CronJob struct {
	Name       string `json:"name"`
	Schedule   string `json:"schedule"`
	TargetSize int32  `json:"targetSize"`
	RunOnce    bool   `json:"runOnce,omitempty"`
}

// VPA is a VerticalPodAutoscaler.
type VPA struct {
	Object
	Spec   VPASpec
	Target *Workload
	// Recommendations and Checkpoints come from a cluster dump, for a warm start.
	Recommendations []Recommendation
	Checkpoints     []Checkpoint
}

// VPASpec is the spec of a VerticalPodAutoscaler, as written.
type VPASpec struct {
	TargetRef      *Ref           `json:"targetRef,omitempty"`
	UpdatePolicy   *UpdatePolicy  `json:"updatePolicy,omitempty"`
	ResourcePolicy ResourcePolicy `json:"resourcePolicy,omitzero"`
	Recommenders   []Ref          `json:"recommenders,omitempty"`
}

// UpdatePolicy says how recommendations reach pods.
type UpdatePolicy struct {
	UpdateMode           string                `json:"updateMode,omitempty"`
	MinReplicas          *int32                `json:"minReplicas,omitempty"`
	EvictionRequirements []EvictionRequirement `json:"evictionRequirements,omitempty"`
}

// EvictionRequirement limits updates to one direction.
type EvictionRequirement struct {
	Resources         []corev1.ResourceName `json:"resources"`
	ChangeRequirement string                `json:"changeRequirement"`
}

// ResourcePolicy bounds the recommendations.
type ResourcePolicy struct {
	ContainerPolicies []ContainerPolicy `json:"containerPolicies,omitempty"`
}

// ContainerPolicy is a VPA's policy for one container, or for `*`.
type ContainerPolicy struct {
	ContainerName       string                `json:"containerName"`
	Mode                string                `json:"mode,omitempty"`
	ControlledResources []corev1.ResourceName `json:"controlledResources,omitzero"`
	ControlledValues    string                `json:"controlledValues,omitempty"`
	MinAllowed          corev1.ResourceList   `json:"minAllowed,omitempty"`
	MaxAllowed          corev1.ResourceList   `json:"maxAllowed,omitempty"`
}

// Recommendation is one container's entry in a VPA's status.
type Recommendation struct {
	ContainerName string              `json:"containerName"`
	Target        corev1.ResourceList `json:"target"`
	LowerBound    corev1.ResourceList `json:"lowerBound"`
	UpperBound    corev1.ResourceList `json:"upperBound"`
}

// Checkpoint is a VerticalPodAutoscalerCheckpoint.
type Checkpoint struct {
	Object
	ContainerName string
	Status        CheckpointStatus

	vpa string
}

// CheckpointStatus is the recommender's saved history of one container.
type CheckpointStatus struct {
	Version           string              `json:"version"`
	FirstSampleStart  metav1.Time         `json:"firstSampleStart"`
	LastSampleStart   metav1.Time         `json:"lastSampleStart"`
	TotalSamplesCount int                 `json:"totalSamplesCount"`
	CPUHistogram      CheckpointHistogram `json:"cpuHistogram"`
	MemoryHistogram   CheckpointHistogram `json:"memoryHistogram"`
}

// CheckpointHistogram is a saved histogram; BucketWeights has the bucket's index as its key.
type CheckpointHistogram struct {
	ReferenceTimestamp metav1.Time    `json:"referenceTimestamp"`
	TotalWeight        float64        `json:"totalWeight"`
	BucketWeights      map[int]uint32 `json:"bucketWeights"`
}
