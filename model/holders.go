package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
)

// These stand for the programs that are shared by what they hold. Like a
// database, none of them runs anybody's jobs, which is what OnlyDetached marks.
var (
	fileSystem = &catalog.Spare{Name: "file system", OnlyDetached: true}
	tunDevice  = &catalog.Spare{Name: "network tunnel", OnlyDetached: true}
	windowed   = &catalog.Spare{Name: "application on your display", OnlyDetached: true}
)

// noteHolder reports whether a member is newly found to be shared by what it holds.
func (r *shieldRules) noteHolder(n *Node, order []*Node) (isNews bool) {
	if n.Agent == nil || n.isAgent || n.Zombie() || n.Spared != nil {
		return false
	}
	shared := r.sharedByHolding(n, order)
	if shared != nil {
		r.holders[n] = shared
	}
	return shared != nil
}

func (r *shieldRules) sharedByHolding(n *Node, order []*Node) *catalog.Spare {
	switch {
	case r.devices[n.ID] == proctable.FUSE:
		return fileSystem
	case r.devices[n.ID] == proctable.Tun:
		return tunDevice
	case r.isOpenedApplication(n, order):
		return windowed
	}
	return nil
}

// isOpenedApplication reports whether a program has left its job, and has a window on a display that its agent did not start.
func (r *shieldRules) isOpenedApplication(n *Node, order []*Node) bool {
	if !n.Detached || r.wasStranded(n) {
		return false
	}
	if n.class.AsTool || cmdline.HasArg(n.Argv, r.catalog.AutomationArgs) || n.State == 't' {
		return false
	}
	return slices.ContainsFunc(r.readings.channels(n), func(c proctable.Channel) bool {
		return c.Kind == proctable.Dialled && (c.IsDisplay() || n.isDisplayPort(c.Port)) && !r.servesDisplay(n.Agent, c, order)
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
func (r *shieldRules) servesDisplay(a *Agent, connection proctable.Channel, order []*Node) bool {
	isFarEnd := func(c proctable.Channel) bool { return c.End == connection.FarEnd }
	return slices.ContainsFunc(order, func(server *Node) bool {
		if server.Agent == nil || server.Agent.Outermost() != a.Outermost() {
			return false
		}
		return slices.ContainsFunc(r.readings.channels(server), isFarEnd)
	})
}
