package baseline

import "github.com/towtank/towtank/internal/cluster"

// eachObject visits every object that can carry a waiver, with the workload that it acts on, if any.
func eachObject(c *cluster.Cluster, visit func(*cluster.Object, *cluster.Workload)) {
	for _, w := range c.Workloads {
		visit(&w.Object, nil)
	}
	for _, h := range c.HPAs {
		visit(&h.Object, h.Target)
	}
	for _, s := range c.ScaledObjects {
		visit(&s.Object, s.Target)
	}
	for _, h := range c.CronHPAs {
		visit(&h.Object, h.Target)
	}
	for _, v := range c.VPAs {
		visit(&v.Object, v.Target)
	}
	for _, b := range c.Budgets {
		visit(&b.Object, nil)
	}
	for _, p := range c.Pools {
		visit(&p.Object, nil)
	}
	for _, d := range c.Deployers {
		visit(&d.Object, nil)
	}
	for _, n := range c.Namespaces {
		for _, q := range n.Quotas {
			visit(&q.Object, nil)
		}
		for _, l := range n.LimitRanges {
			visit(&l.Object, nil)
		}
	}
	for _, o := range c.Others {
		visit(o, nil)
	}
}
