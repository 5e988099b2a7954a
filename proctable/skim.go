package proctable

// skimmed stands for the details of a process that was not worth reading.
var skimmed = &Details{UID: -1, Known: true, HasPWD: true, sketched: true}

// skim is describe for a reader in a hurry. It passes over each lone leaf: a process with one thread and no
// child, in its parent's session, whose name does not matter, and none of whose ancestors matters or has a marker.
// If the focus can tell which need more, a crowd of the other leaves is only sketched.
func (r *Reader) skim(s *Snapshot, focus Focus) {
	hasChildren := map[int]bool{}
	for i := range s.Processes {
		hasChildren[s.Processes[i].PPID] = true
	}
	var leaves []*Process
	for i := range s.Processes {
		p := &s.Processes[i]
		if parent := s.Find(p.PPID); !p.Known && p.Threads == 1 && !hasChildren[p.PID] && p.PPID > 1 && parent != nil && parent.SID == p.SID && !focus.Matters(p) {
			p.Details, leaves = skimmed, append(leaves, p)
		}
	}
	r.describe(s.Processes, s.Now)
	matters, lent := map[int]bool{}, map[int]*Details{}
	for _, leaf := range leaves {
		is, known := matters[leaf.PPID]
		for p, depth := s.Find(leaf.PPID), 0; !known && !is && p != nil && depth < len(s.Processes); p, depth = s.Find(p.PPID), depth+1 {
			is = p.Markers != "" || p.Tag != (ID{}) || focus.Matters(p)
		}
		if matters[leaf.PPID] = is; is {
			if leaf.Details = unread; s.Find(leaf.PPID).canLend() {
				lent[leaf.PID] = s.Find(leaf.PPID).Details
			}
		}
	}
	if focus.NeedsWhole == nil || len(lent) <= crowd {
		lent = nil
	}
	r.describeOrSketch(s.Processes, s.Now, lent, focus.NeedsWhole)
}
