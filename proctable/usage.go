package proctable

import (
	"cmp"
	"time"
)

// CPUClock returns the CPU time that a process has used, as finely as the system tells it.
func (p *Process) CPUClock() time.Duration {
	if p.clock > 0 {
		return p.clock
	}
	return cmp.Or(readCPUClock(p.PID), p.CPU)
}

// SampleLoad measures each Load over so long, for a snapshot that has none before it. Nobody may have seen the snapshot yet.
func (s *Snapshot) SampleLoad(window time.Duration) {
	before, began := make([]time.Duration, len(s.Processes)), time.Now()
	for i := range s.Processes {
		before[i] = readCPUClock(s.Processes[i].PID)
	}
	time.Sleep(window - time.Since(began))
	elapsed := time.Since(began)
	for i := range s.Processes {
		if p := &s.Processes[i]; before[i] > 0 && p.PID != s.Self {
			p.Load = share(readCPUClock(p.PID)-before[i], elapsed)
		}
	}
}
