package sim

import (
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

var programs = catalog.New(nil, nil)

func (p *Proc) entry() proctable.Process {
	entry := proctable.Process{
		ID: p.ID, PGID: p.Group.PID, SID: p.SID, Name: p.Argv[0], Started: time.Duration(p.Start) * Tick,
		State: p.State, Threads: 1, Terminal: p.Terminal, Details: p.Details,
	}
	if p.OnTerm != nil || p.Saves > 0 {
		entry.Catches |= proctable.SignalSet(unix.SIGTERM)
	}
	if p.OnInterrupt != nil {
		entry.Catches |= proctable.SignalSet(unix.SIGINT)
	}
	if p.Parent != nil {
		entry.PPID = p.Parent.PID
	}
	if !p.Runs() || p.Unreadable {
		entry.Details = &proctable.Details{UID: -1, Stuck: p.Runs()}
	}
	return entry
}

// comesWithMac is for the usual system programs, and for every other tool.
func comesWithMac(p proctable.Process) bool {
	if p.Name == "tool" {
		return p.PID%2 == 0
	}
	return slices.Contains([]string{"sh", "bash", "script", "tee"}, p.Name)
}

func (w *World) asSeen(p proctable.Process) *proctable.Process {
	if w.Mac && comesWithMac(p) {
		p.Details = new(*p.Details)
		p.Markers = ""
		p.Places = ""
		p.HasPWD = false
		p.Withheld = true
	}
	return &p
}

// Newcomers implements actions.Observer. The world moves between the listing and each read.
func (w *World) Newcomers(skip func(int) bool, visit func(*proctable.Process)) (slipped bool, err error) {
	return w.pass(Pass, skip, visit)
}

func (w *World) pass(call Call, skip func(int) bool, visit func(*proctable.Process)) (slipped bool, err error) {
	if err := w.call(call, 0); err != nil {
		return false, err
	}
	defer func() { w.unread = nil }()
	for w.unread = slices.Sorted(maps.Keys(w.byPID)); len(w.unread) > 0; w.unread = w.unread[1:] {
		pid := w.unread[0]
		if p := w.byPID[pid]; (p != nil && p.Hidden) || skip(pid) {
			continue
		}
		if err := w.call(Entry, pid); err != nil {
			return false, err
		}
		p := w.byPID[pid]
		slipped = slipped || p == nil || !p.Runs()
		if p != nil && !p.Hidden {
			p.Listed = true
			visit(w.asSeen(p.entry()))
		}
	}
	return slipped, nil
}

// Look implements actions.Observer, with the promises of a proctable.Snapshot
// and no more: it is no instant, and gives up on converging after a few passes.
func (w *World) Look() (*model.Forest, error) {
	const passes = 3
	s := &proctable.Snapshot{Began: w.clock, Resolution: Tick, Churn: true}
	read := map[int]proctable.Process{}
	for pass := 0; s.Churn && pass < passes; pass++ {
		var err error
		s.Churn, err = w.pass(Look, func(pid int) bool { return read[pid].PID != 0 }, func(p *proctable.Process) { read[p.PID] = *p })
		if err != nil {
			return nil, err
		}
	}
	for _, pid := range slices.Sorted(maps.Keys(read)) {
		p := read[pid]
		if holder := w.byPID[p.PPID]; p.Started+Tick > s.Began && holder != nil && holder.ID != read[p.PPID].ID {
			delete(read, p.PPID)
		}
	}
	for _, pid := range slices.Sorted(maps.Keys(read)) {
		p, parent := read[pid], read[read[pid].PPID]
		hasLostParent := parent.PID == 0 || parent.Zombie() || parent.Start > p.Start
		now := w.byPID[pid]
		isStillThere := now != nil && now.ID == p.ID
		if pid != 1 && hasLostParent && isStillThere {
			p.PPID = now.Parent.PID
		}
		s.Processes = append(s.Processes, p)
	}
	s.Now = w.clock
	if w.Hidepid {
		s.Restricted = "hidepid"
	}
	f := Build(model.Facts{Snapshot: s, Catalog: programs, Memory: &w.memory, Since: w.Since}, w.Answer)
	w.memory.Learn(f)
	w.memory.Forget(s)
	return f, nil
}

// LookAndMeasure is Look, since a world has no memory.
func (w *World) LookAndMeasure(time.Duration) (*model.Forest, error) { return w.Look() }

// Answer tells only which pids are free.
func (w *World) Answer(q model.Question) any {
	if free, asksThat := q.(model.IsFree); asksThat {
		return w.byPID[free.PID] == nil
	}
	return nil
}

// Ties is that of an actions.Use. A process that is hidden is a peer that cannot be seen.
func (w *World) Ties([]*model.Node, []proctable.ChannelKind) model.Ties {
	ties := model.Ties{}
	add := func(p, peer *Proc, kind proctable.ChannelKind) {
		tie := proctable.Tie{Channel: proctable.Channel{Kind: kind, Address: "127.0.0.1", Port: 5432}}
		if !peer.Hidden {
			tie.Peers = []proctable.ID{peer.ID}
		}
		ties[p.ID] = append(ties[p.ID], tie)
	}
	for _, p := range w.All {
		if p.Runs() && p.Server != nil && p.Server.Runs() {
			add(p, p.Server, proctable.Dialled)
			add(p.Server, p, proctable.Accepted)
		}
	}
	return ties
}
