package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
)

// Fate is what became of one process.
type Fate string

// The fates. Denied, Stuck, Saving and Unplanned are survivors.
const (
	Exited  Fate = "exited"
	Killed  Fate = "killed"
	Zombie  Fate = "zombie"
	Denied  Fate = "denied"
	Stuck   Fate = "stuck"
	Spared  Fate = "spared"
	Suspect Fate = "suspect"
	Planned Fate = "planned"
	// Saving is a delicate process that was still writing when the budget ended, or one that it needs.
	Saving Fate = "saving"
	// Unplanned is a member that is older than the plan but was not in it, and so was left running.
	Unplanned Fate = "unplanned"
	// These are the fates of each Action.
	Paused    Fate = "paused"
	Resumed   Fate = "resumed"
	Signalled Fate = "signalled"
	Reniced   Fate = "reniced"
	Limited   Fate = "limited"
	Lifted    Fate = "lifted"
)

// Outcome is how a stop ended.
type Outcome string

// The outcomes. Unfinished is only ever logged: the stop is under way, or agtree was killed in it.
const (
	Stopped    Outcome = "stopped"
	Survivors  Outcome = "survivors"
	Refused    Outcome = "refused"
	DryRun     Outcome = "planned"
	Unfinished Outcome = "unfinished"
	// Applied and Failed are the outcomes of an Action.
	Applied Outcome = "applied"
	Failed  Outcome = "failed"
)

// Mode is how signals reach a process on a machine.
type Mode string

// The modes, strongest first.
const (
	// ModeGroup has pidfds, for processes and for whole groups (Linux 6.9).
	ModeGroup Mode = "pidfd-group"
	// ModePidfd has pidfds, and signals a group member by member (Linux 5.3).
	ModePidfd Mode = "pidfd"
	// ModeKill checks the start time just before each kill, which leaves a window of microseconds.
	ModeKill Mode = "kill"
)

// Report is the account of one stop. Its JSON is printed and stored.
type Report struct {
	Outcome Outcome `json:"outcome"`
	// Action is empty for a stop.
	Action  Action    `json:"action,omitempty"`
	Target  string    `json:"target"`
	Started time.Time `json:"started"`
	Millis  int64     `json:"duration_ms"`
	Mode    Mode      `json:"mode,omitempty"`
	// Host is set if it is of one --host.
	Host string `json:"host,omitempty"`
	// Cause says who asked, such as "console" or "rule NAME". Cwd is the folder of the first target's agent.
	Cause string `json:"cause,omitempty"`
	Cwd   string `json:"cwd,omitempty"`
	// Reason says why, where a rule has one. It holds no argument.
	Reason string `json:"reason,omitempty"`
	// Proven means that the kernel confirmed that none is left; otherwise none was found.
	Proven     bool  `json:"proven"`
	FreedBytes int64 `json:"freed_bytes"`
	// MemEstimated is of FreedBytes.
	MemEstimated bool  `json:"mem_estimated,omitempty"`
	FreedPorts   []int `json:"freed_ports"`
	// FreedDisk is the room of the deleted files that nobody has open any more.
	FreedDisk int64 `json:"freed_disk_bytes,omitempty"`
	// Cautions are why somebody should be asked first.
	Cautions []string `json:"cautions,omitempty"`
	// Notes say what goes on running, and what was not seen: the reason of each doubt is among them.
	Notes     []string `json:"notes"`
	Doubts    []Doubt  `json:"doubts,omitempty"`
	Processes []Entry  `json:"processes"`
	// Containers are those that it stopped or left, each with its fate.
	Containers []*Container `json:"containers,omitempty"`
	// Execs are the commands that go on inside containers which it left.
	Execs []Exec `json:"execs,omitempty"`
	// EnginesUnasked means that a container engine did not answer; a note says which.
	EnginesUnasked bool `json:"engines_unasked,omitempty"`
	// Zombies counts the processes that had exited before the stop, and Late those that started after its plan.
	Zombies int `json:"zombies,omitempty"`
	Late    int `json:"late,omitempty"`
	// Omitted counts the processes that were left out, to stay small, and OmittedFates what became of them.
	Omitted      int          `json:"omitted,omitempty"`
	OmittedFates map[Fate]int `json:"omitted_fates,omitempty"`
}

// Entry is one process in a report.
type Entry struct {
	ID      ID       `json:"id"`
	PID     int      `json:"pid"`
	Command string   `json:"command"`
	Fate    Fate     `json:"fate"`
	Signals []string `json:"signals"`
	Detail  string   `json:"detail,omitempty"`
	Host    string   `json:"host,omitempty"`
	// Program is the command without its arguments, which is all that the log keeps.
	Program string `json:"-"`
}

// Survived reports whether the process should have stopped and did not.
func (e Entry) Survived() bool {
	return slices.Contains([]Fate{Denied, Stuck, Saving, Unplanned}, e.Fate)
}

