package view

import "slices"

// Doubt is something that agtree could not see. Verdicts, plans and reports all read these same values.
type Doubt struct {
	Kind DoubtKind `json:"kind"`
	// Reason says it in plain words.
	Reason string `json:"reason"`
	// Process is the one that could not be seen, where there is one.
	Process ID `json:"process,omitzero"`
	// Agents are those that it could affect. With none named, that is all of them.
	Agents []ID `json:"agents,omitempty"`
}

// DoubtKind is a way of not seeing.
type DoubtKind string

// The doubts of one look.
const (
	// DoubtRestricted means that the system hides some processes from this user.
	DoubtRestricted DoubtKind = "restricted"
	// DoubtChurn means that processes kept dying before they could be read, and any may have forked first.
	DoubtChurn DoubtKind = "churn"
	// DoubtProgram means that a process's command line is blocked or failed to read.
	DoubtProgram DoubtKind = "program"
	// DoubtEnvironment means that an orphan's environment, and so any marker, cannot be read.
	DoubtEnvironment DoubtKind = "environment"
	// DoubtMute means that an orphan's environment is overwritten or cleared, and that it has no tag.
	DoubtMute DoubtKind = "mute"
	// DoubtKept means that the list of what is kept cannot be read. It matters to rules alone.
	DoubtKept DoubtKind = "kept"
	// DoubtOwner means that any of several agents could have started an orphan.
	DoubtOwner DoubtKind = "owner"
	// DoubtUser means that a process carries an agent's markers, but is another user's.
	DoubtUser DoubtKind = "user"
	// DoubtMultiplexer means that tmux or its like has started a command, perhaps for the agent. It matters to the verdict alone.
	DoubtMultiplexer DoubtKind = "multiplexer"
	// DoubtEngine means that a container engine failed to answer. It matters to containers and verdicts alone.
	DoubtEngine DoubtKind = "engine"
)

// The doubts of a stop, with which it cannot be called Stopped.
const (
	// DoubtBlind means that the last look failed.
	DoubtBlind DoubtKind = "blind"
	// DoubtUnfinished means that the stop ended before a look came back clean.
	DoubtUnfinished DoubtKind = "unfinished"
)

// Affects reports whether what was not seen could be this agent's.
func (d Doubt) Affects(agent ID) bool { return len(d.Agents) == 0 || slices.Contains(d.Agents, agent) }

// HidesMembers reports whether a stop or a rule could miss a process because of this doubt.
func (d Doubt) HidesMembers() bool { return d.Kind != DoubtMultiplexer && d.Kind != DoubtEngine }
