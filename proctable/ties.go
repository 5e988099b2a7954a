package proctable

import (
	"iter"
	"maps"
	"slices"
	"time"
)

const (
	// searchTime bounds the search among strangers for the far ends of some channels.
	searchTime = 100 * time.Millisecond
	// searchLife is how long a display goes by the result of such a search.
	searchLife = time.Minute
)

// Tie is a channel of one process, with those who hold its far end.
type Tie struct {
	Channel
	// Peers is empty if the far end is on another machine, or its holder could not be read.
	Peers []ID
}

// TieQuery says which ties to find.
type TieQuery struct {
	// Of are the processes whose ties are wanted, and Kinds are the kinds of their channels that count.
	Of    []*Process
	Kinds []ChannelKind
	// Members are all searched for each far end. Any other process is searched only for an end that no member holds.
	Members iter.Seq[*Process]
}

type strangerSearch struct {
	// holder is zero if none was found.
	holder ID
	at     time.Duration
}

// Ties returns the ties of some processes. A pipe or a socket pair is a tie only if a holder of its far end is found.
func (d *Descriptors) Ties(s *Snapshot, q TieQuery) map[ID][]Tie {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	channels := map[*Process][]Channel{}
	holders := map[End][]ID{}
	for _, p := range q.Of {
		for _, c := range d.channels(s, p) {
			if !slices.Contains(q.Kinds, c.Kind) {
				continue
			}
			channels[p] = append(channels[p], c)
			if c.FarEnd != 0 {
				holders[c.FarEnd] = nil
			}
		}
	}
	if len(holders) > 0 {
		d.findMembers(s, q.Members, holders)
		d.findStrangers(s, unheldEnds(channels, holders), holders)
	}

	ties := map[ID][]Tie{}
	for p, held := range channels {
		for _, c := range held {
			peers := holders[c.FarEnd]
			if len(peers) > 0 || !c.isPipeLike() {
				ties[p.ID] = append(ties[p.ID], Tie{c, peers})
			}
		}
	}
	if slices.Contains(q.Kinds, LockWait) {
		addLockWaits(s, q.Of, ties)
	}
	return ties
}

func addLockWaits(s *Snapshot, of []*Process, ties map[ID][]Tie) {
	waits := readLockWaits()
	for _, p := range of {
		wait, isWaiting := waits[p.PID]
		if !isWaiting {
			continue
		}
		tie := Tie{Channel: Channel{Kind: LockWait}}
		if holder := s.Find(wait.holder); holder != nil {
			tie.Peers = []ID{holder.ID}
		}
		ties[p.ID] = append(ties[p.ID], tie)
	}
}

// lockWait is the lock that a process is queued for: the pid of its holder, and its file's inode.
type lockWait struct {
	holder int
	inode  uint64 //nolint:unused,nolintlint // only on Linux
}

// findMembers adds every member that holds one of the ends in holders.
func (d *Descriptors) findMembers(s *Snapshot, members iter.Seq[*Process], holders map[End][]ID) {
	for p := range members {
		held := d.holdings(s, p)
		if held == nil {
			continue
		}
		for _, c := range slices.Concat(held.Pipes, held.sockets) {
			found, isWanted := holders[c.End]
			if isWanted && (len(found) == 0 || found[len(found)-1] != p.ID) {
				holders[c.End] = append(found, p.ID)
			}
		}
	}
}

// unheldEnds returns the far ends that are still open, although no member holds them.
// With each comes the start time of the oldest process that counts as its holder.
//
// For an inherited channel that is the start of the process itself. An older holder is
// one of its former ancestors, or reads their output, as the tee after an agent does.
func unheldEnds(channels map[*Process][]Channel, holders map[End][]ID) map[End]uint64 {
	unheld := map[End]uint64{}
	for p, held := range channels {
		for _, c := range held {
			switch oldest, isKnown := unheld[c.FarEnd]; {
			case c.FarEnd == 0 || len(holders[c.FarEnd]) > 0:
			case !c.IsInherited():
				unheld[c.FarEnd] = 0
			case isKnown:
				unheld[c.FarEnd] = min(oldest, p.Start)
			default:
				unheld[c.FarEnd] = p.Start
			}
		}
	}
	return unheld
}

// findStrangers adds one holder of each wanted end, if it finds one in time. It tries the latest pids first.
func (d *Descriptors) findStrangers(s *Snapshot, wanted map[End]uint64, holders map[End][]ID) {
	maps.DeleteFunc(d.holders, func(_ End, was strangerSearch) bool {
		return s.Now-was.at > searchLife || (was.holder != ID{} && !s.Has(was.holder))
	})
	oldest := ^uint64(0)
	for end, start := range wanted {
		was, wasSearched := d.holders[end]
		if !wasSearched || !s.Refreshed {
			d.holders[end] = strangerSearch{at: s.Now}
			oldest = min(oldest, start)
			continue
		}
		delete(wanted, end)
		if was.holder != (ID{}) {
			holders[end] = []ID{was.holder}
		}
	}

	deadline := time.Now().Add(searchTime)
	for i := len(s.Processes) - 1; i >= 0 && len(wanted) > 0 && time.Now().Before(deadline); i-- {
		p := &s.Processes[i]
		if p.Start < oldest {
			continue
		}
		held := d.current(s, p)
		for _, c := range slices.Concat(held.Pipes, held.sockets) {
			if start, isWanted := wanted[c.End]; isWanted && p.Start >= start {
				holders[c.End] = []ID{p.ID}
				d.holders[c.End] = strangerSearch{p.ID, s.Now}
				delete(wanted, c.End)
			}
		}
	}
}
