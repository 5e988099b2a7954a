package proctable

// Focus says what a display cares about, so that a refresh can read less of the rest. The zero value cares about all.
type Focus struct {
	// Bystanders are the pids, in order, that matter only if they become another program.
	// Each is checked in every second refresh, and of many that have run most are read only if they may have exec'd.
	Bystanders []int
	// IsMember reports whether a child of this process is a member for that reason alone.
	// Of a burst of such children only the command lines are read, until the next refresh.
	IsMember func(ID) bool
	// NeedsWhole reports whether a command line makes the rest of a process's details matter at once.
	NeedsWhole func(*Process) bool
	// Matters, if set, is Options.Matters for a first refresh of very many processes. The second reads the rest.
	Matters func(*Process) bool
}

const (
	// burst is how many new children of members are read whole in one refresh.
	burst = 16
	// crowd is how many processes a first refresh can afford to read whole.
	crowd = 500
)

// MayBeStale reports whether this is a bystander's entry from an earlier refresh, although the process may have run since.
func (p *Process) MayBeStale() bool { return p.skipped || p.ran }

// brief names the processes of which only the command line is read, unless that shows them to need more.
type brief struct {
	pids       map[int]bool
	needsWhole func(*Process) bool
}

// briefFor picks the members' children that have started since the last snapshot, if they are a burst.
func (f Focus) briefFor(s, last *Snapshot) brief {
	if f.IsMember == nil {
		return brief{}
	}
	pids := map[int]bool{}
	for i := range s.Processes {
		p := &s.Processes[i]
		if p.Known || p.Stuck || p.Zombie() {
			continue
		}
		if p.Started < last.Began-s.Resolution || last.Has(p.ID) {
			continue
		}
		if parent := s.Find(p.PPID); parent != nil && (pids[parent.PID] || f.IsMember(parent.ID)) {
			pids[p.PID] = true
		}
	}
	if len(pids) <= burst {
		return brief{}
	}
	return brief{pids, f.NeedsWhole}
}
