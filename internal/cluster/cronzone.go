package cluster

import (
	"cmp"
	"time"

	"github.com/towtank/towtank/internal/sim/cronhpa"
	"github.com/towtank/towtank/internal/window"
)

// CronHPAZone returns the zone in which the CronHPA controller reads every schedule.
func (c *Cluster) CronHPAZone() *time.Location {
	zone, _ := window.LoadZone(cmp.Or(c.Platform.Spec.Schedules.ControllerTimeZone, cronhpa.ShippedZone)) // Loading the Platform has checked it.
	return zone
}
