package view

import (
	"iter"
	"time"

	"github.com/agtree/agtree/internal/text"
)

// Mark is one member's part in the verdict.
type Mark string

// The marks. A stranger that runs has none.
const (
	MarkLive     Mark = "live"
	MarkSettled  Mark = "settled"
	MarkZombie   Mark = "zombie"
	MarkService  Mark = "service"
	MarkLauncher Mark = "launcher"
	MarkLeftover Mark = "leftover"
)

// EvidenceSuspect is the evidence of a process that is only perhaps a member.
const EvidenceSuspect = "suspect"

// Process is one process, and what agtree makes of it.
type Process struct {
	ID   ID  `json:"id"`
	PID  int `json:"pid"`
	PPID int `json:"ppid"`
	PGID int `json:"pgid"`
	SID  int `json:"sid"`
	// Host is set in a listing of several.
	Host string `json:"host,omitempty"`
	// Name is the kernel's short one.
	Name string `json:"name"`
	// Command is the one that a person would recognise. With Shell, it is that shell's script.
	Command string `json:"command"`
	// Program is the command without its arguments, which may be secret.
	Program  string `json:"program"`
	Mark     Mark   `json:"mark,omitempty"`
	Evidence string `json:"evidence,omitempty"`
	// Reason says why it is, or is not, a member.
	Reason string `json:"reason"`
	// Thread is the conversation that started it, where an agent has several.
	Thread  string  `json:"thread,omitempty"`
	Started Time    `json:"started"`
	CPU     float64 `json:"cpu_seconds"`
	RSS     int64   `json:"rss_bytes"`
	// Memory is what ending it would free: for a member on Linux, its PSS with swap.
	Memory int64 `json:"mem_bytes"`
	// MemEstimated means that a member's could not be read, or not in time.
	MemEstimated bool `json:"mem_estimated,omitempty"`
	// Ports are the TCP ports that it listens on; nil where they are unavailable.
	Ports []int `json:"ports"`
	// InUseBy names those who have a socket connection to it from outside its tree.
	InUseBy []string `json:"in_use_by,omitempty"`
	// Load is the share of one core used since the engine's previous look.
	Load float32 `json:"load"`
	// QuietSince is when a member, or any process below it, was last seen to work.
	QuietSince Time `json:"quiet_since,omitzero"`
	// IO is in bytes a second. It and Swap are set only if the query asked for them.
	IO   int64  `json:"io_rate,omitempty"`
	Swap int64  `json:"swap_bytes,omitempty"`
	User string `json:"user"`
	// Cwd is set at the top of a leftover tree whose agent's folder is unknown, and Branch with it.
	Cwd    string `json:"cwd,omitempty"`
	Branch string `json:"branch,omitempty"`
	// State is the letter that ps shows.
	State   string `json:"state"`
	Threads int32  `json:"threads"`
	Nice    int8   `json:"nice"`
	// Wraps means that it only runs another program, as a tool's shell or npm does.
	Wraps bool `json:"wraps,omitempty"`
	// Below counts the processes that hang from it, which follow it in its list.
	Below int32 `json:"below"`
	Shell bool  `json:"shell,omitempty"`
	// Paused means that a signal has stopped it, and it waits for SIGCONT.
	Paused bool `json:"paused"`
	// Kept means that somebody has told rules and stops to leave it alone.
	Kept bool `json:"kept,omitempty"`
	// Spared means that it is a shared program, or inside one.
	Spared bool `json:"spared"`
	// Detached means that it is a member although its parent does not make it one.
	Detached bool `json:"detached"`
	// Asker means that it is this agtree, or one of its ancestors.
	Asker bool `json:"asker,omitempty"`
	// SparedAs says what shared program it is, or runs inside.
	SparedAs string `json:"spared_as,omitempty"`
	// Reaper says who must reap a zombie.
	Reaper string `json:"reaper,omitempty"`
	// Container is set if this is only the row of one, and no process.
	Container *Container `json:"container,omitempty"`
}

// Zombie reports whether it has exited.
func (p *Process) Zombie() bool { return p.Mark == MarkZombie }

// Suspect reports whether it is only perhaps a member.
func (p *Process) Suspect() bool { return p.Evidence == EvidenceSuspect }

// NotablyQuiet returns how long it has been quiet, if that is worth telling: it is no server, and has been so for ten seconds.
func (p *Process) NotablyQuiet(now time.Time) time.Duration {
	quiet := now.Sub(p.QuietSince.Time)
	if p.QuietSince.IsZero() || quiet < 10*time.Second || len(p.Ports) > 0 || p.Mark == MarkService || p.Spared || p.Paused {
		return 0
	}
	return quiet
}

// Trees is a flat list of trees: each process is followed by those below it.
type Trees []*Process

