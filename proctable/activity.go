package proctable

// Writes counts what a process has written, together with the children that it has reaped.
type Writes struct {
	// Bytes and Calls cover every kind of descriptor, but not send and its like.
	Bytes int64 `json:"bytes"`
	Calls int64 `json:"calls"`
	// Dirtied is what it has caused to go to a disk, also through a mapping.
	Dirtied int64 `json:"dirtied,omitempty"`
}

// ReachedOutside reports whether a process has written anything since an earlier
// count, other than the wake-ups of its own event loop. Its holdings may be nil.
func (w Writes) ReachedOutside(earlier Writes, held *Holdings) bool {
	bytes, calls := w.Bytes-earlier.Bytes, w.Calls-earlier.Calls
	if w.Dirtied != earlier.Dirtied {
		return true
	}
	if held == nil {
		return bytes != 0
	}
	return bytes != 0 && bytes != calls*held.wakeUp
}

// Counters change when something that a process does reaches the outside.
type Counters struct {
	Writes
	// Files and Traffic are digests: of the files that it has open for writing, and of its TCP connections.
	Files   uint64 `json:"files,omitempty"`
	Traffic uint64 `json:"traffic,omitempty"`
}

// Activity is one reading of what a process does.
type Activity struct {
	Counters
	// Listens means that it waits for clients on a socket.
	Listens bool
	// OnTimer means that it sleeps until a time, and waits for nothing else. It is true where that cannot be told.
	OnTimer bool
	// Watches means that it waits for files to change, or for datagrams.
	Watches bool

	held *Holdings
	// isBlind means that it has a way to the outside that no counter covers.
	isBlind bool
	// mayUseSend means that it has a Unix connection, whose traffic is counted only if it goes through write.
	mayUseSend bool
}

// WorkedSince reports whether a process that has run since an earlier reading may have done any work.
func (a Activity) WorkedSince(earlier Counters) bool {
	if a.isBlind || a.Traffic != earlier.Traffic || a.ReachedOutside(earlier.Writes, a.held) {
		return true
	}
	if a.Bytes == earlier.Bytes {
		return a.mayUseSend // no wake-up explains why it ran
	}
	return a.Files != earlier.Files // a line in a file may be as long as a wake-up
}

// Activity reads what a process does now. A process with children may be waiting for those.
func (d *Descriptors) Activity(s *Snapshot, p *Process, hasChildren bool) Activity {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	held := d.current(s, p)
	writes, isCounted := ReadWrites(p.PID)
	a := Activity{held: held, isBlind: !isCounted || held.Unread}
	a.Writes, a.Files = writes, held.files
	a.Watches = len(held.inotifies) > 0

	awaitsOthers := hasChildren || a.Watches
	for _, c := range d.source.sockets(p.PID, held, s.Began) {
		if c.Kind != SocketPair && !c.IsAmbient() {
			a.addSocket(c)
			awaitsOthers = awaitsOthers || c.Kind != Datagram
		}
	}
	a.OnTimer = !a.Listens && sleepsOnTimer(p, held, awaitsOthers)
	return a
}

func (a *Activity) addSocket(c Channel) {
	a.Traffic += c.traffic
	switch {
	case c.Kind == Datagram:
		a.isBlind = true
		a.Watches = a.Watches || c.Port != 0
	case c.traffic == 0:
		a.mayUseSend = true
	}
	if c.Kind == Listener {
		a.Listens = true
	}
}
