package engine

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// longestChain bounds the processes that a chain of waits goes through.
const longestChain = 12

// followWaits goes on from what a process waits for, through each process that the one before waits for.
func followWaits(f *model.Forest, n *model.Node, wait *view.Wait, mayEnter func(*model.Node) bool) (chain []view.Waiter) {
	start, met := n, []*model.Node{n}
	for len(chain) < longestChain {
		n = awaited(f, start, n, wait)
		if n == nil || slices.Contains(met, n) || !mayEnter(n) {
			break
		}
		insides := inspect(f, n, false)
		wait, met = insides.Waits, append(met, n)
		chain = append(chain, view.Waiter{ID: n.ID, Label: n.Label(), State: stateName(n), Waits: wait, Unread: insides.Unread})
	}
	return chain
}

// awaited returns the process that another is held up by, or nil. An agent waits on dozens of things, so no chain goes through one.
func awaited(f *model.Forest, start, n *model.Node, wait *view.Wait) *model.Node {
	if wait == nil || wait.Kind == "timer" || n.AsAgent() != nil {
		return nil
	}
	if peer := f.Lookup(wait.Peer); peer != nil && peer.AsAgent() == nil && peer != n.Parent {
		return peer
	}
	isFarSocket := wait.Kind == "socket" && wait.Address != ""
	isOwnWork := n == start || (n.Agent != nil && n.Job() == start.Job())
	if wait.Kind != "child" && (isFarSocket || !isOwnWork) {
		return nil // a server's children are not what it waits for
	}
	for _, child := range n.Children { // the first of a pipeline holds up the rest
		if !child.Zombie() {
			return child
		}
	}
	return nil
}

// causeOf says what the last of a job's own processes in its chain waits for, or "" if that says nothing.
func causeOf(f *model.Forest, members []*model.Node) string {
	wait := inspect(f, members[0], false).Waits
	isOwn := func(n *model.Node) bool { return slices.Contains(members, n) }
	if chain := followWaits(f, members[0], wait, isOwn); len(chain) > 0 {
		wait = chain[len(chain)-1].Waits
	}
	if wait == nil || wait.Kind == "events" || wait.Kind == "thread" {
		return ""
	}
	server := f.Lookup(wait.Peer)
	if wait.Kind != "socket" || wait.Address == "" || server == nil {
		return wait.For
	}
	return server.Label() + " on " + wait.Address[max(strings.LastIndexByte(wait.Address, ':'), 0):]
}

const (
	// causeLife is how long a display goes by what a stuck job was found to wait for.
	causeLife = time.Minute
	// A look spends at most causeTime on those, and a refresh refreshCauseTime. Each begins at least one.
	causeTime, refreshCauseTime = 300 * time.Millisecond, time.Millisecond
)

// causes keeps what each stuck job waits for, by its top.
type causes struct {
	mutex sync.Mutex
	known map[view.ID]cause
}

type cause struct {
	words string
	// active is when the job had last worked, and found when this was read.
	active, found time.Duration
}

// finderFor returns the diagnose.Look.Cause of one forest.
func (c *causes) finderFor(f *model.Forest) func([]*model.Node, time.Duration) string {
	left := causeTime
	if f.Refreshed {
		left = refreshCauseTime
	}
	return func(members []*model.Node, active time.Duration) string {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.known == nil || len(c.known) > len(f.Processes) {
			c.known = map[view.ID]cause{}
		}
		known := c.known[members[0].ID]
		if known.active != active {
			known = cause{}
		}
		isDue := known.found == 0 || !f.Refreshed || f.Now-known.found > causeLife
		if isDue && left > 0 {
			began := time.Now()
			known = cause{causeOf(f, members), active, f.Now}
			c.known[members[0].ID] = known
			left -= time.Since(began)
		}
		return known.words
	}
}
