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

// reapTime is how long parents get to reap before their children are called zombies.
const reapTime = 20 * time.Millisecond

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

// Report returns the report of a dry run.
func (p *Plan) Report() *Report {
	r := &Report{
		Outcome: DryRun, Target: p.Title, Started: time.Now(), Mode: signalMode(),
		FreedPorts: []int{}, Notes: append([]string{}, p.Notes...), Processes: []Entry{},
	}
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

func (s *Stop) intent() *Report {
	r := s.plan.Report()
	r.Outcome, r.Started = Unfinished, s.began
	return r
}

func (s *Stop) conclude() *Report {
	r := &Report{
		Outcome: Stopped, Target: s.plan.Title, Started: s.began, Mode: signalMode(),
		FreedPorts: []int{}, Notes: append([]string{}, s.plan.Notes...), Processes: []Entry{},
	}
	reapBy, stillHeld := time.Now().Add(reapTime), map[int]bool{}
	for _, m := range s.roster.all {
		e := s.fate(m, reapBy)
		r.Processes = append(r.Processes, e)
		ports := s.plan.ports[e.ID]
		if e.Survived() {
			r.Outcome = Survivors
			for _, port := range ports {
				stillHeld[port] = true
			}
			continue
		}
		r.FreedBytes, r.FreedPorts = r.FreedBytes+m.memory, append(r.FreedPorts, ports...)
	}
	for id, ports := range s.plan.ports { // a socket may be shared with a process that was no target
		for _, port := range ports {
			stillHeld[port] = stillHeld[port] || s.roster.byID[id] == nil && s.forest.Lookup(id) != nil
		}
	}
	slices.Sort(r.FreedPorts)
	r.FreedPorts = slices.DeleteFunc(slices.Compact(r.FreedPorts), func(port int) bool { return stillHeld[port] })
	r.addLeft(s.stillLeft())
	s.qualify(r)
	r.Millis = time.Since(s.began).Milliseconds()
	return r
}

// stillLeft returns what was spared or suspect and runs on, even if the death
// of its agent has since cut it loose.
func (s *Stop) stillLeft() (spared, suspects []*model.Node) {
	listed := map[proctable.ID]bool{}
	keep := func(lists ...[]*model.Node) (kept []*model.Node) {
		for _, n := range slices.Concat(lists...) {
			if now := s.forest.Lookup(n.ID); now != nil && !now.Zombie() && !listed[n.ID] && s.roster.byID[n.ID] == nil {
				kept, listed[n.ID] = append(kept, n), true
			}
		}
		return kept
	}
	suspects = keep(s.plan.Suspects)
	spared = keep(s.plan.Spared, s.left.spared)
	return spared, append(suspects, keep(s.left.suspects)...)
}

func (s *Stop) fate(m *member, reapBy time.Time) Entry {
	e := Entry{ID: m.node.ID, PID: m.node.PID, Command: m.command, Fate: Exited, Signals: append([]string{}, m.signals...), program: m.program}
	if m.killed {
		e.Fate = Killed
	}
	switch {
	case !m.hasExited() && m.denied != nil:
		e.Fate, e.Detail = Denied, m.denied.Error()
	case !m.dead:
		e.Fate, e.Detail = Stuck, fmt.Sprintf("state %c after SIGKILL; it is uninterruptible or traced, and ends when that does", m.node.State)
	case s.forest.Lookup(e.ID) != nil && m.handle != nil && !m.handle.unreaped:
		p, err := m.handle.verify()
		for ; err == nil && time.Now().Before(reapBy); p, err = m.handle.verify() {
			time.Sleep(time.Millisecond)
		}
		if err == nil && p.PPID != s.plan.scope.inside.PID {
			e.Fate, e.Detail = Zombie, (&model.Node{Process: &p, Parent: s.forest.Node(p.PPID)}).Reaper()
		}
	}
	return e
}

// qualify says what the stop could not be sure of, and what the user must now do.
func (s *Stop) qualify(r *Report) {
	r.Proven = r.Outcome == Stopped && s.proof != nil && s.proof()
	switch {
	case s.blind != nil:
		r.Outcome = Survivors
		r.Notes = append(r.Notes, "members may remain, because the last sweep failed: "+s.blind.Error())
	case r.Outcome == Stopped && !s.clean && !r.Proven:
		r.Outcome = Survivors
		r.Notes = append(r.Notes, "members may remain: the budget ended before a sweep came back clean")
	}
	for _, head := range s.plan.heads {
		if a := head.Names(); a != nil && a.Core.Terminal && s.roster.byID[a.ID] != nil && s.roster.byID[a.ID].killed {
			r.Notes = append(r.Notes, text.Clean(a.Title())+" was killed before it could restore its terminal; run `reset` there")
		}
	}
	if r.Mode == ModeKill && len(s.roster.all) > 0 {
		r.Notes = append(r.Notes, "without pidfds, each identity was checked just before its signal instead")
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
