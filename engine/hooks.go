package engine

import (
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/kills"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Hit works out whom a shell command of the calling agent would signal. It runs none of the command.
func (e *Engine) Hit(ctx context.Context, command string, written view.Caller) (*view.Hit, error) {
	options := e.separateOptions()
	options.Engines, options.Link = nil, nil // the agent waits, and neither says whose a process is
	observer := observe.New(options)
	f, err := takeLook(ctx, observer, observe.Effort{})
	if err != nil {
		return nil, err
	}
	c, err := e.newCaller(observer, f, written)
	if err != nil {
		return nil, err
	}
	victims, signal := victimsOf(command, f, written.Folder)
	hit, own := &view.Hit{Signal: signal}, map[*model.Node]bool{}
	for _, n := range victims {
		if holder := c.ownership(n); holder.IsOwn {
			own[n] = true
		} else {
			hit.Others = append(hit.Others, holder)
		}
	}
	offered := slices.DeleteFunc(victims, func(n *model.Node) bool { return !own[n] })
	if signal == "" {
		offered = worthStopping(offered, own)
	}
	for _, n := range offered {
		hit.Own = append(hit.Own, c.ownership(n))
	}
	return hit, nil
}

// victimsOf follows a command again once it has read the facts that the command turns out to need.
func victimsOf(command string, f *model.Forest, folder string) (victims []*model.Node, gentleSignal string) {
	facts := factsForKills(f)
	result := kills.Find(command, facts)
	if result.Needs.Sockets {
		facts.Sockets = proctable.InetSockets(f.Snapshot)
	}
	if len(result.Needs.Files) > 0 {
		facts.Holders = proctable.FileHolders(f.Snapshot, result.Needs.Files, folder)
	}
	if facts.Sockets != nil || facts.Holders != nil {
		result = kills.Find(command, facts)
	}
	for _, pid := range result.Victims {
		victims = append(victims, f.Node(pid))
	}
	return victims, result.GentleSignal
}

// factsForKills leaves out this hook and its shell, which will have exited.
func factsForKills(f *model.Forest) kills.Facts {
	facts := kills.Facts{UID: os.Geteuid(), Home: os.Getenv("HOME"), Users: map[int]string{}, IsMac: runtime.GOOS == "darwin"}
	core := f.Node(f.Self).Agent.Core
	for n := core; n != nil; n = n.Parent {
		facts.Ancestors = append(facts.Ancestors, n.PID)
	}
	for n := range f.All() {
		if n.Asker && !slices.Contains(facts.Ancestors, n.PID) {
			continue
		}
		facts.Processes = append(facts.Processes, n.Process)
		if _, isKnown := facts.Users[n.UID]; !isKnown && n.Known {
			facts.Users[n.UID] = proctable.UserName(n.UID)
		}
	}
	return facts
}

// worthStopping returns the tops of the caller's own victims. An agent cannot work without its services, so those come only alone.
func worthStopping(victims []*model.Node, own map[*model.Node]bool) []*model.Node {
	tops := slices.DeleteFunc(slices.Clone(victims), func(n *model.Node) bool { return own[n.Parent] && !n.Detached })
	work := slices.DeleteFunc(slices.Clone(tops), func(n *model.Node) bool { return n.Job().Mark == model.MarkService })
	if len(work) > 0 {
		return work
	}
	return tops
}

// PortHolders returns who listens on each of some TCP ports, of those that are taken. A holder that cannot be seen is the zero Ownership.
// The history notes that the caller has found the first of those in use.
func (e *Engine) PortHolders(ctx context.Context, ports []int, written view.Caller) (map[int]view.Ownership, error) {
	f, err := takeLook(ctx, e.observer(), observe.Effort{})
	if err != nil {
		return nil, err
	}
	c, err := e.newCaller(e.observer(), f, written)
	if err != nil {
		return nil, err
	}
	listening, _, _ := e.observer().Ports(f, true)
	holders := map[int]view.Ownership{}
	for _, port := range ports {
		holder, isHeld := c.holderOfPort(port, listening)
		if !isHeld {
			continue
		}
		if len(holders) == 0 {
			e.recordPortInUse(c, port, holder)
		}
		holders[port] = holder
	}
	return holders, nil
}

// holderOfPort takes the oldest of a server's processes.
func (c *caller) holderOfPort(port int, listening map[view.ID][]int) (_ view.Ownership, isHeld bool) {
	if container, _ := actions.Port(port).FindContainer(c.forest, listening); container != nil {
		holder := view.Ownership{Program: container.Label(), Whose: "is the work of " + describe(container.Agent, container.Agent.Cwd)}
		if container.Agent == c.agent {
			holder.Whose, holder.IsOwn = "is your own work", true
		}
		return holder, true
	}
	var oldest *model.Node
	for id, ports := range listening {
		if slices.Contains(ports, port) && (oldest == nil || id.Before(oldest.ID)) {
			oldest = c.forest.Lookup(id)
		}
	}
	if oldest == nil {
		isListener := func(socket proctable.Channel) bool { return socket.Kind == proctable.Listener && socket.Port == port }
		return view.Ownership{}, slices.ContainsFunc(proctable.NewDescriptors().TCP(c.forest.Snapshot), isListener)
	}
	holder := c.ownership(oldest)
	holder.Folder = proctable.Cwd(oldest.PID)
	return holder, true
}
