package proctable

import "time"

// Focus says what a display cares about, so that a refresh can be rough about the rest. The zero value cares about all.
type Focus struct {
	// Bystanders are the pids, in order, that matter only if they become another program.
	Bystanders []int
	// Followers are the pids, in order, of members on which no other's place depends. Of a crowd, those that sleep take turns.
	Followers []int
	// IsMember reports whether a child of this process is a member for that reason alone.
	IsMember func(ID) bool
	// NeedsWhole reports whether a command line makes the rest of a process's details matter.
	NeedsWhole func(*Process) bool
	// Matters, if set, is Options.Matters for a first refresh of very many processes. The second reads the rest.
	Matters func(*Process) bool
}

const (
	// leastExec is less CPU than any program takes to start, and far more than it takes to wake and sleep again.
	leastExec = 250 * time.Microsecond
	// mostUsual keeps a busy process from hiding an exec in its usual use.
	mostUsual = time.Millisecond
	// burst is how many new children of members are read whole in one refresh.
	burst = 16
	// crowd is how many processes a display can afford to be exact about.
	crowd = 500
)

// habit is what a bystander is known to do without becoming another program.
type habit struct {
	// usual is the least CPU, in microseconds, that it has used between two checks; measured, once there was one.
	usual    uint16
	measured bool
	// skipped means that this snapshot did not check it, and ran that it has run since its entry was read.
	skipped, ran bool
}

// pidList answers for one pid after another, in order.
type pidList []int

func (l *pidList) has(pid int) bool {
	for len(*l) > 0 && (*l)[0] < pid {
		*l = (*l)[1:]
	}
	return len(*l) > 0 && (*l)[0] == pid
}

// explains reports whether so much CPU since the last check leaves no room for an exec.
func (h habit) explains(used time.Duration) bool {
	return used >= 0 && used < time.Duration(h.usual)*time.Microsecond+leastExec
}

// after returns the habit of a process that has been checked, and had used so much.
func (h habit) after(used time.Duration) habit {
	now := uint16(min(max(used, 0), mostUsual) / time.Microsecond)
	if h.measured {
		now = min(now, h.usual)
	}
	return habit{usual: now, measured: true}
}

// IsRough reports whether this entry is good enough only to be shown: it may be out
// of date, or its details partly guessed. Only RefreshFor makes such entries.
func (p *Process) IsRough() bool { return p.skipped || p.ran || p.sketched }

func (d *Details) canLend() bool { return d.Known && !d.EnvironUnread && !d.Withheld }

// sketchable returns, by pid, the details that each process of a burst may borrow from the member above it.
func (r *Reader) sketchable(s *Snapshot, focus Focus) map[int]*Details {
	if focus.IsMember == nil {
		return nil
	}
	lent := map[int]*Details{}
	for i := range s.Processes {
		p := &s.Processes[i]
		if p.Known || p.Stuck || p.Started < r.last.Began-s.Resolution || p.Zombie() {
			continue
		}
		switch parent, was := s.Find(p.PPID), r.last.Find(p.PID); {
		case parent == nil || was != nil && was.ID == p.ID:
		case lent[parent.PID] != nil:
			lent[p.PID] = lent[parent.PID]
		case parent.canLend() && focus.IsMember(parent.ID):
			lent[p.PID] = parent.Details
		}
	}
	if len(lent) <= burst {
		return nil
	}
	return lent
}
