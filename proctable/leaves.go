package proctable

// passedOver stands for the details of a process that was not worth reading.
var passedOver = &Details{UID: -1, Known: true, EnvironUnread: true, putOff: true}

// describeWhatMatters is describe for a reader in a hurry. It passes over each plain leaf, unless one of its ancestors
// matters or is signed. If the focus can tell which need more, it reads only the command lines of a crowd of the rest.
func (r *detailReader) describeWhatMatters(s *Snapshot, focus Focus) {
	leaves := s.plainLeaves(focus.Matters)
	for _, leaf := range leaves {
		leaf.Details = passedOver
	}
	r.describe(s.Processes, s.Now, brief{})

	byParent, wanted := map[int]bool{}, map[int]bool{}
	for _, leaf := range leaves {
		matters, isKnown := byParent[leaf.PPID]
		if !isKnown {
			matters = s.hasAncestorThatMatters(leaf, focus.Matters)
			byParent[leaf.PPID] = matters
		}
		if matters {
			leaf.Details = unread
			wanted[leaf.PID] = true
		}
	}
	if focus.NeedsWhole == nil || len(wanted) <= crowd {
		wanted = nil
	}
	r.describe(s.Processes, s.Now, brief{wanted, focus.NeedsWhole})
}

// plainLeaves returns the unread processes that have one thread and no child, are in their parent's session, and whose names do not matter.
func (s *Snapshot) plainLeaves(matters func(*Process) bool) (leaves []*Process) {
	hasChildren := map[int]bool{}
	for i := range s.Processes {
		hasChildren[s.Processes[i].PPID] = true
	}
	for i := range s.Processes {
		p := &s.Processes[i]
		if p.Known || p.Threads != 1 || hasChildren[p.PID] || p.PPID <= 1 {
			continue
		}
		if parent := s.Find(p.PPID); parent != nil && parent.SID == p.SID && !matters(p) {
			leaves = append(leaves, p)
		}
	}
	return leaves
}

func (s *Snapshot) hasAncestorThatMatters(p *Process, matters func(*Process) bool) bool {
	for range s.Processes { // which bounds a cycle
		p = s.Find(p.PPID)
		if p == nil {
			return false
		}
		if p.Markers != "" || p.Tag != (ID{}) || matters(p) {
			return true
		}
	}
	return false
}
