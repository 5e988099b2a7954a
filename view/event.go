package view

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
	Stop     *Report   `json:"stop,omitempty"`
}
