package observe

import (
	"time"

	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

const (
	// broadcastRate is how many bytes a second an idle container may receive, since it hears what its network broadcasts.
	broadcastRate = 64
	// sampleLife is how long a sample of a container's usage still speaks for the present.
	sampleLife = 15 * time.Second
)

// Why a container is not quiet, although it may be doing nothing.
const (
	becauseUnread      = "its engine does not say what it is doing"
	becauseHostNetwork = "it is on this machine's network, so its traffic cannot be told"
)

// followContainers updates the activity of each container. An attached one and its client are as active as each other.
func (all *activities) followContainers(f *model.Forest, now time.Duration) {
	before := all.containers
	all.containers = make(map[view.ID]store.ContainerActivity, len(f.Containers))
	for _, c := range f.Containers {
		row := view.ContainerRowID(c.ID)
		was := before[row]
		if was.Run != c.Run {
			was = store.ContainerActivity{Run: c.Run, First: now, Active: now}
		}
		a := withSample(was, c.Usage)
		a.Because = whyNotQuiet(c, a, now)
		if a.Because != "" || was.Because != "" { // nobody saw when the earlier cause ended
			a.Active = now
		}
		if client := c.AttachedClient(); client != nil {
			for n := range client.Tree() {
				a.Active = max(a.Active, all.members[n.ID].Active)
			}
			all.creditTo(client, a.Active)
		}
		if !c.Suspect() && c.SparedAs == "" {
			all.creditTo(c.Agent.Core, a.Active)
		}
		all.containers[row] = a
	}
}

// creditTo counts the work of a container as that of a member above it, if there is one.
func (all *activities) creditTo(n *model.Node, active time.Duration) {
	if n == nil {
		return
	}
	if a, isMember := all.members[n.ID]; isMember {
		a.Active = max(a.Active, active)
		all.members[n.ID] = a
	}
}

// withSample counts what a container has done between two samples as done at the second.
func withSample(was store.ContainerActivity, usage model.ContainerUsage) store.ContainerActivity {
	if usage.Read <= was.Read {
		return was
	}
	a := was
	a.Read, a.CPU = usage.Read, usage.CPU
	a.Sent, a.Received = usage.Sent, usage.Received
	a.Written = usage.Written
	if was.Read == 0 {
		a.Active = max(a.Active, usage.Read)
		return a
	}
	a.IsCompared = true

	seen := min(usage.Read-was.Read, idleWindow)
	cpuLeft := min(was.Allowance+seen/idleShare, idleWindow/idleShare) - (usage.CPU - was.CPU).Abs()
	bytesAllowed := min(was.BytesAllowance+seen.Seconds()*broadcastRate, idleWindow.Seconds()*broadcastRate)
	bytesLeft := bytesAllowed - float64(usage.Received-was.Received)
	a.Allowance, a.BytesAllowance = max(cpuLeft, 0), max(bytesLeft, 0)

	hasTraffic := usage.Sent != was.Sent || bytesLeft < 0
	if hasTraffic {
		a.Traffic = usage.Read
	}
	if hasTraffic || cpuLeft < 0 || usage.Written != was.Written {
		a.Active = max(a.Active, usage.Read)
	}
	return a
}

func whyNotQuiet(c *model.Container, a store.ContainerActivity, now time.Duration) string {
	switch {
	case c.Paused:
		return becausePaused
	case c.Unconfirmed || a.Read == 0 || now-a.Read > sampleLife:
		return becauseUnread
	case c.UsesHostNetwork && !c.ServesOnStdio():
		return becauseHostNetwork
	case len(c.Ports) == 0 && !c.ServesOnStdio() && c.SleepsWithMoreToDo():
		return becauseTimer
	}
	return ""
}

// MayHaveTraffic reports whether a container has had traffic within some time, or has yet to be seen without.
// It goes by the latest call of Activity.
func (o *Observer) MayHaveTraffic(c *model.Container, within time.Duration) bool {
	all := &o.activities
	all.mutex.Lock()
	defer all.mutex.Unlock()
	a := all.containers[view.ContainerRowID(c.ID)]
	if !a.IsCompared || a.Because == becauseUnread {
		return true
	}
	return a.Traffic != 0 && all.seen-a.Traffic < within
}
