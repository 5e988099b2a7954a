package view

import "time"

// Caller is the conversation that a hook runs for. Its agent is the nearest one above the hook.
type Caller struct {
	// Session is the agent's id for it, and Folder is where its commands run. Either may be unknown.
	Session, Folder string
}

// Ownership says whose a process or a container is, as an agent may be told. It has no argument.
type Ownership struct {
	// PID is 0 for a container.
	PID     int
	Program string
	// IsOwn means that it is the caller's own work. Whose says in words whose it is, with any outside text in quotes.
	IsOwn bool
	Whose string
	// IsService means that it is the caller's own MCP or language server.
	IsService bool
	// Folder is where it works, if that was asked for.
	Folder string
}

// Hit is whom an agent's command would signal.
type Hit struct {
	// Others are not the caller's own work.
	Others []Ownership
	// Own are the tops of what is, for `agtree stop`. Its services are among them only if nothing else is.
	Own []Ownership
	// Signal, if set, is one that is not meant to end a process. Own then has each that would get it.
	Signal string
}

// News is a change to an agent's work, which the agent did not make itself. It is stored, and so has no argument.
type News struct {
	Time time.Time `json:"time"`
	// Thread, if set, is the conversation whose work it was.
	Thread string `json:"thread,omitempty"`
	// Action is empty for a stop, and Signal is the one that was sent.
	Action Action `json:"action,omitempty"`
	Signal string `json:"signal,omitempty"`
	// Cause and Reason are those of the report. ByAgent, if set, is the other agent that asked.
	Cause   string `json:"cause,omitempty"`
	Reason  string `json:"reason,omitempty"`
	ByAgent string `json:"by_agent,omitempty"`
	// Work names the first few jobs and containers, and Count counts them all.
	Work  []Work `json:"work"`
	Count int    `json:"count"`
	// HeardBy are the subagents that have been told.
	HeardBy []string `json:"heard_by,omitempty"`
}

// Work is one job or container in some News.
type Work struct {
	PID     int    `json:"pid,omitempty"`
	Program string `json:"program"`
}
