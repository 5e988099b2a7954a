package observe

import (
	"maps"

	"github.com/agtree/agtree/actions/tag"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// tagAll tries each process once, so that two agtrees never take turns at one. In a hurry it leaves all but the first few.
func (o *Observer) tagAll(f *model.Forest, hurried bool) {
	const few = 128
	if o.tagged == nil {
		o.tagged = map[proctable.ID]proctable.ID{}
	} else if len(o.tagged) > len(f.Processes) {
		maps.DeleteFunc(o.tagged, func(id, _ proctable.ID) bool { return f.Lookup(id) == nil })
	}
	var cores []*model.Agent
	unfinished := map[*model.Agent]bool{}
	for n := range f.All() {
		if n.Agent != nil && n.IsRough() && !n.Zombie() && n.Tag.PID == 0 && o.tagged[n.ID].PID == 0 {
			unfinished[n.Agent] = true
		}
		if !n.ShouldCarryTag() {
			continue
		}
		want, may := n.Agent.Tag()
		if !may || n.Tag == want || o.tagged[n.ID] == want {
			continue
		}
		if hurried && len(o.tagged) >= few {
			unfinished[n.Agent] = true
		} else if o.tagged[n.ID] = want; tag.Write(n.ID, want) == nil && n == n.Agent.Core {
			cores = append(cores, n.Agent)
		}
	}
	now := proctable.Now().Now
	for _, a := range cores {
		o.saver.unsaved = o.memory.NoteTagged(a, o.tagged[a.ID], now) || o.saver.unsaved
	}
	for _, a := range f.Agents {
		o.saver.unsaved = !unfinished[a] && o.memory.NoteMembersTagged(a, now) || o.saver.unsaved
	}
}
