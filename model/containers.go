package model

import (
	"path"
	"slices"
	"strings"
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
	whyClient     = "a member of the agent's tree was the client that last started it"
	whyMonitor    = "Podman's monitor of it descends from this very agent"
	whyContested  = "a member may have started it, but so may another client"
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
		User: user, Thread: c.Thread, Spared: c.SparedAs != "", SparedAs: c.SparedAs,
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

// placeContainers decides whose each container is.
func (b *builder) placeContainers() {
	f := b.forest
	f.engines, f.Notes = b.Engines, b.Engines.Notes
	f.findClients()
	if len(b.Engines.Containers) == 0 {
		return
	}
	monitors := map[string]*Node{}
	for n := range f.All() {
		if id := MonitoredContainer(n.Process); id != "" {
			monitors[id] = n
		}
	}
	for _, facts := range b.Engines.Containers {
		c := &Container{ContainerFacts: facts, Monitor: monitors[facts.ID], Init: f.inContainer(facts.PID, facts.ID)}
		if known := b.memory.Containers[facts.ID]; known.isAbout(facts) {
			c.sighting = known
		} else {
			c.earlier = known
		}
		f.containers = append(f.containers, c)
	}
	f.findStarters(b.Witnesses)
	for _, c := range f.containers {
		if !c.Started.IsZero() {
			b.findOwner(c)
			f.addToOwner(c)
		}
	}
}

// inContainer returns the process that an engine gives this pid for, if that is a pid of this kernel.
// The shim or the monitor above such a process has the container's id among its arguments.
func (f *Forest) inContainer(pid int, id string) *Node {
	n := f.Node(pid)
	if n == nil || n.Parent == nil || !slices.Contains(n.Parent.Argv, id) {
		return nil
	}
	return n
}

func (f *Forest) addToOwner(c *Container) {
	a := c.Agent
	if a == nil {
		return
	}
	if a.Gone && len(a.Detached)+len(a.Containers) == 0 {
		f.Leftovers = append(f.Leftovers, a)
	}
	a.Containers, f.Containers = append(a.Containers, c), append(f.Containers, c)
}

// findOwner goes by the client if that is known, then by the monitor, and then by what only makes a suspect.
func (b *builder) findOwner(c *Container) {
	s := c.sighting
	c.Client, c.Thread, c.SparedAs = b.lookup(s.Client), s.Thread, b.whyContainerIsSpared(c)
	starter := b.knownAgent(s.Agent)
	switch {
	case s.isOfStranger():
	case starter != nil && !s.Suspect:
		c.Agent, c.Evidence, c.UID, c.why = starter, EvidenceClient, s.UID, whyClient
	case c.Monitor != nil && c.Monitor.vouchesForContainer():
		c.Agent, c.Evidence, c.UID, c.why = c.Monitor.Agent, EvidenceTag, c.Monitor.UID, whyMonitor
	case starter != nil:
		c.Agent, c.Evidence, c.UID, c.why = starter, EvidenceSuspect, s.UID, whyContested
	default:
		b.findSuspectedOwner(c)
	}
}

func (b *builder) findSuspectedOwner(c *Container) {
	c.Evidence = EvidenceSuspect
	if a := b.knownAgent(c.earlier.Agent); a != nil && a.Core != nil {
		c.Agent, c.UID, c.why = a, a.Core.UID, whyOnceOwned
		return
	}
	if a := b.agentInFolderOf(c); a != nil {
		c.Agent, c.UID, c.why = a, a.Core.UID, whyFolder
		return
	}
	if self := b.forest.Node(b.forest.Self); self != nil && b.hasLostItsClient(c) {
		c.Agent, c.UID, c.why = b.unknownAgent(self), self.UID, whyLostClient
	}
}

// hasLostItsClient is for what an attached run leaves when it is killed.
func (b *builder) hasLostItsClient(c *Container) bool {
	const longestStart = time.Minute
	switch {
	case !c.hasNoClient || b.Snapshot.Restricted != "":
		return false
	case c.Attached == nil || !*c.Attached || c.Compose.Project != "": // compose says that of all its containers
		return false
	case c.HasTerminal || c.HasRestartPolicy: // a person detaches from these on purpose
		return false
	}
	return c.isInFirstRun() && c.Started.Sub(c.Created) < longestStart
}

func (b *builder) whyContainerIsSpared(c *Container) string {
	switch {
	case c.sighting.Attached:
		return ""
	case c.HasRestartPolicy:
		return "a container with a restart policy"
	case b.Catalog.isDatabaseImage(c.Image):
		return "a detached database"
	}
	return ""
}

// vouchesForContainer lets a monitor lack the agent's marks, since Podman gives it an environment of its own.
func (n *Node) vouchesForContainer() bool {
	a := n.Agent
	if a == nil || (a.Core == nil && !a.Gone) {
		return false
	}
	if above := n.memberAbove(); above != nil && (above.Spared != nil || above.Suspect()) {
		return false
	}
	if n.suspicion == suspectTagAlone {
		return a.Core == nil || a.Core.UID == n.UID
	}
	return n.suspicion == 0
}

// agentInFolderOf picks the agent with the deepest folder, and of those the latest.
func (b *builder) agentInFolderOf(c *Container) (found *Agent) {
	started := b.Snapshot.ToBoot(c.Started)
	if c.RestartedByPolicy {
		started = b.Snapshot.ToBoot(c.Created)
	}
	for _, a := range b.forest.Agents {
		if a.Shared || started < a.Top().Started || !c.usesFolder(a.Cwd) {
			continue
		}
		if found == nil || len(a.Cwd) >= len(found.Cwd) {
			found = a
		}
	}
	return found
}

func (c *Container) usesFolder(folder string) bool {
	isInside := func(path string) bool { return isWithin(path, folder) }
	return folder != "/" && (isInside(c.Compose.Folder) || slices.ContainsFunc(c.Mounts, isInside))
}

func isWithin(inner, outer string) bool {
	return inner != "" && outer != "" && strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}

// isDatabaseImage goes by each word of the image's last name, as in bitnami/postgresql or redis/redis-stack.
func (c *Catalog) isDatabaseImage(image string) bool {
	words := strings.FieldsFunc(image, func(r rune) bool { return strings.ContainsRune("/-_:", r) })
	if slices.Contains(words, "mcp") {
		return false // it only talks to one
	}
	name, _, _ := strings.Cut(image, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	matches := func(pattern string) bool {
		byName, _ := path.Match(pattern, name)
		return byName || (strings.Contains(pattern, "/") && strings.Contains(image, pattern))
	}
	return slices.ContainsFunc(c.Spares, func(s *Spare) bool { return slices.ContainsFunc(s.Images, matches) })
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
	started := b.Snapshot.ToBoot(c.Started)
	if c.Client != nil { // which bounds the error of the engine's clock
		started = max(started, c.Client.Started)
	}
	return started >= turn.Start
}

// workingContainer returns one that makes an agent live: its own, or that of an agent inside it.
func (b *builder) workingContainer(a *Agent) *Container {
	for _, c := range b.forest.Containers {
		if c.Mark == MarkService || !c.Agent.isOrNestsIn(a) {
			continue
		}
		isOfConversation := c.Agent != a && a.hostsAgents() // which has turns of its own
		if (isOfConversation && c.Mark == MarkLive) || (!isOfConversation && b.isOfTurn(c, a)) {
			return c
		}
	}
	return nil
}

func (a *Agent) isOrNestsIn(outer *Agent) bool {
	for a != nil && a != outer {
		a = a.Parent
	}
	return a != nil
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
