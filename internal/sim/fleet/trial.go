package fleet

// Trial places pods on paper, to find out whether they would fit. Its zero value is ready for Reset.
type Trial struct {
	spaces []space
	moves  []move
}

type space struct {
	free  Room
	shape int
	node  *Node
}

type move struct {
	space int
	pod   *Pod
}

// Reset starts again with the free room of the nodes that are not leaving and that usable accepts.
// Of the pods that it will place, those that are not bound must be among pending.
func (t *Trial) Reset(f *Fleet, pending []*Pod, usable func(*Node) bool) {
	smallest := f.smallest
	for _, p := range pending {
		smallest = smallest.Min(p.Requests)
	}
	t.spaces, t.moves = t.spaces[:0], t.moves[:0]
	for _, n := range f.Nodes {
		n.excluded = false
		if n.Free.Holds(smallest) && !n.Leaving && usable(n) {
			t.spaces = append(t.spaces, space{n.Free, n.Shape.Index, n})
		}
	}
}

// Exclude sets whether the node is treated as gone.
func (*Trial) Exclude(n *Node, gone bool) { n.excluded = gone }

// Place puts the pod on the first node with room, and returns that node or nil.
func (t *Trial) Place(p *Pod) *Node {
	for i := range t.spaces {
		s := &t.spaces[i]
		if s.free.Holds(p.Requests) && p.Class.Runs[s.shape] && !s.node.excluded {
			s.free = s.free.Plus(p.Requests, -1)
			t.moves = append(t.moves, move{i, p})
			return s.node
		}
	}
	return nil
}

// Mark returns the present point, for Undo.
func (t *Trial) Mark() int { return len(t.moves) }

// Undo takes back the placements since a Mark.
func (t *Trial) Undo(mark int) {
	for _, m := range t.moves[mark:] {
		s := &t.spaces[m.space]
		s.free = s.free.Plus(m.pod.Requests, 1)
	}
	t.moves = t.moves[:mark]
}

// Guests appends the pods that have been placed on the node.
func (t *Trial) Guests(to []*Pod, n *Node) []*Pod {
	for _, m := range t.moves {
		if t.spaces[m.space].node == n {
			to = append(to, m.pod)
		}
	}
	return to
}

// Unplaced returns the pending pods that will not fit on the nodes that are booting either.
func (t *Trial) Unplaced(f *Fleet, pending []*Pod) []*Pod {
	t.Reset(f, pending, func(n *Node) bool { return !n.Ready })
	var left []*Pod
	for _, p := range pending {
		if len(left) > 0 && Alike(p, left[len(left)-1]) || t.Place(p) == nil {
			left = append(left, p)
		}
	}
	return left
}
