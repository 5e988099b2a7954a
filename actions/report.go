package actions

import (
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Fate is what became of one process.
type Fate string

// The fates. Only Denied and Stuck are survivors.
const (
	Exited  Fate = "exited"
	Killed  Fate = "killed"
	Zombie  Fate = "zombie"
	Denied  Fate = "denied"
	Stuck   Fate = "stuck"
	Spared  Fate = "spared"
	Suspect Fate = "suspect"
	Planned Fate = "planned"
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
)

// Report is the account of one stop. Its JSON is printed and stored.
type Report struct {
	Outcome Outcome   `json:"outcome"`
	Target  string    `json:"target"`
	Started time.Time `json:"started"`
	Millis  int64     `json:"duration_ms"`
	Mode    Mode      `json:"mode,omitempty"`
	// Proven means that the kernel confirmed that none is left; otherwise none was found.
	Proven     bool     `json:"proven"`
	FreedBytes int64    `json:"freed_bytes"`
	FreedPorts []int    `json:"freed_ports"`
	Notes      []string `json:"notes"`
	Processes  []Entry  `json:"processes"`
	// Omitted counts the processes that the log left out, to stay small.
	Omitted int `json:"omitted,omitempty"`
}

// Entry is one process in a report.
type Entry struct {
	ID      proctable.ID `json:"id"`
	PID     int          `json:"pid"`
	Command string       `json:"command"`
	Fate    Fate         `json:"fate"`
	Signals []string     `json:"signals"`
	Detail  string       `json:"detail,omitempty"`

	program string
}

// Survived reports whether the process should have stopped and did not.
func (e Entry) Survived() bool { return e.Fate == Denied || e.Fate == Stuck }

// Refusal returns the report of a stop that never began.
func Refusal(why error) *Report {
	return &Report{Outcome: Refused, Started: time.Now(), FreedPorts: []int{}, Notes: []string{why.Error()}, Processes: []Entry{}}
}

func (p *Plan) blankReport(outcome Outcome, started time.Time) *Report {
	return &Report{
		Outcome: outcome, Target: p.Title, Started: started, Mode: signalMode(),
		FreedPorts: []int{}, Notes: append([]string{}, p.Notes...), Processes: []Entry{},
	}
}

// Report returns the report of a dry run.
func (p *Plan) Report() *Report {
	r := p.blankReport(DryRun, time.Now())
	for _, n := range p.Targets {
		r.Processes = append(r.Processes, entry(n, Planned, text.Ports(p.ports[n.ID])))
	}
	r.addLeft(p.Spared, p.Suspects)
	return r
}

func entry(n *model.Node, fate Fate, detail string) Entry {
	return Entry{ID: n.ID, PID: n.PID, Command: n.Command(), Fate: fate, Signals: []string{}, Detail: detail, program: n.Program()}
}

func (r *Report) addLeft(spared, suspects []*model.Node) {
	for _, n := range spared {
		detail := n.SharedAs()
		if detail == "" && n.Agent != nil && n.Agent.Core != nil {
			detail = "belongs to " + n.Agent.Title() + ", which keeps running"
		}
		r.Processes = append(r.Processes, entry(n, Spared, detail))
	}
	for _, n := range suspects {
		r.Processes = append(r.Processes, entry(n, Suspect, ""))
	}
}

// Count returns how many processes met one of these fates.
func (r *Report) Count(fates ...Fate) (n int) {
	for _, e := range r.Processes {
		if slices.Contains(fates, e.Fate) {
			n++
		}
	}
	return n
}

// Summary says in one line how the stop went.
func (r *Report) Summary() string {
	some := func(fate Fate, words string) string {
		if n := r.Count(fate); n > 0 {
			return fmt.Sprintf("%d %s", n, words)
		}
		return ""
	}
	freed, rest := "", ""
	if r.FreedBytes > 0 {
		freed = "freed " + text.Join(" and ", text.Size(r.FreedBytes), text.Ports(r.FreedPorts))
	}
	if n := r.Count(Suspect); n > 0 {
		rest = text.Count(n, "suspect") + " left running"
	}
	return text.Join(", ", text.Count(r.Count(Exited, Killed, Zombie)+r.Omitted, "process")+" ended",
		some(Killed, "by SIGKILL"), some(Zombie, "not yet reaped"), freed,
		some(Denied, "denied"), some(Stuck, "stuck"), some(Spared, "spared"), rest)
}

// ForLog returns a copy that is fit to store: at most this many processes, the
// notable ones first to be kept, and no arguments, which may hold secrets.
func (r *Report) ForLog(most int) *Report {
	short := *r
	short.Processes = nil
	ordinary := func(e Entry) bool { return e.Fate == Exited || e.Fate == Killed || e.Fate == Planned }
	room := most - (len(r.Processes) - r.Count(Exited, Killed, Planned))
	for _, e := range r.Processes {
		if ordinary(e) {
			room--
		}
		if ordinary(e) && room < 0 || len(short.Processes) == most {
			short.Omitted++
			continue
		}
		e.Command = e.program
		short.Processes = append(short.Processes, e)
	}
	return &short
}