// Tops yields the top of each tree, with the trees that hang from it.
func (t Trees) Tops() iter.Seq2[*Process, Trees] {
	return func(yield func(*Process, Trees) bool) {
		for rest := t; len(rest) > 0; {
			end := 1 + min(max(int(rest[0].Below), 0), len(rest)-1)
			if !yield(rest[0], rest[1:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Detail is what is read of a process only when somebody asks.
type Detail struct {
	ID   ID       `json:"id"`
	Argv []string `json:"argv"`
	// Cwd is empty if it cannot be read.
	Cwd string `json:"cwd"`
	// State is a word such as "sleeping".
	State   string `json:"state"`
	Threads int    `json:"threads"`
	// Screen is the last lines of an agent's tmux pane. They may hold anything: show them, but never store them.
	Screen []string `json:"screen,omitempty"`
	Insides
}

// Insides is what a process waits on and holds. All but Waits and the output is read only for a full detail.
type Insides struct {
	// Waits is nil if it runs, or if that cannot be told; Unread then says why.
	Waits       *Wait    `json:"waits,omitempty"`
	Unread      string   `json:"unread,omitempty"`
	Connections []string `json:"connections,omitempty"`
	// Files are the largest first, and FileSizes has the length of each.
	Files     []string `json:"files,omitempty"`
	FileSizes []int64  `json:"file_sizes,omitempty"`
	// Output is the last lines of OutputFile, where its stdout or stderr is a regular file.
	Output     []string `json:"output,omitempty"`
	OutputFile string   `json:"output_file,omitempty"`
	// Variables are names only.
	Variables []string `json:"variables,omitempty"`
}

// FilesWithSizes returns each of Files, with ~ for the home directory, and its size after it.
func (i Insides) FilesWithSizes(home string) (files []string) {
	for at, file := range i.Files {
		file = text.Path(file, home)
		if at < len(i.FileSizes) && i.FileSizes[at] > 0 {
			file += "  " + text.Size(i.FileSizes[at])
		}
		files = append(files, file)
	}
	return files
}

// Wait is why a process does not run.
type Wait struct {
	// Kind is socket, pipe, terminal, lock, child, disk, timer, signal, thread or events.
	Kind string `json:"kind"`
	// For says it in plain words, to follow "waits for".
	For string `json:"for"`
	// Peer is the process that it waits on, if that is known.
	Peer ID `json:"peer,omitzero"`
	// Address is the far end of the connection that it waits on.
	Address string `json:"address,omitempty"`
}

// Waiter is one process in a chain of waits.
type Waiter struct {
	ID    ID     `json:"id"`
	Label string `json:"label"`
	// State is a word such as "sleeping". Waits and Unread are those of its Insides.
	State  string `json:"state"`
	Waits  *Wait  `json:"waits,omitempty"`
	Unread string `json:"unread,omitempty"`
}

// Describe says in a sentence what it waits for.
func (w Waiter) Describe() string {
	switch {
	case w.Waits != nil:
		return w.Label + " waits for " + w.Waits.For
	case w.Unread != "":
		return w.Label + " cannot be read: " + w.Unread
	}
	return w.Label + " is " + w.State
}

// Why is whose a process is, and the evidence.
type Why struct {
	Schema int `json:"schema"`
	*Process
	// Agent is nil for a process of no agent.
	Agent *Owner `json:"agent"`
	// AgentBranch and Pane say where that agent, or the thread of its that started the process, is at work.
	AgentBranch string `json:"agent_branch,omitempty"`
	Pane        string `json:"pane,omitempty"`
	// Console, for the work of a shared daemon, is the agent that shows its thread, if that is known.
	Console *Owner `json:"console,omitempty"`
	// ThreadCwd is the folder of that thread.
	ThreadCwd string `json:"thread_cwd,omitempty"`
	// Through is the top of its detached tree, where that is another process.
	Through *Process `json:"through,omitempty"`
	// Judgement is set if the process is an agent, or its launcher.
	Judgement *Judgement `json:"judgement,omitempty"`
	Insides
	// Chain goes on from Waits, through each process that the one before waits for.
	Chain []Waiter `json:"wait_chain,omitempty"`
	// UDPPorts are those that it is bound to. InnerPorts are TCP ports in a network of its own, which cannot be reached from outside.
	UDPPorts   []int `json:"udp_ports,omitempty"`
	InnerPorts []int `json:"inner_ports,omitempty"`
	// PTYs and Watches count the pseudo-terminals and the inotify watches that it holds.
	PTYs    int `json:"ptys,omitempty"`
	Watches int `json:"inotify_watches,omitempty"`
	// Problems are those of its job or, for an agent, those of all its jobs too.
	Problems []*Problem `json:"problems,omitempty"`
	// OtherHolders describes those of Others that are no workers of another.
	OtherHolders []Holder `json:"other_holders,omitempty"`
	// Folder is its own working directory.
	Folder string `json:"folder,omitempty"`
	// FreeWith, if it listens on a port, is the command that frees that.
	FreeWith string `json:"free_with,omitempty"`
	// NotQuiet says why it is not quiet, where it may be doing nothing.
	NotQuiet string `json:"not_quiet,omitempty"`
	// LeftAlone has each of the config's rules that matches it, but must leave it alone.
	LeftAlone []LeftAlone `json:"left_alone,omitempty"`
	// Note says what else the question could have meant.
	Note string `json:"note,omitempty"`
	// Others are the further holders of a port.
	Others []ID `json:"others"`
}

// LeftAlone says why a rule does not take a process that it matches.
type LeftAlone struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Holder is one of several processes that a target names. Its Agent is nil if it has none.
type Holder struct {
	Process *Process `json:"process"`
	Agent   *Owner   `json:"agent"`
}
