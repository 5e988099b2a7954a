package proctable

import (
	"errors"
	"io/fs"
	"slices"
	"time"
)

// convergeTime bounds the search for the children of processes that died unread.
const convergeTime = 250 * time.Millisecond

// Newcomers calls visit on each process whose pid skip rejects, the moment
// that it is listed: one that forks and exits every millisecond is gone before
// a whole snapshot is. It reports whether any slipped away before it was read.
func (r *Reader) Newcomers(skip func(pid int) bool, visit func(*Process)) (slipped bool, err error) {
	return r.meet(r.scanner.eachPID, skip, visit)
}

func (r *Reader) meet(each func(func(pid int)) error, skip func(pid int) bool, visit func(*Process)) (slipped bool, err error) {
	var failure error
	err = each(func(pid int) {
		if skip(pid) {
			return
		}
		switch p, err := readUnder(r.scanner.root, pid); {
		case err == nil:
			one := []Process{p}
			r.details.describe(one, p.Started, brief{})
			slipped = slipped || one[0].DiedUnread()
			visit(&one[0])
		case errors.Is(err, ErrGone):
			slipped = true
		case !errors.Is(err, fs.ErrPermission): // a snapshot says that its view is restricted
			failure = err
		}
	})
	return slipped, errors.Join(err, failure)
}

// converge adds what a process may have forked just before it died unread. It
// lists again, reading on sight, until one pass loses nothing.
func (r *Reader) converge(s *Snapshot) error {
	s.Churn = s.Churn || r.lostAny(s)
	// The kernel's counters miss a fork that had its pid already, if an exit evens the count.
	// Only a display, whose next refresh finds that one, may go by them.
	if s.Churn && s.Refreshed {
		s.Churn = r.scanner.forkedSince()
	}
	if !s.Churn {
		return nil
	}
	var added []Process
	each, tried := r.scanner.eachPID, map[int]bool{}
	if s.Refreshed {
		each = r.scanner.eachNewPID
	}
	skip := func(pid int) bool {
		known := s.Find(pid) != nil || tried[pid]
		if !known {
			tried[pid] = true
		}
		return known
	}
	for until := time.Now().Add(convergeTime); s.Churn && time.Now().Before(until); {
		var err error
		if s.Churn, err = r.meet(each, skip, func(p *Process) { added = append(added, *p) }); err != nil {
			return err
		}
	}
	if len(added) > 0 {
		for _, p := range added {
			at, _ := search(s.Processes, p.PID)
			s.Processes = slices.Insert(s.Processes, at, p)
		}
		s.Clock = Now()
	}
	return nil
}

// lostAny reports whether a process has died unread since the last snapshot.
func (r *Reader) lostAny(s *Snapshot) bool {
	for i := range s.Processes {
		if p := &s.Processes[i]; p.DiedUnread() {
			if was := r.last.Find(p.PID); was == nil || was.ID != p.ID || !was.DiedUnread() {
				return true
			}
		}
	}
	return false
}

// checkYoungParents is for the processes that were born during the scan. The
// parent of one may have died since, or be a later holder of a pid than the one that was read.
func (r *Reader) checkYoungParents(s *Snapshot) {
	var stale []int
	for i := range s.Processes {
		p := &s.Processes[i]
		if !s.BornDuring(p) || p.PPID <= 1 || p.PID == s.Self {
			continue
		}
		parent := s.Find(p.PPID)
		holder, err := readUnder(r.scanner.root, p.PPID)
		if parent != nil && err == nil && holder.ID == parent.ID && !holder.Zombie() {
			continue
		}
		if parent != nil && err == nil && holder.ID != parent.ID {
			stale = append(stale, p.PPID)
		} else if now, err := readUnder(r.scanner.root, p.PID); err == nil && now.ID == p.ID && (parent == nil || !parent.Known) {
			p.PPID = now.PPID
		}
	}
	if len(stale) > 0 {
		s.Processes = slices.DeleteFunc(s.Processes, func(p Process) bool { return slices.Contains(stale, p.PID) })
	}
}
