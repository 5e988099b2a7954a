package model

import (
	"maps"
	"slices"

	"github.com/agtree/agtree/proctable"
)

// roll finds the running agents that a marker could mean, without a walk through all of them.
type roll struct {
	// Each list is oldest first.
	byKind    map[*Kind][]*Agent
	bySession map[string][]*Agent
	shared    []*Agent
	// unmarking are those that set no marker, so that no environment says anything of them.
	unmarking []*Agent
	// hasHomes means that some agent has a HOME to pass on.
	hasHomes bool
}

func (j *judge) enrol(a *Agent) {
	r := &j.roll
	if r.byKind == nil {
		r.byKind, r.bySession = map[*Kind][]*Agent{}, map[string][]*Agent{}
	}
	if j.agents, r.byKind[a.spec] = append(j.agents, a), append(r.byKind[a.spec], a); a.Shared {
		r.shared = append(r.shared, a)
	}
	r.hasHomes = r.hasHomes || a.Core.Places.Get("HOME") != ""
	if !a.spec.setsMarkers() && a.spec != rootKind && !a.spec.Adapter {
		r.unmarking = append(r.unmarking, a)
	}
	for _, session := range slices.Concat(a.sessions, j.memory.Origins[a.ID].Sessions) {
		if had := r.bySession[session]; !slices.Contains(had, a) {
			r.bySession[session] = append(slices.Clip(had), a)
		}
	}
}

// clone returns a roll that can grow, and leave this one as it is.
func (r roll) clone() roll {
	r.byKind, r.bySession, r.shared = maps.Clone(r.byKind), maps.Clone(r.bySession), slices.Clip(r.shared)
	r.unmarking = slices.Clip(r.unmarking)
	for kind, agents := range r.byKind {
		r.byKind[kind] = slices.Clip(agents)
	}
	return r
}

// originKey is something by which a process names an agent that is remembered. One field is set.
type originKey struct {
	session string
	pid     int
	tag     proctable.ID
}

// originsBy returns the remembered agents that a key could name.
func (j *judge) originsBy(key originKey) []proctable.ID {
	if j.origins == nil {
		j.origins = make(map[originKey][]proctable.ID, len(j.memory.Origins))
		for id, o := range j.memory.Origins {
			keys := []originKey{{pid: id.PID}, {pid: o.TopPID}, {tag: o.Tag}}
			for _, session := range o.Sessions {
				keys = append(keys, originKey{session: session})
			}
			for _, key := range slices.Compact(keys) {
				if key != (originKey{}) {
					j.origins[key] = append(j.origins[key], id)
				}
			}
		}
	}
	return j.origins[key]
}
