package view

import (
	"cmp"
	"iter"
	"slices"
)

// Query says what a listing holds. The zero value is agents and what they left.
type Query struct {
	// All adds the processes of no agent.
	All bool `json:"all,omitempty"`
	// Usage adds each process's I/O and swap.
	Usage bool `json:"usage,omitempty"`
	// Listeners adds the address and the clients of each port, and Cores the CPU time of each core.
	Listeners bool `json:"listeners,omitempty"`
	Cores     bool `json:"cores,omitempty"`
	// Sample makes a Look measure each process's load, which takes a tenth of a second.
	Sample bool `json:"sample,omitempty"`
	// Watch makes a Look take two, a second apart, so that it knows what is quiet even where agtree has never run.
	Watch bool `json:"watch,omitempty"`
	// Hasty makes a Look fit only for its totals. Its memory is RSS, no problem is safe, and it can miss an agent that
	// has one thread, no child and an odd name.
	Hasty bool `json:"hasty,omitempty"`
}

// Listing is one look at a machine.
type Listing struct {
	Schema int  `json:"schema"`
	Time   Time `json:"time"`
	// Host names the machine, if it is not this one.
	Host string `json:"host,omitempty"`
	// Hosts is set if it has those of --host.
	Hosts []Host `json:"hosts,omitempty"`
	// Complete is false, and Restricted says why, if processes may be hidden.
	Complete   bool   `json:"complete"`
	Restricted string `json:"restricted,omitempty"`
	// Foreign means that the pids are another PID namespace's, so nothing can be stopped.
	Foreign bool `json:"foreign,omitempty"`
	// PortsUnavailable means that no port can be read, which is not the same as none.
	PortsUnavailable bool    `json:"ports_unavailable,omitempty"`
	Doubts           []Doubt `json:"doubts"`
	// Notes say which container engines could not be asked.
	Notes   []string `json:"notes,omitempty"`
	Totals  Totals   `json:"totals"`
	Machine Machine  `json:"machine"`
	Asker   Asker    `json:"asker"`
	// Agents are the running agents, nested ones too, oldest first.
	Agents []*Agent `json:"agents"`
	// Leftovers are what gone agents left, and Suspects what several agents could have started.
	Leftovers []*Group `json:"leftovers"`
	Suspects  []*Group `json:"suspects"`
	// Problems are what is wrong with all those: a runaway first, and then the largest.
	Problems []*Problem `json:"problems"`
	// Shortage is set while memory is about to run out, whatever the cause.
	Shortage *Shortage `json:"shortage,omitempty"`
	// Unreaped, if set, tells of the zombies that pid 1 does not reap.
	Unreaped *Unreaped `json:"unreaped,omitempty"`
	// Others are the processes of no agent, if the query asked for them.
	Others Trees `json:"others,omitzero"`
	// Listeners are set if the query asked for them.
	Listeners []Listener `json:"listeners,omitempty"`
}

// Unreaped are the zombies of a pid 1 that is no init, as in a container that runs `sleep infinity`.
type Unreaped struct {
	Count  int    `json:"count"`
	Reason string `json:"reason"`
}

// GuardProgram is the argv[0] of the console's child that restores its terminal after a crash. It counts as the asker.
const GuardProgram = "agtree-guard"

// Asker is the agtree that looked.
type Asker struct {
	User string `json:"user"`
	// Home is the user's, in a listing for another host.
	Home string `json:"home,omitempty"`
	// Agent is the one that it works for, and Thread its conversation if that is a shared daemon. Without one, NoAgent says why.
	Agent   ID     `json:"agent,omitzero"`
	Thread  string `json:"thread,omitempty"`
	NoAgent string `json:"no_agent,omitempty"`
	// Pipeline are the commands after it in a shell's pipeline, which read what it prints.
	Pipeline []ID `json:"pipeline,omitempty"`
}

// Needs reports whether a process is the agtree that asks, runs that, or reads its output.
func (a Asker) Needs(p *Process) bool { return p.Asker || slices.Contains(a.Pipeline, p.ID) }

