package model

import (
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
)

// maxStreamHolders bounds the members whose stdio an orphan's is compared with.
const maxStreamHolders = 64

var mcpWord = text.Pattern(`(?i)(^|[^a-z])mcp([^a-z]|$)|modelcontextprotocol`)

// resemblanceRules makes suspects of the orphans that nothing but their surroundings ties to an agent.
type resemblanceRules struct {
	*registry
	// contested has, for each orphan that several agents could have left, those agents.
	contested map[*Node][]*Agent
	// streams has the stdio of each agent's tree, once that has been asked for.
	streams map[*Agent][]string
}

func newResemblanceRules(r *registry) *resemblanceRules {
	return &resemblanceRules{registry: r, contested: map[*Node][]*Agent{}, streams: map[*Agent][]string{}}
}

// OnlyResembles reports whether nothing but its surroundings makes a process a suspect.
func (n *Node) OnlyResembles() bool { return n.suspicion.isResemblance() }

// byResemblance makes a suspect of an orphan that nothing else ties to an agent.
func (r *resemblanceRules) byResemblance(n *Node) claim {
	if !n.mayBeOrphan() || n.Asker {
		return claim{}
	}
	if n.Newborn || !n.Known || n.Zombie() {
		return claim{} // too little is known of it
	}
	suspect := func(a *Agent, why suspicion) claim {
		return claim{agent: a, evidence: EvidenceSuspect, detached: true, suspicion: why}
	}
	if s := r.memory.Members[n.ID]; s.Resembles && r.hasExited(s.Agent) && r.memory.Origins[s.Agent].Kind != "" {
		return suspect(r.goneAgent(s.Agent), suspectOfGoneAgent)
	}
	if a := r.leaderOfGroup(n); a != nil {
		return suspect(a, suspectInGroup)
	}
	if n.OnPipe() && n.looksLikeServer() && r.readings.hasDeadStdin(n) {
		return suspect(r.unknownAgent(n.UID), suspectDeadPipes)
	}
	a := r.onlyResembled(n)
	switch {
	case a == nil:
		return claim{}
	case r.hasLostEnvironment(n):
		return suspect(a, suspectMute)
	}
	return suspect(a, suspectUnmarked)
}

// leaderOfGroup returns the running agent that leads an orphan's process group, or nil.
func (r *resemblanceRules) leaderOfGroup(n *Node) *Agent {
	leader := r.node(n.PGID)
	if leader == nil || !leader.isAgent || leader.Zombie() || !leader.Before(n.ID) {
		return nil
	}
	if !leader.Agent.mayOwn(n) {
		return nil
	}
	return leader.Agent
}

func (n *Node) looksLikeServer() bool {
	return n.class.Spare == nil && slices.ContainsFunc(n.Argv[:min(len(n.Argv), 4)], mcpWord().MatchString)
}

// onlyResembled returns nil if several agents fit, which leaves a doubt for each.
func (r *resemblanceRules) onlyResembled(n *Node) *Agent {
	if !n.mayResemble() {
		return nil
	}
	among := r.unmarking
	if r.hasLostEnvironment(n) {
		among = r.running
	}
	fitting := slices.DeleteFunc(slices.Clone(among), func(a *Agent) bool { return !r.mayHaveLeft(a, n) || !r.resembles(n, a) })
	if len(fitting) == 0 {
		return nil
	}
	outermost := fitting[0]
	if slices.ContainsFunc(fitting[1:], func(a *Agent) bool { return !r.nestsIn(a, outermost) }) {
		r.contested[n] = fitting
		return nil
	}
	return outermost
}

// hasLostEnvironment is also for `env -i sh -c …`, after which a shell has set PWD again. What a person starts has a HOME.
func (r *resemblanceRules) hasLostEnvironment(n *Node) bool {
	wasCleared := r.hasHomes && n.Places.Get("HOME") == "" && n.Markers == ""
	return wasCleared || r.isMute(n)
}

// mayResemble leaves out the shared programs, but for databases, which may well be an agent's.
func (n *Node) mayResemble() bool {
	if !n.Known || n.isAgent {
		return false
	}
	return n.class.Spare == nil || n.class.Spare.OnlyDetached
}

// mayHaveLeft reports whether an orphan whose environment says nothing could come from an agent's tree.
func (r *resemblanceRules) mayHaveLeft(a *Agent, n *Node) bool {
	if n.UID != a.Core.UID || !a.Top().Before(n.ID) {
		return false
	}
	if a.IsContained() {
		return false // its orphans all fall to its keeper
	}
	if r.lacksTagOf(a, n) || !a.mayOwn(n) {
		return false
	}
	if n.Parent != nil && n.PPID != 1 && !a.Top().descendsFrom(n.Parent) {
		return false // an orphan falls to one of its own ancestors
	}
	around := r.readings.surroundings(n)
	return !around.IsSystemsOwn && around.Cgroup == r.readings.surroundings(a.Core).Cgroup
}

// lacksTagOf reports whether a process lacks a tag that it would have inherited from anything in an agent's tree.
func (r *resemblanceRules) lacksTagOf(a *Agent, n *Node) bool {
	o := r.memory.Origins[a.ID]
	if o.Tagged == 0 || n.Started <= o.Tagged || n.Tag.PID == o.Tag.PID {
		return false
	}
	return o.MembersTagged || a.Core.allCarry(o.Tag)
}

// allCarry reports whether every process below this one has a tag, or a nested agent's.
func (n *Node) allCarry(tag proctable.ID) bool {
	for _, child := range n.Children {
		if !child.Known || child.Zombie() || child.Asker {
			continue
		}
		hasTag := child.Tag == tag || child.Tag.Start > tag.Start
		if !hasTag || !child.allCarry(tag) {
			return false
		}
	}
	return true
}

func (r *resemblanceRules) resembles(n *Node, a *Agent) bool {
	around := r.readings.surroundings(n)
	if len(a.Cwd) > 1 && isWithin(around.Cwd, a.Cwd) {
		return true
	}
	for _, stream := range around.Streams {
		if stream != "" && stream != "/dev/null" && slices.Contains(r.streamsOf(a), stream) {
			return true
		}
	}
	return n.OnPipe() && r.readings.talksTo(n, a.Core)
}

// streamsOf leaves out the files and pipes that an agent inherited, which its neighbours have too.
func (r *resemblanceRules) streamsOf(a *Agent) []string {
	if streams, known := r.streams[a]; known {
		return streams
	}
	var inherited proctable.Surroundings
	if parent := a.Top().Parent; parent != nil && !a.Core.Terminal {
		inherited = r.readings.surroundings(parent)
	}
	streams, holders := []string{}, []*Node{a.Core}
	for i := 0; i < min(len(holders), maxStreamHolders); i++ {
		for _, stream := range r.readings.surroundings(holders[i]).Streams {
			if !slices.Contains(inherited.Streams[:], stream) && !slices.Contains(streams, stream) {
				streams = append(streams, stream)
			}
		}
		holders = append(holders, holders[i].Children...)
	}
	r.streams[a] = streams
	return streams
}
