package model

import (
	"maps"
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

const (
	// goneAgentMemory is how long an agent with no member left is remembered, in case one turns up.
	goneAgentMemory = time.Minute
	maxSessions     = 32
)

// Memory is what earlier forests showed: the source of `seen`. Its JSON is stored.
type Memory struct {
	Members    map[proctable.ID]Sighting    `json:"members"`
	Origins    map[proctable.ID]Origin      `json:"origins"`
	Containers map[string]ContainerSighting `json:"containers,omitempty"`
}

// Sighting records that a process was a member.
type Sighting struct {
	Agent proctable.ID `json:"agent"`
	// Suspect means that it was a suspect, or inside a spared program.
	Suspect bool `json:"suspect,omitempty"`
	// Apart means that it was outside the session that its agent was started in.
	Apart bool `json:"apart,omitempty"`
	// Attached means that it had not detached while its agent lived.
	Attached bool `json:"attached,omitempty"`
	// Resembles means that only its surroundings made it a suspect. That is judged afresh while the agent runs.
	Resembles bool `json:"resembles,omitempty"`
	// LackedMarkers means that it had the agent's tag, and was a suspect only for want of its markers.
	LackedMarkers bool `json:"lacked_markers,omitempty"`
	// Service means that it has been seen as one.
	Service bool `json:"service,omitempty"`
}

// Origin describes an agent well enough to name it once it is gone.
type Origin struct {
	Kind     string   `json:"kind"`
	Cwd      string   `json:"cwd,omitempty"`
	Sessions []string `json:"sessions,omitempty"`
	// TopPID is its topmost launcher, which some markers name.
	TopPID int `json:"top_pid"`
	// Needed is when, on the boot clock, it last ran or had a member.
	Needed time.Duration `json:"needed_ns"`
	// Terminals are hashes of the variables that multiplexers have set for it; nil if those are unknown.
	Terminals []uint32 `json:"terminals,omitzero"`
	// Hosts are the same for the variables of terminal emulators and job managers.
	Hosts       []uint32 `json:"hosts,omitzero"`
	ByBehaviour bool     `json:"by_behaviour,omitempty"`
	UID         int      `json:"uid,omitempty"`
	// Outer is the agent that started it.
	Outer proctable.ID `json:"outer,omitzero"`
	// Tag is its own, which its core has had since Tagged at the latest. Inherited is another agent's that it passed on.
	Tag       proctable.ID  `json:"tag,omitzero"`
	Tagged    time.Duration `json:"tagged_ns,omitempty"`
	Inherited proctable.ID  `json:"inherited_tag,omitzero"`
	// MembersTagged means that the members it had at Tagged got the tag too.
	MembersTagged bool `json:"members_tagged,omitempty"`
	// SharedFrom and SharedUntil bound the time in which a shared program had its tag. The second is 0 while one may yet.
	SharedFrom  time.Duration `json:"shared_from_ns,omitempty"`
	SharedUntil time.Duration `json:"shared_until_ns,omitempty"`
}

// Learn records a forest's members. It reports whether there is anything new to store.
func (m *Memory) Learn(f *Forest) (news bool) {
	m.allocate()
	for _, a := range f.Agents {
		news = m.learnAgent(a, f.Now) || news
	}
	for n := range f.All() {
		if n.Agent != nil {
			news = m.learnMember(n) || news
		}
	}
	news = m.learnCarriers(f) || news
	return m.learnContainers(f) || news
}

func (m *Memory) learnAgent(a *Agent, now time.Duration) (news bool) {
	origin, isKnown := m.Origins[a.ID]
	origin.Kind, origin.ByBehaviour = a.Kind, a.ByBehaviour
	origin.Cwd, origin.UID = a.Cwd, a.Core.UID
	origin.TopPID = a.Top().PID
	origin.Needed = now
	if a.outer != nil {
		origin.Outer = a.outer.ID
	}
	if !a.hasOwnTag() {
		origin.Inherited = a.Core.Tag
	}
	if !a.Shared {
		origin.Terminals, origin.Hosts = a.terminals(multiplexerVariables), a.terminals(hostVariables)
	}
	news = origin.addSessions(a.sessions) || !isKnown
	m.Origins[a.ID] = origin
	if a.hasOwnTag() {
		news = m.NoteTagged(a, a.Core.Tag, now) || news
	}
	return news
}

// addSessions keeps only the latest, and leaves the list that other copies of the origin share as it is.
func (o *Origin) addSessions(sessions []string) (news bool) {
	latest := func(list []string, most int) []string { return list[max(0, len(list)-most):] }
	for _, session := range latest(sessions, maxSessions) {
		if !slices.Contains(o.Sessions, session) {
			o.Sessions = slices.Concat(latest(o.Sessions, maxSessions-1), []string{session})
			news = true
		}
	}
	return news
}

func (m *Memory) learnMember(n *Node) (news bool) {
	a := n.Agent
	if n.IsCore() {
		a = a.Parent
	}
	if a == nil || a.ID.Start == 0 {
		return false
	}
	if n.isGuess() || n.Zombie() {
		return false
	}
	was := m.Members[n.ID]
	s := Sighting{
		Agent:         a.ID,
		Suspect:       n.Suspect() || n.isInSharedProgram(),
		Apart:         n.apart,
		Attached:      !n.inDetachedTree,
		Resembles:     n.OnlyResembles() || n.suspicion == suspectKind,
		LackedMarkers: n.lacksOnlyMarkers(was),
		Service:       was.Service || n.Mark == MarkService,
	}
	if a.Gone {
		s.Attached = was.Attached
	}
	if s != was {
		m.Members[n.ID] = s
	}
	return s != was
}

// lacksOnlyMarkers reports whether a tagged process is a suspect just for want of markers, now or when it became one.
func (n *Node) lacksOnlyMarkers(was Sighting) bool {
	if n.Spared != nil {
		return false
	}
	if n.suspicion == suspectRemembered {
		return was.LackedMarkers
	}
	return n.suspicion == suspectTagAlone
}

// isGuess reports whether a process's standing is made afresh each time, and never remembered.
func (n *Node) isGuess() bool {
	return n.suspicion == suspectAdopted || n.suspicion == suspectDeadPipes || n.Unsure()
}

func (m *Memory) allocate() {
	if m.Members == nil {
		m.Members = map[proctable.ID]Sighting{}
	}
	if m.Origins == nil {
		m.Origins = map[proctable.ID]Origin{}
	}
}

// Forget drops the members that have exited, and the gone agents that have had no member for a while.
func (m *Memory) Forget(s *proctable.Snapshot) {
	m.forgetContainers(s.Now)
	var last proctable.ID
	for id, sighting := range m.Members {
		isYounger := time.Duration(id.Start+1)*s.Resolution >= s.Now // another agtree saw it after this snapshot
		if !s.Has(id) && !isYounger {
			delete(m.Members, id)
		} else if sighting.Agent != last {
			m.noteNeeded(sighting.Agent, s.Now)
			last = sighting.Agent
		}
	}
	maps.DeleteFunc(m.Origins, func(id proctable.ID, o Origin) bool { return s.Now-o.Needed > goneAgentMemory && !s.Has(id) })
}

func (m *Memory) noteNeeded(agent proctable.ID, now time.Duration) {
	if origin, isKnown := m.Origins[agent]; isKnown {
		origin.Needed = now
		m.Origins[agent] = origin
	}
}

// Absorb adds what another memory knows and this one does not. Given a
// snapshot, it then forgets what has exited.
func (m *Memory) Absorb(other *Memory, s *proctable.Snapshot) {
	m.allocate()
	m.absorbContainers(other)
	for id, sighting := range other.Members {
		if _, known := m.Members[id]; !known {
			m.Members[id] = sighting
		}
	}
	for id, origin := range other.Origins {
		switch ours, known := m.Origins[id]; {
		case !known:
			m.Origins[id] = origin
		case origin.knowsMoreOfTagThan(ours):
			ours.Tag, ours.Tagged = origin.Tag, origin.Tagged
			ours.MembersTagged = origin.MembersTagged
			m.Origins[id] = ours
		}
	}
	if s != nil {
		m.Forget(s)
	}
}

// Clone returns a copy.
func (m *Memory) Clone() *Memory {
	return &Memory{Members: maps.Clone(m.Members), Origins: maps.Clone(m.Origins), Containers: maps.Clone(m.Containers)}
}

// Lasting returns a copy without the --pid roots, which are agents for one run only.
func (m *Memory) Lasting() *Memory {
	lasting := m.Clone()
	maps.DeleteFunc(lasting.Containers, func(_ string, s ContainerSighting) bool { return m.Origins[s.Agent].Kind == kindRoot })
	maps.DeleteFunc(lasting.Members, func(_ proctable.ID, s Sighting) bool { return m.Origins[s.Agent].Kind == kindRoot })
	maps.DeleteFunc(lasting.Origins, func(_ proctable.ID, o Origin) bool { return o.Kind == kindRoot })
	return lasting
}

func (m *Memory) vouchesFor(id proctable.ID) bool {
	s, seen := m.Members[id]
	return seen && !s.Suspect
}
