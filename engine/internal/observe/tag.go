package observe

import (
	"maps"

	"github.com/agtree/agtree/actions/tag"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// fewTags is how many processes the first frame waits to have tagged.
const fewTags = 128

// tagAll tries each process once, so that two agtrees never take turns at one. In a hurry it leaves all but the first few.
func (o *Observer) tagAll(f *model.Forest, isHurried bool) {
	if o.tagged == nil {
		o.tagged = map[proctable.ID]proctable.ID{}
	} else if len(o.tagged) > len(f.Processes) {
		maps.DeleteFunc(o.tagged, func(id, _ proctable.ID) bool { return f.Lookup(id) == nil })
	}
	var cores []*model.Agent
	unfinished := map[*model.Agent]bool{}
	for n := range f.All() {
		want, isDue := o.tagDueFor(n)
		if !isDue {
			continue
		}
		if n.IsPutOff() || (isHurried && len(o.tagged) >= fewTags) {
			unfinished[n.Agent] = true
			continue
		}
		o.tagged[n.ID] = want
		if tag.Write(n.ID, want) == nil && n.IsCore() {
			cores = append(cores, n.Agent)
		}
	}
	now := proctable.Now().Now
	for _, a := range cores {
		o.noteNews(o.memory.NoteTagged(a, o.tagged[a.ID], now))
	}
	for _, a := range f.Agents {
		if !unfinished[a] {
			o.noteNews(o.memory.NoteMembersTagged(a, now))
		}
	}
}

// tagDueFor returns the tag that a process should have, if it lacks that and it has not been tried.
func (o *Observer) tagDueFor(n *model.Node) (want proctable.ID, isDue bool) {
	if !n.ShouldCarryTag() {
		return want, false
	}
	want, may := n.Agent.Tag()
	return want, may && n.Tag != want && o.tagged[n.ID] != want
}

func (o *Observer) noteNews(isNews bool) { o.saver.unsaved = o.saver.unsaved || isNews }
