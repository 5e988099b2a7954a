package model

import (
	"fmt"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
)

// kindUnknown is the kind of a gone agent of which only a server is left.
const kindUnknown = "unknown"

// maxStreamHolders bounds the members whose stdio an orphan's is compared with.
const maxStreamHolders = 64

var mcpWord = text.Pattern(`(?i)(^|[^a-z])mcp([^a-z]|$)|modelcontextprotocol`)

// OnlyResembles reports whether nothing but its surroundings makes a process a suspect.
func (n *Node) OnlyResembles() bool { return n.suspicion.isResemblance() }

func (s suspicion) isResemblance() bool {
	return s == suspectMute || s == suspectUnmarked || s == suspectInGroup || s == suspectDeadPipes || s == suspectOfGoneAgent
}

// byResemblance makes a suspect of an orphan that nothing else ties to an agent.
func (j *judge) byResemblance(n *Node) claim {
	if n.Newborn || !n.Known || n.Zombie() || n.Asker || !n.mayBeOrphan() {
		return claim{}
	}
	suspect := func(a *Agent, why suspicion) claim {
		return claim{agent: a, evidence: EvidenceSuspect, detached: true, suspicion: why}
	}
	if s := j.memory.Members[n.ID]; s.Resembles && j.exited(s.Agent) && j.memory.Origins[s.Agent].Kind != "" {
		return suspect(j.goneAgent(s.Agent), suspectOfGoneAgent)
	}
	if a := j.leaderOfGroup(n); a != nil {
		return suspect(a, suspectInGroup)
	}
	if n.OnPipe() && n.looksLikeServer() && j.hasDeadStdin(n) {
		return suspect(j.unknownAgent(n), suspectDeadPipes)
	}
	a := j.onlyResembled(n)
	switch {
	case a == nil:
		return claim{}
	case j.hasLostEnvironment(n):
		return suspect(a, suspectMute)
	}
	return suspect(a, suspectUnmarked)
}

// leaderOfGroup returns the running agent that leads an orphan's process group, or nil.
func (j *judge) leaderOfGroup(n *Node) *Agent {
	leader := j.node(n.PGID)
	if leader == nil || !leader.link || leader.Zombie() || !leader.Before(n.ID) {
		return nil
	}
	if !leader.Agent.mayOwn(n) {
		return nil
	}
	return leader.Agent
}

func (n *Node) looksLikeServer() bool {
	return n.class.spare == nil && slices.ContainsFunc(n.Argv[:min(len(n.Argv), 4)], mcpWord().MatchString)
}

func (j *judge) unknownAgent(n *Node) *Agent {
	alias := fmt.Sprintf("%s/%d", kindUnknown, n.UID)
	if j.gone[alias] == nil {
		j.gone[alias] = &Agent{Kind: kindUnknown, Gone: true, spec: rootKind, aliases: []string{alias}}
	}
	return j.gone[alias]
}

// onlyResembled returns nil if several agents fit, which leaves a doubt for each.
func (j *judge) onlyResembled(n *Node) *Agent {
	if !j.mayResemble(n) {
		return nil
	}
	among := j.roll.unmarking
	if j.hasLostEnvironment(n) {
		among = j.agents
	}
	fitting := slices.DeleteFunc(slices.Clone(among), func(a *Agent) bool { return !j.mayHaveLeft(a, n) || !j.resembles(n, a) })
	if len(fitting) == 0 {
		return nil
	}
	outermost := fitting[0]
	if slices.ContainsFunc(fitting[1:], func(a *Agent) bool { return !j.nestsIn(a, outermost) }) {
		j.contested[n] = fitting
		return nil
	}
	return outermost
}

// hasLostEnvironment is also for `env -i sh -c …`, after which a shell has set PWD again. What a person starts has a HOME.
func (j *judge) hasLostEnvironment(n *Node) bool {
	wasCleared := j.roll.hasHomes && n.Places.Get("HOME") == "" && n.Markers == ""
	return wasCleared || j.isMute(n)
}

// mayResemble leaves out the shared programs, but for databases, which may well be an agent's.
func (j *judge) mayResemble(n *Node) bool {
	return j.around != nil && n.Known && !n.link && (n.class.spare == nil || n.class.spare.OnlyDetached)
}

func (j *judge) isMuteOrphan(n *Node) bool { return j.mayResemble(n) && j.isMute(n) }

// mayHaveLeft reports whether an orphan whose environment says nothing could come from an agent's tree.
func (j *judge) mayHaveLeft(a *Agent, n *Node) bool {
	if n.UID != a.Core.UID || !a.Top().Before(n.ID) || a.IsContained() { // whose orphans all fall to its keeper
		return false
	}
	if o := j.memory.Origins[a.ID]; o.Tagged > 0 && n.Started > o.Tagged && n.Tag.PID != o.Tag.PID && (o.MembersTagged || a.Core.allCarry(o.Tag)) {
		return false // it would have inherited the tag
	}
	// An orphan falls to one of its own ancestors.
	if n.Parent != nil && n.PPID != 1 && !a.Top().descendsFrom(n.Parent) || !a.mayOwn(n) {
		return false
	}
	if j.around == nil {
		return true
	}
	around := j.around(n.Process)
	return !around.IsSystemsOwn && around.Cgroup == j.around(a.Core.Process).Cgroup
}

// allCarry reports whether every process below this one has a tag, or a nested agent's.
func (n *Node) allCarry(tag proctable.ID) bool {
	return !slices.ContainsFunc(n.Children, func(c *Node) bool {
		return c.Known && !c.Zombie() && !c.Asker && (c.Tag != tag && c.Tag.Start <= tag.Start || !c.allCarry(tag))
	})
}

func (j *judge) resembles(n *Node, a *Agent) bool {
	around := j.around(n.Process)
	if len(a.Cwd) > 1 && isWithin(around.Cwd, a.Cwd) {
		return true
	}
	for _, stream := range around.Streams {
		if stream != "" && stream != "/dev/null" && slices.Contains(j.streamsOf(a), stream) {
			return true
		}
	}
	return n.OnPipe() && j.talksTo != nil && j.talksTo(n.PID, a.Core.PID)
}

// streamsOf leaves out the files and pipes that an agent inherited, which its neighbours have too.
func (j *judge) streamsOf(a *Agent) []string {
	if streams, known := j.streams[a]; known {
		return streams
	}
	var inherited proctable.Surroundings
	if parent := a.Top().Parent; parent != nil && !a.Core.Terminal {
		inherited = j.around(parent.Process)
	}
	streams, holders := []string{}, []*Node{a.Core}
	for i := 0; i < min(len(holders), maxStreamHolders); i++ {
		for _, stream := range j.around(holders[i].Process).Streams {
			if !slices.Contains(inherited.Streams[:], stream) && !slices.Contains(streams, stream) {
				streams = append(streams, stream)
			}
		}
		holders = append(holders, holders[i].Children...)
	}
	j.streams[a] = streams
	return streams
}
