package proctable

// HasSameTableAs reports whether two snapshots differ only in their figures: no process has started, ended,
// become another program, moved, or been stopped or continued.
func (s *Snapshot) HasSameTableAs(other *Snapshot) bool {
	if len(s.Processes) != len(other.Processes) || s.Restricted != other.Restricted {
		return false
	}
	for i := range s.Processes {
		if s.Processes[i].withoutFigures() != other.Processes[i].withoutFigures() {
			return false
		}
	}
	return true
}

// withoutFigures clears what changes whenever a process runs, so that any field that is added later counts.
func (p Process) withoutFigures() Process {
	p.CPU, p.clock = 0, 0
	p.Reaped, p.reapedCPU = 0, 0
	p.Load = 0
	p.RSS = 0
	p.Threads = min(p.Threads, 2) // which tells a zombie from a process whose main thread has exited
	p.checks = checks{}
	if p.State == 'R' || p.State == 'D' {
		p.State = 'S'
	}
	return p
}
