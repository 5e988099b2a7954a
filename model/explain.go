package model

import (
	"fmt"
	"strconv"

	"github.com/agtree/agtree/view"
)

// Why says in plain words why a process is, or is not, a member.
func (n *Node) Why() string {
	a := n.Agent
	switch {
	case a == nil:
		return "it belongs to no agent"
	case n == a.Core && a.Kind == kindRoot:
		return "it was named with --pid"
	case n == a.Core && a.ByBehaviour:
		return "it is the agent's own process, by its status file or its children's environment"
	case n == a.Core:
		return "it is the agent's own process"
	case n.isAgent:
		return "it launched the agent, and waits for it"
	case n.Suspect():
		return suspicions[n.suspicion]
	}
	switch n.Evidence {
	case EvidenceSeen:
		return "it has detached, but was seen in the agent's tree earlier"
	case EvidenceGroup:
		return "it has detached, but is in a session or process group that the agent's work created"
	case EvidenceTag:
		return "it has detached, but has inherited the tag that agtree put on this very agent"
	case EvidenceCgroup:
		return "it has detached, but is in the cgroup that this very agent was limited to"
	case EvidenceMarker:
		return "it has detached, but its environment names this very agent"
	}
	if n.Detached {
		return "it has detached, but agtree run holds it"
	}
	return "it is a child of " + n.Parent.Program() + ", pid " + strconv.Itoa(n.PPID)
}

// WhySuspect is the short of Why for a host or a guest, whose place in a plan needs explaining; or "".
func (n *Node) WhySuspect() string {
	switch n.suspicion {
	case suspectHost:
		return "a daemon that also runs somebody else's job, or part of one"
	case suspectGuest:
		return "a job whose environment is not this agent's"
	case suspectOtherTerminal:
		return "it came through another terminal"
	case suspectDisagreement:
		return "its environment names two agents"
	}
	return ""
}

// Label names a process for a person, by its program and its pid.
func (n *Node) Label() string { return fmt.Sprintf("%s (pid %d)", n.Program(), n.PID) }

// Reaper says who must reap a zombie.
func (n *Node) Reaper() string {
	if n.Tracer > 0 && int(n.Tracer) != n.PPID {
		return fmt.Sprintf("a debugger or tracer, pid %d, holds it until that waits for it or exits", n.Tracer)
	}
	if n.Parent == nil {
		return fmt.Sprintf("its parent, pid %d, must reap it", n.PPID)
	}
	return fmt.Sprintf("its parent %s, pid %d, must reap it", n.Parent.Program(), n.PPID)
}

// SharedAs names the shared program that a process is or runs inside, or "".
// A database that belongs to no agent counts, detached or not.
func (n *Node) SharedAs() string {
	switch {
	case n.Spared != nil:
		return n.Spared.Name
	case n.Agent == nil && n.class.Spare != nil:
		return n.class.Spare.Name
	}
	return ""
}

// WhySpared says what shared program a process is or runs inside, or "".
func (n *Node) WhySpared() string {
	switch name := n.SharedAs(); {
	case name == "":
		return ""
	case n.IsNeeded():
		return "a helper that " + n.Spared.NeededBy + " needs"
	case n.Spared == unreadable:
		return "perhaps a shared program, or inside one, since a command line cannot be read"
	default:
		return "a shared " + name + ", or inside one"
	}
}

// Tally returns a process's Memory as a sum. That of a stranger is its RSS, which is more than a stop would free.
func (n *Node) Tally() view.Tally {
	return view.TallyOf(n.Memory, n.RSS, n.Estimated || n.Agent == nil)
}
