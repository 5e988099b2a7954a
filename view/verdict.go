package view

import "time"

// Verdict says whether anything that an agent started in this turn still runs.
// A false Settled is the costly error, so rounding and doubt lean the other way.
type Verdict string

// The verdicts.
const (
	Live    Verdict = "live"
	Settled Verdict = "settled"
	Unknown Verdict = "unknown"
)

// Judgement is an agent's verdict, with what it rests on.
type Judgement struct {
	ID      ID      `json:"id,omitzero"`
	PID     int     `json:"pid"`
	Kind    string  `json:"kind,omitempty"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	Turn
	Saying
	// Doubts are those that could affect this agent.
	Doubts []Doubt `json:"doubts,omitempty"`
}

// What an agent can say of itself.
const (
	Busy    = "busy"
	Idle    = "idle"
	Waiting = "waiting for you"
)

// Saying is what an agent says of itself. It is empty where that is not known.
type Saying struct {
	Status      string `json:"status,omitempty"`
	StatusSince Time   `json:"status_since,omitzero"`
	// WaitingFor may hold a command: show it, but never store it.
	WaitingFor string `json:"waiting_for,omitempty"`
}

// TurnSource says how a turn start is known.
type TurnSource string

// The sources of a turn start.
const (
	SourceSince  TurnSource = "since"
	SourceStatus TurnSource = "status-file"
	SourceHook   TurnSource = "hook"
	SourceMark   TurnSource = "mark"
	SourceStart  TurnSource = "agent-start"
)

// Turn is the start of an agent's current turn.
type Turn struct {
	Start  Time       `json:"turn_start,omitzero"`
	Source TurnSource `json:"turn_source,omitempty"`
}

// Describe names the turn start and its source, to follow the word "after".
func (t Turn) Describe() string {
	at := t.Start.Local().Format(time.TimeOnly)
	switch t.Source {
	case SourceSince:
		return "the time given (" + at + ")"
	case SourceStatus:
		return "the last prompt (" + at + ", by its status file)"
	case SourceHook:
		return "the last prompt (" + at + ", by its hook)"
	case SourceMark:
		return "your mark (" + at + ")"
	}
	return "its own start (" + at + "; no prompt is known)"
}

// ProbeOptions says how to ask for a verdict. The zero value asks once, by the agent's own turn.
type ProbeOptions struct {
	// Since, if set, is the turn's start.
	Since time.Time `json:"since,omitzero"`
	// Wait is how long to look again while the verdict is Live.
	Wait time.Duration `json:"wait_ns,omitempty"`
}

// Goal is a state that somebody can wait for.
type Goal string

// The goals.
const (
	UntilIdle    Goal = "idle"
	UntilWaiting Goal = "waiting"
	// UntilSettled is also reached by an agent that has exited, once nothing of it is left.
	UntilSettled Goal = "settled"
	UntilGone    Goal = "gone"
)

// Awaited says what to wait for. It has either a Target or a Where.
type Awaited struct {
	// Target is an agent's branch, or any PID or PID@START.
	Target string
	// Where is a filter. Any agent that it shows will do, also one that starts later.
	Where string
	Goals []Goal
	// Next means that a running agent reaches no goal until it has been at work since the wait began.
	Next bool
}

// Reached is how a wait has ended.
type Reached struct {
	Goal Goal `json:"reached"`
	// ID has no start time if the process had exited before the wait.
	ID  ID  `json:"id"`
	PID int `json:"pid"`
}
