package model

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/proctable"
)

// ContainerFacts is what an engine says of a container that runs, or is about to.
type ContainerFacts struct {
	ID, Name, Image string
	// Engine names the engine that has it.
	Engine  string
	Command []string
	// Started is zero until it runs.
	Created, Started time.Time
	// Ports are those that it publishes, and Asked those of them that its creator chose.
	Ports, Asked []int
	// Project and ProjectFolder are compose's. Mounts are the folders that are bound into it.
	Project, ProjectFolder string
	Mounts                 []string
	// Attached and Interactive are nil where the engine does not tell them.
	Attached, Interactive *bool
	Restarts              bool
	// Announced means that it was created while the engine's events were heard, so a Witness is due.
	Announced bool
}

// Engines is what the container engines of a machine have.
type Engines struct {
	Containers []ContainerFacts
	// Listed names the engines that have answered, and Notes says why any other has not.
	Listed, Notes []string
	// AsOf is when the oldest of those answers was asked for.
	AsOf time.Time
}

// Container is a running container, and its place in the forest.
type Container struct {
	ContainerFacts
	// Agent is nil for one that no agent started.
	Agent    *Agent
	Evidence Evidence
	Mark     Mark
	// Client is the process that created it, and Monitor Podman's conmon for it, while they run.
	Client, Monitor *Node
	// SparedAs, if set, says why it stops only when it is named.
	SparedAs string
	Thread   string
	UID      int
	Memory   int64

	sighting ContainerSighting
}

// Suspect reports whether it is only perhaps its agent's.
func (c *Container) Suspect() bool { return c.Evidence == EvidenceSuspect }

// Label names it for a person.
func (c *Container) Label() string { return "container " + c.Name }

// Why says in plain words why it is taken for its agent's.
func (c *Container) Why() string {
	switch {
	case c.Evidence == EvidenceClient:
		return "a member of the agent's tree was the client that created it"
	case !c.Suspect():
		return "Podman's monitor of it descends from this very agent"
	case c.sighting.Agent != proctable.ID{}:
		return "a member may have created it, but so may another client"
	}
	return "it was created in the agent's lifetime and uses its folder, but was not seen starting"
}

// MonitoredContainer returns the id of the container that a process is Podman's conmon for, or "".
func MonitoredContainer(p *proctable.Process) string {
	if p.Name != "conmon" || !p.Known || p.Zombie() || slices.Contains(p.Argv, "--exec") || slices.Contains(p.Argv, "-e") {
		return ""
	}
	return optionValue(p.Argv, "-c", "--cid")
}

// placeContainers decides whose each container is: by its client if that is known, then by its monitor, and then by its folders.
func (b *builder) placeContainers() {
	if b.Engines == nil || len(b.forest.Agents)+len(b.forest.Leftovers)+len(b.memory.Containers) == 0 {
		return
	}
	f, monitors := b.forest, map[string]*Node{}
	f.engines = b.Engines()
	f.Notes = f.engines.Notes
	for i := 0; i < len(f.nodes) && len(f.engines.Containers) > 0; i++ {
		if id := MonitoredContainer(f.nodes[i].Process); id != "" {
			monitors[id] = &f.nodes[i]
		}
	}
	for _, facts := range f.engines.Containers {
		c := &Container{ContainerFacts: facts, Monitor: monitors[facts.ID], sighting: b.memory.Containers[facts.ID]}
		if c.sighting.isOver(facts) {
			c.sighting = ContainerSighting{Engine: facts.Engine, At: c.sighting.At, Ended: cmp.Or(c.sighting.Ended, f.Now)}
		}
		f.containers = append(f.containers, c)
	}
	b.findCreators(f.containers)
	for _, c := range f.containers {
		if b.placeContainer(c); c.Agent == nil || c.Started.IsZero() {
			continue
		}
		if a := c.Agent; a.Gone && len(a.Detached)+len(a.Containers) == 0 {
			f.Leftovers = append(f.Leftovers, a)
		}
		c.Agent.Containers, f.Containers = append(c.Agent.Containers, c), append(f.Containers, c)
	}
}

func (b *builder) placeContainer(c *Container) {
	s := &c.sighting
	c.Agent = b.knownAgent(s.Agent)
	if c.Client, c.Evidence, c.Thread, c.UID = b.lookup(s.Client), EvidenceClient, s.Thread, s.UID; s.Suspect {
		c.Evidence = EvidenceSuspect
	}
	isStrangers := s.Client != proctable.ID{} && s.Agent == proctable.ID{}
	switch m := c.Monitor; {
	case isStrangers || c.Agent != nil && !c.Suspect():
	case m != nil && m.vouchesForContainer():
		c.Agent, c.Evidence, c.UID = m.Agent, EvidenceTag, m.UID
	case c.Agent == nil:
		if c.Agent, c.Evidence = b.agentInFolderOf(c), EvidenceSuspect; c.Agent != nil {
			c.UID = c.Agent.Core.UID
		}
	}
	if isDetached := !s.Attached; isDetached && c.Restarts {
		c.SparedAs = "a container with a restart policy"
	} else if isDetached && b.Catalog.isDatabaseImage(c.Image) {
		c.SparedAs = "a detached database"
	}
}

