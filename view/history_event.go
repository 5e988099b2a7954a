package view

import "time"

// HistoryKind is what a HistoryEvent tells of.
type HistoryKind string

// The kinds of HistoryEvent.
const (
	HistoryPrompt  HistoryKind = "prompt"
	HistoryJob     HistoryKind = "job"
	HistoryWaiting HistoryKind = "waiting"
	HistoryProblem HistoryKind = "problem"
	HistoryStop    HistoryKind = "stop"
	HistoryEnded   HistoryKind = "ended"
)

// Ending is how an agent has ended.
type Ending string

// The endings.
const (
	// EndedByStop means that agtree stopped it.
	EndedByStop Ending = "stopped"
	// EndedForMemory means that it died of SIGKILL just as the kernel killed a process for want of memory.
	EndedForMemory Ending = "memory"
	EndedByExit    Ending = "exit"
	EndedBySignal  Ending = "signal"
	EndedUnknown   Ending = "unknown"
)

// ProblemPortInUse is a kind of problem that only history has: a command has found a port taken.
const ProblemPortInUse = "port-in-use"

// HistoryEvent is one thing that an agent did, or that happened to it. It is stored, and so has no argument.
type HistoryEvent struct {
	// Time is when it began.
	Time Time        `json:"time"`
	Kind HistoryKind `json:"event"`
	// ID and Program are those of the job that it is about. For a port in use, they are its holder's.
	ID      ID     `json:"id,omitzero"`
	Program string `json:"program,omitempty"`
	// Worker is what that program ran at its peak, if it only runs others, as npm or make does.
	Worker string `json:"worker,omitempty"`

	// Millis is how long a job, a wait or a problem lasted. Unfinished means that its end was not seen, so that this is the least.
	Millis     int64 `json:"duration_ms,omitempty"`
	Unfinished bool  `json:"unfinished,omitempty"`
	// LeftRunning means that a job has outlived its agent.
	LeftRunning bool `json:"left_running,omitempty"`

	// These are a job's, with all below it.
	Peak  int64   `json:"peak_mem_bytes,omitempty"`
	CPU   float64 `json:"cpu_seconds,omitempty"`
	Ports []int   `json:"ports,omitempty"`

	// ExitCode or Signal says how a job or an agent ended, where that is known. For a stop, Signal is the one that was sent.
	ExitCode *int   `json:"exit_code,omitempty"`
	Signal   string `json:"signal,omitempty"`
	Ending   Ending `json:"ending,omitempty"`
	// OOMKills counts the processes of the machine that the kernel killed for memory as an agent ended.
	OOMKills int `json:"oom_kills,omitempty"`

	// Problem is a problem's kind, and Brief is its few words.
	Problem string `json:"kind,omitempty"`
	Brief   string `json:"brief,omitempty"`

	// These are those of News. An agent that was stopped has them in its ending too.
	Action  Action `json:"action,omitempty"`
	Cause   string `json:"cause,omitempty"`
	ByAgent string `json:"by_agent,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Count is how many processes and containers a stop took.
	Count int `json:"count,omitempty"`
}

// Name is such as "npm (node vite)".
func (e *HistoryEvent) Name() string {
	if e.Worker == "" {
		return e.Program
	}
	return e.Program + " (" + e.Worker + ")"
}

// Duration is Millis.
func (e *HistoryEvent) Duration() time.Duration { return time.Duration(e.Millis) * time.Millisecond }

// End is the last time at which it is known to have lasted.
func (e *HistoryEvent) End() time.Time { return e.Time.Add(e.Duration()) }

// HasFailed reports whether a job or an agent is known to have ended with a signal, or with a status other than 0.
func (e *HistoryEvent) HasFailed() bool {
	return e.Signal != "" || (e.ExitCode != nil && *e.ExitCode != 0)
}