// Listener is one TCP port that a process listens on.
type Listener struct {
	// Process is zero if no process that can be seen holds the port. Its workers, which share the port, are not listed.
	Process ID `json:"process,omitzero"`
	// Host is set in a listing of several.
	Host string `json:"host,omitempty"`
	Port int    `json:"port"`
	// Addresses is empty where the system does not tell them.
	Addresses []string `json:"addresses,omitempty"`
	// Clients names those who are connected to it, or the first hundred of them.
	Clients []string `json:"clients,omitempty"`
}

// Totals counts over all agents and leftovers. Paused counts trees, not the processes in them.
type Totals struct {
	Agents       int   `json:"agents"`
	Waiting      int   `json:"waiting"`
	Done         int   `json:"done"`
	Paused       int   `json:"paused"`
	Live         int   `json:"live"`
	Settled      int   `json:"settled"`
	Unknown      int   `json:"unknown"`
	Leftovers    int   `json:"leftovers"`
	Zombies      int   `json:"zombies"`
	Abandoned    int   `json:"abandoned"`
	Problems     int   `json:"problems"`
	Memory       int64 `json:"mem_bytes"`
	MemEstimated bool  `json:"mem_estimated,omitempty"`
	// Load is in cores.
	Load float32 `json:"load"`
	RSS  int64   `json:"rss_bytes"`
}

// Machine is the load of the whole machine. Its totals are zero where they are unavailable.
type Machine struct {
	Cores int `json:"cores"`
	// BusyTicks and TotalTicks are CPU time since boot, summed over cores, in one arbitrary unit.
	BusyTicks  uint64 `json:"busy_ticks"`
	TotalTicks uint64 `json:"total_ticks"`
	MemUsed    int64  `json:"mem_used_bytes"`
	MemTotal   int64  `json:"mem_total_bytes"`
	SwapUsed   int64  `json:"swap_used_bytes"`
	SwapTotal  int64  `json:"swap_total_bytes"`
	// MemLimited means that MemUsed and MemTotal are those of the container that agtree runs in.
	MemLimited bool `json:"mem_limited,omitempty"`
	// LoadAverage is over a minute.
	LoadAverage float64 `json:"load_average"`
	// HighestPID is the highest in use.
	HighestPID int `json:"highest_pid"`
	// CoreTicks is set if the query asked for cores.
	CoreTicks []Ticks `json:"core_ticks,omitempty"`
}

// Ticks is the CPU time of one core since boot, in the unit of Machine.BusyTicks.
type Ticks struct {
	Busy  uint64 `json:"busy"`
	Total uint64 `json:"total"`
}

// Agent is a running agent.
type Agent struct {
	Judgement
	// Host is set in a listing of several.
	Host string `json:"host,omitempty"`
	// Title names it for a person.
	Title   string `json:"title"`
	Command string `json:"command"`
	Cwd     string `json:"cwd"`
	Checkout
	User string `json:"user"`
	// Name is its conversation's. It may be the text of a prompt: show it, but never store it.
	Name string `json:"name,omitempty"`
	// Pane is the tmux pane that it was started in.
	Pane string `json:"pane,omitempty"`
	// Parent is the agent that it nests in, and Daemon the shared one that does its work.
	Parent ID `json:"parent,omitzero"`
	Daemon ID `json:"daemon,omitzero"`
	// Nested means that its processes are listed under its parent too.
	Nested bool `json:"nested"`
	// Contained means that it runs under `agtree run`, and Shared that it is a shared daemon.
	Contained bool `json:"contained"`
	Shared    bool `json:"shared"`
	// Done means that its turn has ended, and that no key has been typed at its terminal since.
	Done bool `json:"done"`
	// Paused is its core's.
	Paused bool `json:"paused"`
	// Abandoned means that nobody attends to it any more, and AbandonedWhy says what shows that.
	Abandoned    bool   `json:"abandoned"`
	AbandonedWhy string `json:"abandoned_why,omitempty"`
	// Memory, RSS and Ports are the core's; the totals are the whole tree's.
	Memory      int64 `json:"mem_bytes"`
	TotalMemory int64 `json:"total_mem_bytes"`
	// MemEstimated is of the total.
	MemEstimated bool      `json:"mem_estimated,omitempty"`
	RSS          int64     `json:"rss_bytes"`
	TotalRSS     int64     `json:"total_rss_bytes"`
	TotalLoad    float32   `json:"total_load"`
	Ports        []int     `json:"ports"`
	Threads      []*Thread `json:"threads,omitempty"`
	// Core is the agent's own process.
	Core *Process `json:"core"`
	// Launchers counts the first of Processes, which are those above the core.
	Launchers int `json:"launchers"`
	// Processes are all members but the core, those of nested agents too.
	Processes []*Process `json:"processes"`
	// Containers are its own, without those of nested agents.
	Containers []*Container `json:"containers"`
	// Limits is set once it has been limited.
	Limits *Limits `json:"limits,omitempty"`
}

