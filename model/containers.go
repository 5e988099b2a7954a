package model

import (
	"time"

	"github.com/agtree/agtree/view"
)

// Container is a running container, and its place in the forest.
type Container struct {
	ContainerFacts
	// Agent is nil for one that no agent started.
	Agent    *Agent
	Evidence Evidence
	Mark     Mark
	// Client is the process that started it, and Monitor is Podman's conmon for it, while they run.
	Client, Monitor *Node
	// Init is its first process, if it runs on this kernel.
	Init *Node
	// SparedAs, if set, says why it stops only when it is named.
	SparedAs string
	Thread   string
	UID      int
	Usage    ContainerUsage

	// sighting is of its present run, and earlier of one before that.
	sighting, earlier ContainerSighting
	// hasNoClient means that nobody is known to have started it, and that no running client could have.
	hasNoClient bool
	why         string
}

// Why a container is taken for an agent's.
const (
	whyClient     = "one of the agent's commands last started it"
	whyMonitor    = "Podman's monitor of it descends from this very agent"
	whyContested  = "one of the agent's commands may have started it, but so may another command"
	whyFolder     = "it started in the agent's lifetime and uses its folder, but was not seen starting"
	whyOnceOwned  = "it was this agent's before, and nobody saw who started it again"
	whyLostClient = "it was started attached to a client, which has gone"
)

// Suspect reports whether it is only perhaps its agent's.
func (c *Container) Suspect() bool { return c.Evidence == EvidenceSuspect }

// Label names it for a person.
func (c *Container) Label() string { return "container " + c.Name }

// Why says in plain words why it is taken for its agent's.
func (c *Container) Why() string { return c.why }

// View returns it as plain data, given the name of its user.
func (c *Container) View(user string) *view.Container {
	return &view.Container{
		ID: c.ID, Name: c.Name, Image: c.Image, Evidence: c.Evidence.String(), Reason: c.why,
		Ports: append([]int{}, c.Ports...), Memory: c.Usage.Memory, Mark: view.Mark(c.Mark.String()), Started: view.At(c.Started),
		User: user, Thread: c.Thread, Spared: c.SparedAs != "", SparedAs: c.SparedAs, MemEstimated: c.Usage.IsEstimate,
	}
}

// AttachedClient returns the running client that started it and stays with it, or nil.
func (c *Container) AttachedClient() *Node {
	if !c.sighting.Attached || c.Client == nil || c.Client.Zombie() {
		return nil
	}
	return c.Client
}

// ServesOnStdio reports whether it takes its orders on stdin, as an MCP server does.
func (c *Container) ServesOnStdio() bool {
	return c.sighting.Attached && c.Interactive != nil && *c.Interactive && !c.HasTerminal
}

// ServesNobody reports whether it is a stdio server that nobody can speak to any more.
func (c *Container) ServesNobody() bool {
	if client := c.AttachedClient(); client != nil {
		return client.Job().ServesNobody
	}
	return c.ServesOnStdio() && c.sighting.Service
}

// SleepsWithMoreToDo reports whether a script inside it can be seen to wait in a sleep(1), and then to go on.
func (c *Container) SleepsWithMoreToDo() bool {
	if c.Init == nil {
		return false
	}
	for queue := []*Node{c.Init}; len(queue) > 0; queue = queue[1:] {
		above := queue[0]
		for _, n := range above.Children {
			if n.isTimedSleep() && above.Shell() != "" && !above.endsWith(n) {
				return true
			}
		}
		queue = append(queue, above.Children...)
	}
	return false
}

// Unclaimed returns the running containers that were started after a time, by nobody who is known.
func (f *Forest) Unclaimed(after time.Duration) (labels []string) {
	for _, c := range f.containers {
		isUnknowns := c.Agent == nil || c.why == whyLostClient
		if isUnknowns && !c.sighting.isDecided() && !c.Started.IsZero() && f.ToBoot(c.Started) > after {
			labels = append(labels, c.Label())
		}
	}
	return labels
}
