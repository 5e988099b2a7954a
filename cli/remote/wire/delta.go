package wire

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/agtree/agtree/view"
)

// Delta is a listing, as what has changed since the last on its link.
type Delta struct {
	// Head is the listing without its agents, groups, processes and problems.
	Head view.Listing `json:"head"`
	// Order has the key of each section, if that has changed.
	Order     []string        `json:"order,omitzero"`
	Sections  []*Section      `json:"sections,omitempty"`
	Members   []*Members      `json:"members,omitempty"`
	Processes []*view.Process `json:"processes,omitempty"`
	// Problems are all of them, if any has changed.
	Problems []*view.Problem `json:"problems,omitzero"`
}

// Section is one agent that nests in no other, one group, or the others, without processes.
type Section struct {
	Key string `json:"key"`
	// Agents are those in it, nested ones too.
	Agents []*view.Agent `json:"agents,omitempty"`
	Group  *view.Group   `json:"group,omitempty"`
}

// Members are the processes of a section, as flat trees.
type Members struct {
	Key string    `json:"key"`
	IDs []view.ID `json:"ids"`
}

const othersKey = "others"

// Encoder makes the deltas of one link. The zero value is ready.
type Encoder struct {
	order     []string
	sections  map[string][]byte
	members   map[string][]view.ID
	processes map[view.ID]*view.Process
	problems  []byte
}

// Encode relies on the engine's sharing of a process that has not changed.
func (e *Encoder) Encode(l *view.Listing) *Delta {
	d, byCore := &Delta{Head: *l}, map[view.ID]*view.Agent{}
	d.Head.Agents = nil
	d.Head.Leftovers = nil
	d.Head.Suspects = nil
	d.Head.Others = nil
	d.Head.Problems = nil
	next := Encoder{
		order: []string{}, sections: map[string][]byte{}, members: map[string][]view.ID{},
		processes: make(map[view.ID]*view.Process, len(e.processes)),
	}
	add := func(s *Section, trees view.Trees) {
		ids := make([]view.ID, len(trees))
		for i, p := range trees {
			ids[i], next.processes[p.ID] = p.ID, p
			if e.processes[p.ID] != p {
				d.Processes = append(d.Processes, p)
			}
			if whole := byCore[p.ID]; whole != nil {
				a := *whole
				a.Core, a.Processes = nil, nil
				s.Agents = append(s.Agents, &a)
			}
		}
		next.order, next.members[s.Key] = append(next.order, s.Key), ids
		next.sections[s.Key], _ = json.Marshal(s)
		if !bytes.Equal(next.sections[s.Key], e.sections[s.Key]) {
			d.Sections = append(d.Sections, s)
		}
		if !slices.Equal(ids, e.members[s.Key]) {
			d.Members = append(d.Members, &Members{s.Key, ids})
		}
	}
	for _, a := range l.Agents {
		byCore[a.ID] = a
	}
	for _, a := range l.Agents {
		if !a.Nested {
			add(&Section{Key: a.ID.String()}, a.Tree())
		}
	}
	for _, whole := range slices.Concat(l.Leftovers, l.Suspects) {
		g := *whole
		g.Processes = nil
		add(&Section{Key: "group " + g.Key, Group: &g}, whole.Processes)
	}
	if l.Others != nil {
		add(&Section{Key: othersKey}, l.Others)
	}
	if !slices.Equal(next.order, e.order) {
		d.Order = next.order
	}
	next.problems, _ = json.Marshal(l.Problems)
	if !bytes.Equal(next.problems, e.problems) {
		d.Problems = l.Problems
	}
	*e = next
	return d
}
