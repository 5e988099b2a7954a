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
	// sweepEvery is how often a display looks for what it can forget.
	sweepEvery  = 10 * time.Second
	maxSessions = 32
)

// Memory is what earlier forests showed: the source of `seen`. Its JSON is stored.
type Memory struct {
	Members    map[proctable.ID]Sighting    `json:"members"`
	Origins    map[proctable.ID]Origin      `json:"origins"`
	Containers map[string]ContainerSighting `json:"containers,omitempty"`

	swept time.Duration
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

// Learn records a forest's members and forgets those that have exited. It
// reports whether there is anything new to store.
func (m *Memory) Learn(f *Forest) (news bool) {
	m.allocate()
	for _, a := range f.Agents {
		old, known := m.Origins[a.ID]
		origin := old
		origin.Kind, origin.Cwd, origin.TopPID, origin.Needed, origin.ByBehaviour, origin.UID = a.Kind, a.Cwd, a.Top().PID, f.Now, a.ByBehaviour, a.Core.UID
		if a.outer != nil {
			origin.Outer = a.outer.ID
		}
		if !a.hasOwnTag() {
			origin.Inherited = a.Core.Tag
		}
		if !a.Shared {
			origin.Terminals, origin.Hosts = a.terminals(multiplexerVariables), a.terminals(hostVariables)
		}
		for _, session := range a.sessions[max(0, len(a.sessions)-maxSessions):] {
			if !slices.Contains(origin.Sessions, session) {
				origin.Sessions = slices.Concat(origin.Sessions[max(0, len(origin.Sessions)-maxSessions+1):], []string{session})
				known = false
			}
		}
		m.Origins[a.ID], news = origin, news || !known
		if a.hasOwnTag() {
			news = m.NoteTagged(a, a.Core.Tag, f.Now) || news
		}
	}
	for n := range f.All() {
		a := n.Agent
		if n.link && n == a.Core {
			a = a.Parent
		}
		if a == nil || a.ID.Start == 0 || n.isGuess() || n.Zombie() {
			continue
		}
		shielded := n.Suspect() || n.Spared != nil && !n.Spared.OnlyDetached
		was := m.Members[n.ID]
		attached := a.Gone && was.Attached || !a.Gone && !n.inDetachedTree
		s := Sighting{Agent: a.ID, Suspect: shielded, Apart: n.apart, Attached: attached}
		s.Resembles = n.OnlyResembles() || n.suspicion == suspectKind
		s.LackedMarkers = n.lacksOnlyMarkers(was)
		s.Service = was.Service || n.Mark == MarkService
		if was != s {
			m.Members[n.ID], news = s, true
		}
	}
	news = m.learnCarriers(f) || news
	news = m.learnContainers(f) || news
	if !f.Refreshed || f.Now-m.swept >= sweepEvery {
		m.forget(f.Snapshot)
	}
	return news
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
	return n.suspicion == suspectAdopted || n.suspicion == suspectDeadPipes || n.Unsure() || n.rough
}

func (m *Memory) allocate() {
	if m.Members == nil {
		m.Members = map[proctable.ID]Sighting{}
	}
	if m.Origins == nil {
		m.Origins = map[proctable.ID]Origin{}
	}
}

func (m *Memory) forget(s *proctable.Snapshot) {
	m.swept = s.Now
	m.forgetContainers(s.Now)
	var last proctable.ID
	for id, sighting := range m.Members {
		// One that another agtree saw after this snapshot is not gone.
		if p := s.Find(id.PID); (p == nil || p.ID != id) && time.Duration(id.Start+1)*s.Resolution < s.Now {
			delete(m.Members, id)
		} else if sighting.Agent != last {
			if origin, ok := m.Origins[sighting.Agent]; ok {
				origin.Needed = s.Now
				m.Origins[sighting.Agent] = origin
			}
			last = sighting.Agent
		}
	}
	maps.DeleteFunc(m.Origins, func(id proctable.ID, o Origin) bool {
		p := s.Find(id.PID)
		return s.Now-o.Needed > goneAgentMemory && (p == nil || p.ID != id)
	})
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
		case origin.Tagged > 0 && (ours.Tagged == 0 || origin.MembersTagged && !ours.MembersTagged):
			ours.Tag, ours.Tagged, ours.MembersTagged = origin.Tag, origin.Tagged, origin.MembersTagged
			m.Origins[id] = ours
		}
	}
	if s != nil {
		m.forget(s)
	}
}