// EmptyReport returns one that has no process.
func EmptyReport(outcome Outcome, notes ...string) *Report {
	return &Report{Outcome: outcome, Started: time.Now(), FreedPorts: []int{}, Notes: append([]string{}, notes...), Processes: []Entry{}}
}

// Refusal returns the report of a stop that never began.
func Refusal(why error) *Report { return EmptyReport(Refused, why.Error()) }

// Count returns how many processes met one of these fates, omitted ones too.
func (r *Report) Count(fates ...Fate) (n int) {
	for _, e := range r.Processes {
		if slices.Contains(fates, e.Fate) {
			n++
		}
	}
	for _, fate := range fates {
		n += r.OmittedFates[fate]
	}
	return n
}

// CountContainers returns how many containers met one of these fates.
func (r *Report) CountContainers(fates ...Fate) (n int) {
	for _, c := range r.Containers {
		if slices.Contains(fates, c.Fate) {
			n++
		}
	}
	return n
}

// Summary says in one line how the stop went.
func (r *Report) Summary() string {
	some := func(fate Fate, words string) string {
		if n := r.Count(fate) + r.CountContainers(fate); n > 0 {
			return fmt.Sprintf("%d %s", n, words)
		}
		return ""
	}
	if r.Action != "" {
		done := map[Action]Fate{Pause: Paused, Resume: Resumed, Signal: Signalled, Renice: Reniced, Limit: Limited}[r.Action]
		if r.Action == Limit && len(r.Processes) == 0 {
			return "nothing has changed"
		}
		if r.Count(Lifted) > 0 {
			return "the ceilings are lifted"
		}
		changed := text.Count(r.Count(done), "process") + " " + string(done)
		return text.Join(", ", changed, some(Denied, "denied"), some(Spared, "left alone"), some(Suspect, "suspect"))
	}
	late := ""
	freed := ""
	rest := ""
	if r.Late > 0 {
		late = fmt.Sprintf(" (%d of them new)", r.Late)
	}
	if r.FreedBytes > 0 {
		freed = "freed " + text.Join(" and ", Size(r.FreedBytes, r.MemEstimated), text.Ports(r.FreedPorts), r.FreedOnDisk())
	}
	if n := r.Count(Suspect) + r.CountContainers(Suspect); n > 0 {
		rest = text.Count(n, "suspect") + " left running"
	}
	if len(r.Execs) > 0 {
		rest = text.Join(", ", rest, text.Count(len(r.Execs), "command")+" left in a container")
	}
	ended := text.Join(", ", r.Ended()+" ended"+late, some(Killed, "by SIGKILL"), some(Zombie, "not yet reaped"))
	survivors := text.Join(", ",
		some(Denied, "denied"),
		some(Stuck, "stuck"),
		some(Saving, "still saving"),
		some(Unplanned, "not in the plan"),
	)
	return text.Join(", ", ended, freed, survivors, some(Spared, "spared"), rest)
}

// Ended counts in words the processes and containers that the stop has ended.
func (r *Report) Ended() string {
	processes := r.Count(Exited, Killed, Zombie) - r.Zombies
	if r.OmittedFates == nil { // a log of format 1 may lack them; it omitted the ended first
		processes += r.Omitted
	}
	return CountWith(processes, r.CountContainers(Exited, Killed))
}

// FreedOnDisk says FreedDisk in words, or returns "".
func (r *Report) FreedOnDisk() string {
	if r.FreedDisk == 0 {
		return ""
	}
	return text.Size(r.FreedDisk) + " on disk"
}

// Omit counts processes of one fate in place of listing them.
func (r *Report) Omit(fate Fate, count int) {
	if count <= 0 {
		return
	}
	if r.OmittedFates == nil {
		r.OmittedFates = map[Fate]int{}
	}
	r.Omitted, r.OmittedFates[fate] = r.Omitted+count, r.OmittedFates[fate]+count
}

// ForLog returns a copy that is fit to store: at most this many processes, the
// notable ones first to be kept, and no arguments, which may hold secrets.
func (r *Report) ForLog(most int) *Report {
	short := *r
	short.Processes = nil
	short.Omitted = 0
	short.OmittedFates = nil
	var room [3]int
	for _, e := range r.Processes {
		room[e.rank()]++
	}
	for rank, wanted := range room {
		room[rank] = min(wanted, most)
		most -= room[rank]
	}
	for _, e := range r.Processes {
		room[e.rank()]--
		if room[e.rank()] < 0 {
			short.Omit(e.Fate, 1)
			continue
		}
		e.Command = e.Program
		short.Processes = append(short.Processes, e)
	}
	short.Execs = slices.Clone(r.Execs)
	for i, e := range short.Execs {
		short.Execs[i].Command = e.Program
	}
	return &short
}

// rank is lowest for what a reader of the log most needs.
func (e Entry) rank() int {
	switch {
	case e.Survived():
		return 0
	case !slices.Contains([]Fate{Zombie, Spared, Suspect}, e.Fate):
		return 2
	}
	return 1
}
