package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/proctable"
)

// These stand for the programs that are shared by what they hold. Like a
// database, none of them runs anybody's jobs, which is what OnlyDetached marks.
var (
	fileSystem = &Spare{Name: "file system", OnlyDetached: true}
	tunDevice  = &Spare{Name: "network tunnel", OnlyDetached: true}
	windowed   = &Spare{Name: "application on your display", OnlyDetached: true}
)

// Descriptors says what processes hold open. It is proctable.Descriptors, for one snapshot.
type Descriptors interface {
	// Holdings returns nil for a process that has not been read.
	Holdings(*proctable.Process) *proctable.Holdings
	Channels(*proctable.Process) []proctable.Channel
}

// noteHolders finds the members that are shared by what they hold, and reports whether any is new.
func (j *judge) noteHolders(order []*Node) (news bool) {
	if j.descriptors == nil {
		return false
	}
	for _, n := range order {
		if n.Agent == nil || n.link || n.Zombie() || n.Holdings != nil {
			continue
		}
		n.Holdings = j.descriptors.Holdings(n.Process)
		if n.Holdings == nil || n.Spared != nil {
			continue
		}
		if shared := j.sharedByHolding(n, order); shared != nil {
			j.holders[n] = shared
			news = true
		}
	}
	return news
}

func (j *judge) sharedByHolding(n *Node, order []*Node) *Spare {
	switch {
	case n.Holdings.Device == proctable.FUSE:
		return fileSystem
	case n.Holdings.Device == proctable.Tun:
		return tunDevice
	case j.isOpenedApplication(n, order):
		return windowed
	}
	return nil
}

// isOpenedApplication reports whether a program has left its job, and has a window on a display that its agent did not start.
func (j *judge) isOpenedApplication(n *Node, order []*Node) bool {
	if !n.Detached || j.wasStranded(n) || !n.Holdings.HasSockets() {
		return false
	}
	if n.class.asTool || hasArg(n.Argv, j.catalog.AutomationArgs) || n.State == 't' {
		return false
	}
	return slices.ContainsFunc(j.descriptors.Channels(n.Process), func(c proctable.Channel) bool {
		return c.Kind == proctable.Dialled && (c.IsDisplay() || n.isDisplayPort(c.Port)) && !j.servesDisplay(n.Agent, c, order)
	})
}

// DisplayVariable names a process's X display. A snapshot must keep it among its Places.
const DisplayVariable = "DISPLAY"

// isDisplayPort is for an X display that is reached over TCP, as localhost:10.0 is under ssh -X.
func (n *Node) isDisplayPort(port int) bool {
	const firstPort = 6000
	host, screen, _ := strings.Cut(n.Places.Get(DisplayVariable), ":")
	digits, _, _ := strings.Cut(screen, ".")
	number, err := strconv.Atoi(digits)
	return host != "" && err == nil && port == firstPort+number
}

// servesDisplay reports whether one of an agent's members is the display that a connection leads to.
func (j *judge) servesDisplay(a *Agent, connection proctable.Channel, order []*Node) bool {
	isFarEnd := func(c proctable.Channel) bool { return c.End == connection.FarEnd }
	return slices.ContainsFunc(order, func(server *Node) bool {
		if server.Agent == nil || server.Agent.outermost() != a.outermost() {
			return false
		}
		return slices.ContainsFunc(j.descriptors.Channels(server.Process), isFarEnd)
	})
}
