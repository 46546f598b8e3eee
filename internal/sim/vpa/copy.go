package vpa

// CopyFrom makes a the same as b, with a history of its own in the storage that it has. The two share scratch space.
func (a *Autoscaler) CopyFrom(b *Autoscaler) {
	containers, status := a.containers[:0], a.status[:0]
	containers, status = append(containers, b.containers...), append(status, b.status...)
	*a = *b
	a.containers, a.status = containers, status
}
