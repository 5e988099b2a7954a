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
	return cmp.Or(ReadCPUClock(p.PID), p.CPU)
}

// SampleLoad measures each Load over so long, for a snapshot that has none before it. Nobody may have seen the snapshot yet.
func (s *Snapshot) SampleLoad(window time.Duration) {
	before, began := make([]time.Duration, len(s.Processes)), time.Now()
	for i := range s.Processes {
		before[i] = ReadCPUClock(s.Processes[i].PID)
	}
	time.Sleep(window - time.Since(began))
	elapsed := time.Since(began)
	exited, reapers := map[ID]bool{}, []*Process{}
	for i := range s.Processes {
		p := &s.Processes[i]
		if before[i] == 0 || p.PID == s.Self {
			continue
		}
		clock := ReadCPUClock(p.PID)
		p.Load = share(clock-before[i], elapsed)
		if clock == 0 {
			exited[p.ID] = true
		} else if clock != before[i] {
			reapers = appendIfReaper(reapers, p)
		}
	}
	addReapedLoad(reapers, s, func(id ID) bool { return !exited[id] }, bootClock()-s.Began)
	for _, now := range reapers {
		s.Find(now.PID).Load += now.Load
	}
}

// appendIfReaper adds a new reading of a process that has reaped a child since it was read.
func appendIfReaper(reapers []*Process, was *Process) []*Process {
	now, err := Read(was.PID)
	if err != nil || now.ID != was.ID || now.reapedCPU == was.reapedCPU {
		return reapers
	}
	return append(reapers, &now)
}

// addReapedLoad counts the work of children that have exited since an earlier snapshot, such as compilers.
// The kernel adds all of a child's time to its parent's at once, so the part that was seen before is taken off.
func addReapedLoad(reapers []*Process, earlier *Snapshot, stillRuns func(ID) bool, elapsed time.Duration) {
	if len(reapers) == 0 {
		return
	}
	seen := map[int]time.Duration{}
	for i := range earlier.Processes {
		gone := &earlier.Processes[i]
		if gone.CPU+gone.reapedCPU+gone.clock == 0 || stillRuns(gone.ID) {
			continue
		}
		heir := earlier.Find(gone.PPID)
		for depth := 0; heir != nil && !stillRuns(heir.ID) && depth < mostAncestors; depth++ {
			heir = earlier.Find(heir.PPID)
		}
		if heir != nil {
			seen[heir.PID] += max(gone.CPU, gone.clock) + gone.reapedCPU
		}
	}
	for _, p := range reapers {
		p.Load += share(p.reapedCPU-earlier.Find(p.PID).reapedCPU-seen[p.PID], elapsed)
	}
}

// mostAncestors bounds a walk up a table in which pids may have changed hands.
const mostAncestors = 64

// loadWindow is the least time that a refresh measures load over.
const loadWindow = 500 * time.Millisecond

// load makes up a moment, as between two keys, with the load before it. Alone it would say little, and most about the reader itself.
func (s *Snapshot) load(before float32, used, elapsed time.Duration) float32 {
	const window, negligible = loadWindow, time.Microsecond
	if earlier := time.Duration(before * float32(window-elapsed)); s.Refreshed && elapsed < window {
		if earlier > negligible {
			used += earlier
		}
		elapsed = window
	}
	return share(used, elapsed)
}

func share(used, elapsed time.Duration) float32 {
	return float32(max(used, 0)) / float32(max(elapsed, time.Millisecond))
}
