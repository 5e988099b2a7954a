package observe

import (
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// These are the shortcuts of a display. They end here: the model sees only facts, of which some are unknown.

// focusFor returns what a refresh may read less of.
func (o *Observer) focusFor(d *Display) proctable.Focus {
	isNarrowed := len(o.Roots) > 0 || o.Marker != ""
	switch {
	case d.Everyone:
		return proctable.Focus{}
	case o.last != nil:
		return o.focus
	case d.Hurried && !isNarrowed:
		return proctable.Focus{Matters: o.mayBeAgent(), NeedsWhole: o.needsWhole}
	}
	return proctable.Focus{}
}

// focusOn sets the focus for the refresh after this forest.
func (o *Observer) focusOn(f *model.Forest) {
	bystanders := o.focus.Bystanders[:0]
	for n := range f.All() {
		if n.IsBystander() {
			bystanders = append(bystanders, n.PID)
		}
	}
	o.focus = proctable.Focus{Bystanders: bystanders, NeedsWhole: o.needsWhole, IsMember: func(id proctable.ID) bool {
		n := f.Lookup(id)
		return n != nil && n.Agent != nil && !n.Wrapper
	}}
}

// needsWhole is for an agent, and for what starts or monitors a container. They are judged by more than their place in a tree.
func (o Options) needsWhole(p *proctable.Process) bool {
	return o.Catalog.MayBeAgent(p) || model.ClientCommand(p) != nil || model.MonitoredContainer(p) != ""
}

// hasStaleMember reports whether a bystander has been taken for a member on the strength of an old entry.
func hasStaleMember(f *model.Forest) bool {
	for n := range f.All() {
		if n.Agent != nil && n.MayBeStale() {
			return true
		}
	}
	return false
}

// mayBeAgent remembers its answer for each name of a process that has not been read: few names are many.
func (o Options) mayBeAgent() func(*proctable.Process) bool {
	byName := map[string]bool{}
	return func(p *proctable.Process) bool {
		if p.Known {
			return o.Catalog.MayBeAgent(p)
		}
		may, isKnown := byName[p.Name]
		if !isKnown {
			may = o.Catalog.MayBeAgent(p)
			byName[p.Name] = may
		}
		return may
	}
}
