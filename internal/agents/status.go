package agents

import (
	"time"

	"github.com/agtree/agtree/proctable"
)

// What an agent says of itself.
const (
	Busy    = "busy"
	Idle    = "idle"
	Waiting = "waiting for you"
)

// fileSlack allows for coarse file times when a file seems older than its agent.
const fileSlack = 2 * time.Second

// Running is one running agent, and the only way to its files. No read blocks, or runs without end.
type Running interface {
	Core() *proctable.Process
	Clock() proctable.Clock
	// Folder is the value of its variable override, or else this folder under its home.
	Folder(override, underHome string) string
	// OpenFiles are the paths that it holds open.
	OpenFiles() []string
	// Read returns the start of a file, without a byte order mark; or nil.
	Read(path string) []byte
	// Newest returns the latest changed of the files that a pattern matches below a
	// folder, if it changed after the agent started; or "".
	Newest(folder, pattern string) string
	// Follow reads what a log has gained since the last call.
	Follow(path string, d Dialect) Activity
	// PromptAt places a wall time on the boot clock. It returns 0 for one that is no use.
	PromptAt(wall time.Time) time.Duration
}

// Dialect is how one agent's JSONL log marks its turns.
type Dialect struct {
	// Field is the path of an event's type; the other fields are its values.
	Field      string
	Start      string
	Busy, Idle []string
}

// Activity is what is known of one conversation.
type Activity struct {
	// Prompted is the start of its turn, on the boot clock; 0 if unknown.
	Prompted time.Duration
	Says     string
}

// Status is what an agent's own files say. Any part may be missing.
type Status struct {
	Activity
	// Sessions are the ids by which markers name it.
	Sessions []string
	// Threads, by session id, is set where conversations run side by side.
	Threads map[string]Activity
}
