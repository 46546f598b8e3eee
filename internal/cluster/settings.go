package cluster

import (
	"cmp"

	"github.com/towtank/towtank/internal/sim/hpa"
)

// HPASettings returns the HPA controller's flags and gates in this cluster.
func (c *Cluster) HPASettings() hpa.Settings {
	flags := c.Platform.Spec.HPA
	s := hpa.DefaultSettings(c.Platform.Spec.Kubernetes.Minor)
	s.SyncPeriod, s.Tolerance = int64(flags.SyncPeriod), flags.Tolerance
	s.DownscaleStabilization = int64(flags.DownscaleStabilization)
	s.CPUInitializationPeriod, s.InitialReadinessDelay = int64(flags.CPUInitializationPeriod), int64(flags.InitialReadinessDelay)
	// The gate does not exist before 1.33.
	s.ConfigurableTolerance = s.Minor >= 33 && *cmp.Or(flags.FeatureGates.ConfigurableTolerance, &s.ConfigurableTolerance)
	s.ScaleToZero = *cmp.Or(flags.FeatureGates.ScaleToZero, &s.ScaleToZero)
	return s
}
