package model

import (
	"slices"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
)

// IsNeeded reports whether a process is spared only because a spared program would
// not go on without it. It does not pass the sparing on to its other children.
func (n *Node) IsNeeded() bool { return n.Spared != nil && n.Spared.NeededBy != "" }

// spareWhatIsNeeded spares the members that a shared program needs, and those that they need in turn.
// It comes after every process has been placed, so that it changes nobody else's standing.
func spareWhatIsNeeded(order []*Node, readings *Readings) {
	var shared, readers []*Node
	for _, n := range order {
		if n.isShared() {
			shared = append(shared, n)
		} else if n.mayBeNeeded() && n.OnPipe() {
			readers = append(readers, n)
		}
	}
	stdio := stdioIndex{readings: readings, readers: readers}
	for i := 0; i < len(shared); i++ {
		for _, needed := range slices.Concat(shared[i].wrappersOfDaemon(), stdio.neededBy(shared[i])) {
			if !needed.mayBeNeeded() {
				continue
			}
			needed.Spared = &catalog.Spare{Name: "helper", OnlyDetached: true, NeededBy: shared[i].Label()}
			if shared[i].IsNeeded() {
				needed.Spared.NeededBy = shared[i].Spared.NeededBy
			}
			shared = append(shared, needed)
		}
	}
}

// isShared includes a shared program that has detached and lost all signs of its agent, as an ssh master does.
func (n *Node) isShared() bool {
	if n.isAgent || n.Zombie() || n.Unsure() {
		return false
	}
	return n.Spared != nil || (n.Agent == nil && n.class.Spare != nil && n.mayBeOrphan())
}

func (n *Node) mayBeNeeded() bool {
	return n.Agent != nil && !n.isAgent && n.Spared == nil && !n.Zombie()
}

// hasLeftItsJob reports whether a member has detached, by itself or under nothing but a shell, sudo or their like.
func (n *Node) hasLeftItsJob() bool {
	for !n.Detached {
		n = n.memberAbove()
		if n == nil || !n.onlyStarts() {
			return false
		}
	}
	return true
}

// onlyStarts reports whether this is a script's shell, or a program that only sets the stage for another.
func (n *Node) onlyStarts() bool {
	starters := []string{"sudo", "doas", "su", "runuser", "nohup", "setsid"}
	return (n.IsShell() && !n.IsInteractiveShell()) || slices.Contains(starters, cmdline.Program(n.Argv))
}

// wrappersOfDaemon returns the shells and the like that a detached database runs under.
func (n *Node) wrappersOfDaemon() (wrappers []*Node) {
	if n.Spared == nil || n.Spared != n.class.Spare || !n.Spared.OnlyDetached || !n.hasLeftItsJob() {
		return nil
	}
	for above := n.memberAbove(); above != nil; above = above.memberAbove() {
		wrappers = append(wrappers, above)
	}
	return wrappers
}

// stdioIndex finds the members whose stdin leads to a given process.
type stdioIndex struct {
	readings *Readings
	// readers are the members whose stdin is a pipe or a socket.
	readers []*Node
	// bySource has them by the far end of their stdin. It is made on first use.
	bySource map[proctable.End][]*Node
}

// neededBy returns those who read a program's output, and those who carry its connection, as the proxy of an ssh master does.
func (x *stdioIndex) neededBy(shared *Node) (needed []*Node) {
	if len(x.readers) == 0 {
		return nil
	}
	if x.bySource == nil {
		x.bySource = map[proctable.End][]*Node{}
		for _, n := range x.readers {
			source := x.sourceOf(n)
			x.bySource[source] = append(x.bySource[source], n)
		}
		delete(x.bySource, 0)
	}
	channels := x.readings.channels(shared)
	for _, c := range channels {
		isOutput := shared.Agent != nil && (c.FD == 1 || c.FD == 2)
		for _, reader := range x.bySource[c.End] {
			if isOutput || x.isProxy(reader, shared, channels) {
				needed = append(needed, reader)
			}
		}
	}
	return needed
}

// isProxy reports whether a process that reads from a shared program writes to it too.
func (x *stdioIndex) isProxy(reader, shared *Node, sharedHolds []proctable.Channel) bool {
	if shared.Start < reader.Start && !shared.IsNeeded() {
		return false // an editor may have started it on pipes, but an ssh master forks off after its proxy has started
	}
	return slices.ContainsFunc(x.readings.channels(reader), func(own proctable.Channel) bool {
		writes := own.Kind == proctable.PipeOut || own.Kind == proctable.SocketPair
		return writes && slices.ContainsFunc(sharedHolds, func(c proctable.Channel) bool { return c.End == own.FarEnd })
	})
}

// sourceOf returns the far end of a process's stdin, or 0.
func (x *stdioIndex) sourceOf(n *Node) proctable.End {
	for _, c := range x.readings.channels(n) {
		if c.FD == 0 {
			return c.FarEnd
		}
	}
	return 0
}
