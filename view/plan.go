package view

import (
	"time"

	"github.com/agtree/agtree/internal/text"
)

// These start the targets that name a container, and what one gone agent left.
const (
	ContainerPrefix = "container:"
	LeftoversPrefix = "leftovers:"
)

// Request is what somebody asks to stop.
type Request struct {
	// Targets are each PID, PID@START, :PORT, thread:ID, leftovers:PID or container:ID.
	Targets []string `json:"targets,omitempty"`
	// PIDFiles are files that each name a target.
	PIDFiles []string `json:"pidfiles,omitempty"`
	// Leftovers adds all of the caller's own leftovers.
	Leftovers bool `json:"leftovers,omitempty"`
	// Where, in the filter language, narrows the rest; alone, it picks from all agents and leftovers.
	Where string `json:"where,omitempty"`
	// Leave are left running, with all below them, wherever a target leads to them.
	Leave []ID `json:"leave,omitempty"`
	// Unattended is for a rule. With Where, it takes only what is proven to be safe, and passes over a target that is no longer there.
	Unattended bool `json:"unattended,omitempty"`
	// SpareAgents leaves every running agent, also one that starts in mid-stop.
	SpareAgents bool `json:"spare_agents,omitempty"`
	// Suspects takes suspects too.
	Suspects bool `json:"suspects,omitempty"`
	// SkipGone passes over the targets that have exited, unless that is all of them.
	SkipGone bool `json:"skip_gone,omitempty"`
}

// Plan is what a stop would do. A stop adds to it only what started after it was made.
type Plan struct {
	// Title names what was asked for.
	Title string `json:"title"`
	// Request is what was asked for, with an identity in place of each pid, port and pid file.
	Request Request `json:"request"`
	// Follows names the agents whose members go, by aliases that outlast them. One
	// that is false is gone, and only the caller's own leftovers of it go.
	Follows map[string]bool `json:"follows"`
	// Made is when its look began, on the machine's boot clock.
	Made time.Duration `json:"made_ns"`
	// Targets are the processes to stop, parents first. Spared and Suspects are left running.
	Targets  []ID `json:"targets"`
	Spared   []ID `json:"spared"`
	Suspects []ID `json:"suspects"`
	// Leftovers are the tops of the trees that it takes as a gone agent's.
	Leftovers []ID `json:"leftovers,omitempty"`
	// Running counts the targets that are not zombies; Memory and Ports are theirs.
	Running      int   `json:"running"`
	Memory       int64 `json:"mem_bytes"`
	MemEstimated bool  `json:"mem_estimated,omitempty"`
	Ports        []int `json:"ports"`
	// Containers are the ids of those that it stops; Memory and Ports count them too.
	Containers []string `json:"containers,omitempty"`
	// Remarks are those of its notes that are about the request as it was written.
	Remarks []string `json:"remarks,omitempty"`
	// Keeps names the agent that goes on running when only a part of it is stopped.
	Keeps string `json:"keeps,omitempty"`
	// Parts, in a plan over hosts, are each Host's own.
	Parts []*Plan `json:"parts,omitempty"`
	Host  string  `json:"host,omitempty"`
	// Report is the account of a dry run, with the plan's notes, cautions and doubts.
	Report *Report `json:"report"`
}

// Summary says in a few words what the plan covers, such as "3 processes, 740M, :3000".
func (p *Plan) Summary() string {
	return text.Join(", ", CountWith(p.Running, len(p.Containers)), Size(p.Memory, p.MemEstimated), text.Ports(p.Ports))
}

// CountWith counts processes, and containers if there are any.
func CountWith(processes, containers int) string {
	if containers == 0 {
		return text.Count(processes, "process")
	}
	if processes == 0 {
		return text.Count(containers, "container")
	}
	return text.Count(processes, "process") + " and " + text.Count(containers, "container")
}

// IsEmpty reports whether it has no target at all.
func (p *Plan) IsEmpty() bool { return len(p.Targets)+len(p.Containers) == 0 }

// EndsNothing reports whether nothing that it takes still runs.
func (p *Plan) EndsNothing() bool { return p.Running+len(p.Containers) == 0 }

// StopOptions says how to carry a plan out. The zero value is the gentlest.
type StopOptions struct {
	// AcceptCautions says that the plan's cautions have been read. Without it, a plan that has any is refused.
	AcceptCautions bool `json:"accept_cautions,omitempty"`
	// Cause goes into the log, to say who asked, and Reason to say why.
	Cause  string `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Timing, if set, replaces that of the config.
	Timing *Timing `json:"timing,omitempty"`
	// Force goes straight to SIGKILL. Closing Hurry does so in mid-stop.
	Force bool            `json:"force,omitempty"`
	Hurry <-chan struct{} `json:"-"`
	// Progress, if set, is called before the first signal and after each look. It must not block.
	Progress func(Progress) `json:"-"`
}

// Action is a change to processes that is not a stop.
type Action string

// The actions.
const (
	// Pause and Resume take all that a stop would.
	Pause  Action = "pause"
	Resume Action = "resume"
	// Signal takes one process for each target.
	Signal Action = "signal"
	// Renice takes the tree of an agent or a member, and just the one process of a stranger.
	Renice Action = "renice"
	// Limit takes running agents, each with what a stop would.
	Limit Action = "limit"
)

// Control is an action, and what it is done to.
type Control struct {
	Request
	Action Action `json:"action"`
	// Signal is a name or a number, for Signal. Nice is what Renice adds.
	Signal string `json:"signal,omitempty"`
	Nice   int    `json:"nice,omitempty"`
	// Ceilings are what Limit sets, and Lift takes all away.
	Ceilings Ceilings `json:"ceilings,omitzero"`
	Lift     bool     `json:"lift,omitempty"`
	// Cause goes into the log, to say who asked, and Reason to say why.
	Cause  string `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`
}
