package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// What an agent says of itself.
const (
	Busy    = view.Busy
	Idle    = view.Idle
	Waiting = view.Waiting
	// MidTurn is busy or waiting, where those cannot be told apart. It is never shown.
	MidTurn = "in a turn"
)

// FileSlack allows for coarse file times when a file seems older than its agent.
const FileSlack = 2 * time.Second

// startupSlack is the longest that an agent takes from its start to noting the time.
const startupSlack = 30 * time.Second

// Running is one running agent, and the only way to its files. No read blocks, or runs without end.
type Running interface {
	Core() *proctable.Process
	Clock() proctable.Clock
	// Home is the folder of its files, by its own environment; Cwd is where it works.
	Home() string
	Cwd() string
	// OpenFiles are the paths that it holds open.
	OpenFiles() []string
	// Read returns the start of a file, without a byte order mark; or nil.
	Read(path string) []byte
	// ReadEnd returns the end of a file, and whether that is all of it.
	ReadEnd(path string) (end []byte, whole bool)
	// Newest returns the latest changed of the files that a pattern matches below a
	// folder, if it changed after the agent started; or "".
	Newest(folder, pattern string) string
	// Changed returns when a file was last written, on the boot clock; or 0.
	Changed(path string) time.Duration
	// Derive returns what a function makes of the end of a file, and asks again only once that has changed.
	Derive(path, topic string, from func(end []byte) string) string
	// Follow reads what a log has gained since the last call.
	Follow(path string, d Dialect) Activity
	// MarkedSessions are the sessions that the markers of its tools name.
	MarkedSessions() []string
	// PromptAt places a wall time on the boot clock. It returns 0 for one that is no use.
	PromptAt(wall time.Time) time.Duration
}

// Dialect is how one agent's JSONL log marks its turns.
type Dialect struct {
	// Field is the path of an event's type; the other fields are its values.
	Field      string
	Start      string
	Busy, Idle []string
	// Waiting, if set, are the events that ask the user, and About the paths of what for. Without it, Busy means only MidTurn.
	Waiting, About []string
	// Cancelled, if set, is text that makes any of those events the end of the turn.
	Cancelled string
	// Subagent, if set, is the path of a field that only a subagent's events have. None of them starts or ends a turn.
	Subagent string
	// Folder, if set, is the path of the conversation's folder in the first line.
	Folder string
	// Parent, if set, is the path there of the conversation that started this one, which is then a subagent's.
	Parent string
}

// Activity is what is known of one conversation.
type Activity struct {
	// Prompted is the start of its turn, on the boot clock; 0 if unknown.
	Prompted  time.Duration
	Says, Cwd string
	// Since is when it began to say so, if that is known, and For what it waits for.
	Since time.Duration
	For   string
	// Name may be the text of a prompt.
	Name string
	// Parent is set for a subagent.
	Parent string
}

// Status is what an agent's own files say. Any part may be missing.
type Status struct {
	Activity
	// Sessions are the ids by which markers name it.
	Sessions []string
	// FolderPrompted is the latest turn start of any agent of its kind in its folder.
	FolderPrompted time.Duration
	// StopWith, if set, is its own command for ending it, since its daemon would restart it.
	StopWith string
	// Threads, by session id, is set where conversations run side by side.
	Threads map[string]Activity
}

// isPlainID reports whether an id from a file is safe in a path, a pattern or a command.
func isPlainID(id string) bool {
	isOdd := func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-')
	}
	return id != "" && len(id) <= 128 && !strings.ContainsFunc(id, isOdd)
}

// pidFile reads the agent's own PID.json, which must be of this very process.
func pidFile(a Running, folder string) (file gjson.Result, valid bool) {
	content := a.Read(filepath.Join(a.Home(), folder, strconv.Itoa(a.Core().PID)+".json"))
	file = gjson.ParseBytes(content)
	return file, json.Valid(content) && describesCore(file, a)
}

// describesCore is for a status file that has outlived a SIGKILL, and is an earlier holder's of the pid.
func describesCore(file gjson.Result, a Running) bool {
	if ticks, err := strconv.ParseUint(file.Get("procStart").String(), 10, 64); err == nil {
		return ticks == a.Core().Start
	}
	lag := a.Clock().ToBoot(time.UnixMilli(file.Get("startedAt").Int())) - a.Core().Started
	return lag >= -FileSlack && lag <= startupSlack
}

// lastLine returns the last line of a log that holds some text.
func lastLine(log []byte, holding string) gjson.Result {
	at := bytes.LastIndex(log, []byte(holding))
	if at < 0 {
		return gjson.Result{}
	}
	line, _, _ := bytes.Cut(log[bytes.LastIndexByte(log[:at], '\n')+1:], []byte("\n"))
	return gjson.ParseBytes(line)
}

// Brief returns a copy of the start of some text, which keeps no more of the file that it came from.
func Brief(s string) string {
	const most = 200
	return strings.Clone(strings.ToValidUTF8(s[:min(len(s), most)], ""))
}

// Request bounds what an agent asks leave for. A person decides by it, so the bound is wide, and a cut is stated.
func Request(s string) string {
	const most = 8000
	if len(s) <= most {
		return strings.Clone(s)
	}
	return strings.ToValidUTF8(s[:most], "") + fmt.Sprintf(" [and %d more bytes: read it in the agent]", len(s)-most)
}

// promptBefore returns the latest prompt of the agent's earlier sessions, which still stands after /clear.
// One that came after the present session began is that of another agent, which has resumed such a session.
func promptBefore(began time.Duration, a Running, d Dialect, logOf func(session string) string) (latest time.Duration) {
	for _, session := range a.MarkedSessions() {
		if !isPlainID(session) {
			continue
		}
		if prompted := a.Follow(logOf(session), d).Prompted; prompted < began {
			latest = max(latest, prompted)
		}
	}
	return latest
}
