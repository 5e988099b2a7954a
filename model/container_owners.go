package model

import (
	"slices"
	"strings"
	"time"
)

// containerJudge decides whose each container is, once the processes have been placed.
type containerJudge struct {
	forest   *Forest
	registry *registry
}

func (j containerJudge) place(engines Engines, witnesses map[string]Witness) {
	f := j.forest
	f.engines, f.Notes = engines, engines.Notes
	f.findClients()
	if len(engines.Containers) == 0 {
		return
	}
	monitors := map[string]*Node{}
	for n := range f.All() {
		if id := MonitoredContainer(n.Process); id != "" {
			monitors[id] = n
		}
	}
	for _, facts := range engines.Containers {
		c := &Container{ContainerFacts: facts, Monitor: monitors[facts.ID], Init: f.inContainer(facts.PID, facts.ID)}
		if known := j.registry.memory.Containers[facts.ID]; known.isAbout(facts) {
			c.sighting = known
		} else {
			c.earlier = known
		}
		f.containers = append(f.containers, c)
	}
	f.findStarters(witnesses)
	for _, c := range f.containers {
		if !c.Started.IsZero() {
			j.findOwner(c)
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
func (j containerJudge) findOwner(c *Container) {
	s := c.sighting
	c.Client, c.Thread = j.forest.Lookup(s.Client), s.Thread
	c.SparedAs = j.whyContainerIsSpared(c)
	starter := j.registry.knownAgent(s.Agent)
	switch {
	case s.isOfStranger():
	case starter != nil && !s.Suspect:
		c.assign(starter, EvidenceClient, s.UID, whyClient)
	case c.Monitor != nil && c.Monitor.vouchesForContainer():
		c.assign(c.Monitor.Agent, EvidenceTag, c.Monitor.UID, whyMonitor)
	case starter != nil:
		c.assign(starter, EvidenceSuspect, s.UID, whyContested)
	default:
		j.findSuspectedOwner(c)
	}
}

func (j containerJudge) findSuspectedOwner(c *Container) {
	if a := j.registry.knownAgent(c.earlier.Agent); a != nil && a.Core != nil {
		c.assign(a, EvidenceSuspect, a.Core.UID, whyOnceOwned)
		return
	}
	if a := j.agentInFolderOf(c); a != nil {
		c.assign(a, EvidenceSuspect, a.Core.UID, whyFolder)
		return
	}
	if self := j.forest.Node(j.forest.Self); self != nil && j.hasLostItsClient(c) {
		c.assign(j.registry.unknownAgent(self.UID), EvidenceSuspect, self.UID, whyLostClient)
	}
}

// hasLostItsClient is for what an attached run leaves when it is killed.
func (j containerJudge) hasLostItsClient(c *Container) bool {
	const longestStart = time.Minute
	switch {
	case !c.hasNoClient || j.forest.Restricted != "":
		return false
	case c.Attached == nil || !*c.Attached || c.Compose.Project != "": // compose says that of all its containers
		return false
	case c.HasTerminal || c.HasRestartPolicy: // a person detaches from these on purpose
		return false
	}
	return c.isInFirstRun() && c.Started.Sub(c.Created) < longestStart
}

func (j containerJudge) whyContainerIsSpared(c *Container) string {
	switch {
	case c.sighting.Attached:
		return ""
	case c.HasRestartPolicy:
		return "a container with a restart policy"
	case j.registry.catalog.IsDatabaseImage(c.Image):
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
func (j containerJudge) agentInFolderOf(c *Container) (found *Agent) {
	started := j.forest.ToBoot(c.Started)
	if c.RestartedByPolicy {
		started = j.forest.ToBoot(c.Created)
	}
	for _, a := range j.forest.Agents {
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

func (c *Container) assign(a *Agent, evidence Evidence, uid int, why string) {
	c.Agent, c.UID = a, uid
	c.Evidence, c.why = evidence, why
}
