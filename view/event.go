package view

import (
	"slices"
	"time"
)

// EventKind is what happened.
type EventKind string

// The kinds of event.
const (
	// AgentStarted is also sent for each agent that runs when a subscription begins.
	AgentStarted EventKind = "agent-started"
	AgentExited  EventKind = "agent-exited"
	// StatusChanged and VerdictChanged carry the agent as it is now.
	StatusChanged  EventKind = "status"
	VerdictChanged EventKind = "verdict"
	// LeftoverFound is sent when a gone agent's group gains a process.
	LeftoverFound EventKind = "leftover"
	// AgentAbandoned is sent when an agent is first seen to be.
	AgentAbandoned EventKind = "abandoned"
	// ProblemFound is sent for each new problem that has no event of its own.
	ProblemFound EventKind = "problem"
	// RuleFired is sent by a watcher.
	RuleFired EventKind = "rule"
	// RuleLeftAlone is sent by a watcher, once for each job that a rule matches but must not take.
	RuleLeftAlone EventKind = "left-alone"
	// Looked follows the other events of each look, for a subscription that asks.
	Looked EventKind = "look"
	// StopEnded is sent for each stop by the same engine.
	StopEnded EventKind = "stop"
)

// Event is one change on a machine. Its kind says which of the last fields is set.
type Event struct {
	Schema   int       `json:"schema"`
	Time     Time      `json:"time"`
	Kind     EventKind `json:"event"`
	Agent    *Agent    `json:"agent,omitempty"`
	Leftover *Group    `json:"leftover,omitempty"`
	Problem  *Problem  `json:"problem,omitempty"`
	Stop     *Report   `json:"stop,omitempty"`
	Rule     *Firing   `json:"rule,omitempty"`
	Listing  *Listing  `json:"listing,omitempty"`
}

// Firing is a rule at work on one agent's processes, or one gone agent's.
type Firing struct {
	Name string `json:"name"`
	Do   string `json:"do"`
	// Processes are the tops of the trees that it matched.
	Processes []*Process `json:"processes"`
	// Problems are those of these trees, if the rule's filter asks about problems.
	Problems []*Problem `json:"problems,omitempty"`
	// DryRun means that nothing was done, and Error why nothing could be.
	DryRun bool   `json:"dry_run,omitempty"`
	Error  string `json:"error,omitempty"`
	// Reason says why it leaves them alone, or why it takes a runaway.
	Reason string `json:"reason,omitempty"`
}

// Subscription says how often to look, and what to send.
type Subscription struct {
	// Interval is the pause between looks; 0 is a second.
	Interval time.Duration
	// Listings adds a Looked event for each look.
	Listings bool
}

// WithoutNames returns an event that is fit to be written down: the name of a conversation may be the text of a prompt.
func (e Event) WithoutNames() Event {
	if e.Agent != nil {
		e.Agent = new(*e.Agent)
		e.Agent.Name, e.Agent.Threads = "", slices.Clone(e.Agent.Threads)
		for i, t := range e.Agent.Threads {
			e.Agent.Threads[i] = new(*t)
			e.Agent.Threads[i].Name = ""
		}
	}
	return e
}
