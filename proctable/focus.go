package proctable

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
	// burst is how many new children of members are read whole in one refresh.
	burst = 16
	// crowd is how many processes a display can afford to be exact about.
	crowd = 500
)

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