// vouchesForContainer lets a monitor lack the agent's marks, since Podman gives it an environment of its own.
func (n *Node) vouchesForContainer() bool {
	if n.Agent == nil || n.Agent.Core == nil && !n.Agent.Gone || n.memberAbove() != nil && (n.Parent.Spared != nil || n.Parent.Suspect()) {
		return false
	}
	return n.suspicion == 0 || n.suspicion == suspectTagAlone && (n.Agent.Core == nil || n.Agent.Core.UID == n.UID)
}

// agentInFolderOf picks the agent with the deepest folder, and of those the latest.
func (b *builder) agentInFolderOf(c *Container) (found *Agent) {
	for _, a := range b.forest.Agents {
		holds := func(folder string) bool { return isWithin(folder, a.Cwd) }
		if len(a.Cwd) > 1 && !a.Shared && b.Snapshot.ToBoot(c.Created) >= a.Top().Started && (holds(c.ProjectFolder) || slices.ContainsFunc(c.Mounts, holds)) &&
			(found == nil || len(a.Cwd) >= len(found.Cwd)) {
			found = a
		}
	}
	return found
}

func isWithin(inner, outer string) bool {
	return inner != "" && outer != "" && strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}

// isDatabaseImage goes by each word of the image's last name, as in bitnami/postgresql or redis/redis-stack.
func (c *Catalog) isDatabaseImage(image string) bool {
	name, _, _ := strings.Cut(image, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	if slices.Contains(strings.FieldsFunc(image, func(r rune) bool { return strings.ContainsRune("/-_:", r) }), "mcp") {
		return false // which only talks to one
	}
	return slices.ContainsFunc(c.Spares, func(s *Spare) bool {
		return slices.ContainsFunc(s.Images, func(pattern string) bool {
			byName, _ := path.Match(pattern, name)
			return byName || strings.Contains(pattern, "/") && strings.Contains(image, pattern)
		})
	})
}

// markContainers needs the marks of processes, and the turns.
func (b *builder) markContainers() {
	for _, c := range b.forest.containers {
		if c.Client != nil && c.Client.Mark == MarkService {
			c.sighting.Service = true
		}
		switch a := c.Agent; {
		case a == nil:
		case a.Gone:
			c.Mark = MarkLeftover
		case c.sighting.Service:
			c.Mark = MarkService
		case b.isOfTurn(c, a):
			c.Mark = MarkLive
		default:
			c.Mark = MarkSettled
		}
	}
}

func (b *builder) isOfTurn(c *Container, a *Agent) bool {
	turn := a.Turn
	if c.Agent == a && c.Thread != "" {
		turn = b.turnOf(a, c.Thread)
	}
	return b.Snapshot.ToBoot(c.Started) >= turn.Start
}

// workingContainer returns one that makes an agent live: its own, or that of an agent inside it.
func (b *builder) workingContainer(a *Agent) *Container {
	for _, c := range b.forest.Containers {
		for owner := c.Agent; owner != nil && c.Mark != MarkService; owner = owner.Parent {
			if owner == a && (c.Agent != a && a.hostsAgents() && c.Mark == MarkLive || (c.Agent == a || !a.hostsAgents()) && b.isOfTurn(c, a)) {
				return c
			}
		}
	}
	return nil
}

// weighContainers falls back on the processes below a monitor.
func (b *builder) weighContainers() {
	var all []ContainerFacts
	for _, c := range b.forest.Containers {
		all = append(all, c.ContainerFacts)
	}
	if len(all) == 0 || b.WeighContainers == nil {
		return
	}
	for i, size := range b.WeighContainers(all) {
		c := b.forest.Containers[i]
		if c.Memory = size; size == 0 && c.Monitor != nil {
			for n := range c.Monitor.Tree() {
				c.Memory += n.Memory
			}
		}
	}
}

// Unclaimed returns the running containers that were created after a time, by nobody who is known.
func (f *Forest) Unclaimed(after time.Duration) (labels []string) {
	for _, c := range f.containers {
		if c.Agent == nil && c.sighting.At == 0 && !c.Started.IsZero() && f.ToBoot(c.Created) > after {
			labels = append(labels, c.Label())
		}
	}
	return labels
}