// Lasting returns a copy without the --pid roots, which are agents for one run only.
func (m *Memory) Lasting() *Memory {
	lasting := &Memory{Members: maps.Clone(m.Members), Origins: maps.Clone(m.Origins), Containers: maps.Clone(m.Containers)}
	maps.DeleteFunc(lasting.Containers, func(_ string, s ContainerSighting) bool { return m.Origins[s.Agent].Kind == kindRoot })
	maps.DeleteFunc(lasting.Members, func(_ proctable.ID, s Sighting) bool { return m.Origins[s.Agent].Kind == kindRoot })
	maps.DeleteFunc(lasting.Origins, func(_ proctable.ID, o Origin) bool { return o.Kind == kindRoot })
	return lasting
}

func (m *Memory) vouchesFor(id proctable.ID) bool {
	s, seen := m.Members[id]
	return seen && !s.Suspect
}

func (j *judge) bySighting(n *Node) claim {
	s, seen := j.memory.Members[n.ID]
	if !seen || s.Resembles {
		return claim{}
	} else if _, described := j.memory.Origins[s.Agent]; !described {
		return claim{}
	}
	c := claim{evidence: EvidenceSeen}
	if s.Suspect {
		c.suspicion = suspectRemembered
	}
	c.agent = j.knownAgent(s.Agent)
	if n.link && c.agent == n.Agent {
		return claim{}
	}
	return c
}

// knownAgent returns the agent whose core this is or, if that is remembered and gone, was.
func (j *judge) knownAgent(id proctable.ID) *Agent {
	if core := j.lookup(id); core != nil && core.link {
		return core.Agent
	} else if _, described := j.memory.Origins[id]; described && j.exited(id) {
		return j.goneAgent(id)
	}
	return nil
}

func (j *judge) lookup(id proctable.ID) *Node {
	if n := j.node(id.PID); n != nil && n.ID == id {
		return n
	}
	return nil
}

// exited reports whether an identity is provably gone.
func (j *judge) exited(id proctable.ID) bool {
	if n := j.lookup(id); n != nil {
		return n.Zombie()
	}
	return !j.hidden(id.PID)
}

// rememberedOrigin finds the latest gone agent that a marking names.
func (j *judge) rememberedOrigin(n *Node, m marking) (latest proctable.ID, found bool) {
	for _, id := range slices.Concat(j.originsBy(originKey{session: m.session}), j.originsBy(originKey{pid: m.pid})) {
		o := j.memory.Origins[id]
		bySession := m.session != "" && slices.Contains(o.Sessions, m.session)
		byPID := m.pid != 0 && (m.pid == id.PID || m.pid == o.TopPID) && o.Kind == m.kind.Name
		if holder := j.node(m.pid); byPID && holder != nil && holder.ID != id && holder.Start <= n.Start && holder.Start > id.Start {
			byPID = false // the pid's new holder could be what the marker names
		}
		if (bySession || byPID) && id.Start <= n.Start && j.exited(id) && latest.Before(id) {
			latest, found = id, true
		}
	}
	return latest, found
}

func (j *judge) goneAgent(id proctable.ID) *Agent {
	alias := id.String()
	if j.gone[alias] == nil {
		o := j.memory.Origins[id]
		j.gone[alias] = &Agent{ID: id, TopPID: o.TopPID, Kind: o.Kind, Cwd: o.Cwd, Gone: true, spec: rootKind, aliases: []string{alias}}
	}
	return j.gone[alias]
}