// Checkout is where in git a folder is.
type Checkout struct {
	// Project is the repository's name, and the folder's if that lies below its top.
	Project string `json:"project,omitempty"`
	Branch  string `json:"branch,omitempty"`
}

// Top returns the topmost launcher, or the core.
func (a *Agent) Top() *Process {
	if a.Launchers > 0 {
		return a.Processes[0]
	}
	return a.Core
}

// Members returns what hangs from the core.
func (a *Agent) Members() Trees { return a.Processes[a.Launchers:] }

// Tree returns the launchers, the core and the members, as one tree.
func (a *Agent) Tree() Trees {
	return slices.Concat(a.Processes[:a.Launchers], []*Process{a.Core}, a.Members())
}

// Thread is one conversation of a shared daemon.
type Thread struct {
	ID      string  `json:"id"`
	Verdict Verdict `json:"verdict"`
	Turn
	Saying
	Name string `json:"name,omitempty"`
	Cwd  string `json:"cwd,omitempty"`
	Checkout
	// Console is the agent that shows it, where that is known; Paired is "folder" or "link", for how.
	Console ID     `json:"console,omitzero"`
	Paired  string `json:"paired,omitempty"`
}

// ShortThread is a thread's id as screens show it, and as thread:ID takes it.
func ShortThread(id string) string { return id[max(0, len(id)-8):] }

// Owner says which agent a process belongs to.
type Owner struct {
	// ID and PID are zero where they are unknown.
	ID    ID     `json:"id,omitzero"`
	PID   int    `json:"pid,omitempty"`
	Kind  string `json:"kind"`
	Title string `json:"title"`
	Cwd   string `json:"cwd,omitempty"`
	// Gone means that it has provably exited, and Several that it is one of several of its kind.
	Gone    bool `json:"gone"`
	Several bool `json:"several,omitempty"`
}

// Group is what remains of an agent that is gone, or that cannot be told.
type Group struct {
	Owner
	Checkout
	// Host is set in a listing of several.
	Host string `json:"host,omitempty"`
	// Key tells it from other groups, from one listing to the next.
	Key          string `json:"key"`
	TotalMemory  int64  `json:"total_mem_bytes"`
	MemEstimated bool   `json:"mem_estimated,omitempty"`
	TotalRSS     int64  `json:"total_rss_bytes"`
	// Processes is empty if it has left only containers.
	Processes  Trees        `json:"processes"`
	Containers []*Container `json:"containers"`
}

// Rows returns its processes, and then its containers as rows.
func (g *Group) Rows() Trees { return append(slices.Clip(g.Processes), Rows(g.Containers)...) }

// Rows returns what hangs from its core, and then its containers as rows.
func (a *Agent) Rows() Trees { return append(slices.Clip(a.Members()), Rows(a.Containers)...) }

// Processes yields every process in the listing, once.
func (l *Listing) Processes() iter.Seq[*Process] {
	return func(yield func(*Process) bool) {
		each := func(list ...*Process) bool {
			return !slices.ContainsFunc(list, func(p *Process) bool { return !yield(p) })
		}
		for _, a := range l.Agents {
			if !a.Nested && (!each(a.Core) || !each(a.Processes...)) {
				return
			}
		}
		for _, g := range slices.Concat(l.Leftovers, l.Suspects) {
			if !each(g.Processes...) {
				return
			}
		}
		each(l.Others...)
	}
}

// HasSeveralUsers reports whether its processes are not all one user's.
func (l *Listing) HasSeveralUsers() bool {
	first, host := "", ""
	for p := range l.Processes() {
		if p.Host != host { // each has users of its own
			first, host = "", p.Host
		}
		first = cmp.Or(first, p.User)
		if p.User != "" && p.User != first {
			return true
		}
	}
	return false
}
