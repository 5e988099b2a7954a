package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// kindUnknown is the kind of a gone agent of which only a server is left.
const kindUnknown = "unknown"

// registry knows the agents, running and gone, and finds those that a sign could mean.
type registry struct {
	processTable
	memory *Memory

	// These list the running agents, oldest first.
	running   []*Agent
	byKind    map[*catalog.Kind][]*Agent
	bySession map[string][]*Agent
	shared    []*Agent
	// unmarking are those that set no marker, so that no environment says anything of them.
	unmarking []*Agent
	// hasHomes means that some agent has a HOME to pass on.
	hasHomes bool

	// gone and strays find the agents without a core that have been made so far, by alias.
	gone, strays map[string]*Agent
	// origins is made on first use.
	origins map[originKey][]proctable.ID
}

func newRegistry(t processTable, memory *Memory) *registry {
	return &registry{
		processTable: t, memory: memory,
		byKind: map[*catalog.Kind][]*Agent{}, bySession: map[string][]*Agent{},
		gone: map[string]*Agent{}, strays: map[string]*Agent{},
	}
}

// clone returns a registry that can grow, and leave this one as it is.
func (r registry) clone() *registry {
	r.byKind, r.bySession = maps.Clone(r.byKind), maps.Clone(r.bySession)
	r.gone, r.strays = maps.Clone(r.gone), maps.Clone(r.strays)
	r.running = slices.Clip(r.running)
	r.shared = slices.Clip(r.shared)
	r.unmarking = slices.Clip(r.unmarking)
	for kind, agents := range r.byKind {
		r.byKind[kind] = slices.Clip(agents)
	}
	return &r
}

func (r *registry) add(a *Agent) {
	r.running = append(r.running, a)
	r.byKind[a.spec] = append(r.byKind[a.spec], a)
	if a.Shared {
		r.shared = append(r.shared, a)
	}
	if !a.spec.SetsMarkers() && a.spec != rootKind && !a.spec.Adapter {
		r.unmarking = append(r.unmarking, a)
	}
	r.hasHomes = r.hasHomes || a.Core.Places.Get("HOME") != ""
	for _, session := range slices.Concat(a.sessions, r.memory.Origins[a.ID].Sessions) {
		if had := r.bySession[session]; !slices.Contains(had, a) {
			r.bySession[session] = append(slices.Clip(had), a)
		}
	}
}

// knownAgent returns the agent whose core this is or, if that is remembered and gone, was.
func (r *registry) knownAgent(id proctable.ID) *Agent {
	if core := r.lookup(id); core != nil && core.isAgent {
		return core.Agent
	}
	if _, isRemembered := r.memory.Origins[id]; isRemembered && r.hasExited(id) {
		return r.goneAgent(id)
	}
	return nil
}

// goneAgent returns the agent for one that is remembered.
func (r *registry) goneAgent(id proctable.ID) *Agent {
	alias := id.String()
	if r.gone[alias] == nil {
		o := r.memory.Origins[id]
		r.gone[alias] = &Agent{ID: id, TopPID: o.TopPID, Kind: o.Kind, Cwd: o.Cwd, Gone: true, spec: rootKind, aliases: []string{alias}}
	}
	return r.gone[alias]
}

// unknownAgent returns the one that stands for every gone agent of a user of which not even the kind is known.
func (r *registry) unknownAgent(uid int) *Agent {
	alias := fmt.Sprintf("%s/%d", kindUnknown, uid)
	if r.gone[alias] == nil {
		r.gone[alias] = &Agent{Kind: kindUnknown, Gone: true, spec: rootKind, aliases: []string{alias}}
	}
	return r.gone[alias]
}

// originKey is something by which a process names an agent that is remembered. One field is set.
type originKey struct {
	session string
	pid     int
	tag     proctable.ID
}

// originsBy returns the remembered agents that a key could name.
func (r *registry) originsBy(key originKey) []proctable.ID {
	if r.origins == nil {
		r.indexOrigins()
	}
	return r.origins[key]
}

func (r *registry) indexOrigins() {
	r.origins = make(map[originKey][]proctable.ID, len(r.memory.Origins))
	for id, o := range r.memory.Origins {
		keys := []originKey{{pid: id.PID}, {pid: o.TopPID}, {tag: o.Tag}}
		for _, session := range o.Sessions {
			keys = append(keys, originKey{session: session})
		}
		for _, key := range slices.Compact(keys) {
			if key != (originKey{}) {
				r.origins[key] = append(r.origins[key], id)
			}
		}
	}
}

// nestsIn reports whether one agent was started, at any depth, by another.
func (r *registry) nestsIn(inner, outer *Agent) bool {
	for a := inner.outer; a != nil; a = a.outer {
		if a == outer {
			return true
		}
	}
	id := inner.ID
	for range len(r.memory.Origins) { // which bounds a cycle
		id = r.memory.Origins[id].Outer
		if id.Start == 0 {
			return false
		}
		if id == outer.ID {
			return true
		}
	}
	return false
}

// wasStranded is for a member that was still in its agent's tree when that was last seen.
func (r *registry) wasStranded(n *Node) bool { return n.Agent.Gone && r.memory.Members[n.ID].Attached }

// bySighting returns the claim of the agent in whose tree a process was seen before.
func (r *registry) bySighting(n *Node) claim {
	s, wasSeen := r.memory.Members[n.ID]
	if !wasSeen || s.Resembles {
		return claim{}
	}
	if _, isRemembered := r.memory.Origins[s.Agent]; !isRemembered {
		return claim{}
	}
	c := claim{agent: r.knownAgent(s.Agent), evidence: EvidenceSeen}
	if n.isAgent && c.agent == n.Agent {
		return claim{}
	}
	if s.Suspect {
		c.suspicion = suspectRemembered
	}
	return c
}
