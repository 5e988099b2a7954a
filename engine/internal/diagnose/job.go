package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/problems"
)

// longestName is the most of a command that a sentence has.
const longestName = 60

// job is one command of an agent, an agent's own process, or a container that a gone agent has left. It is its facts' Details.
type job struct {
	*problems.Job
	jobs  *Jobs
	agent *model.Agent
	// members are the processes that a stop of it would take, parents first. tops are those that the others hang from.
	members, tops []*model.Node
	// worker is the one inside the wrappers.
	worker    *model.Node
	container *model.Container
	// hasAsker means that this agtree is in it, and hostsAgent that another agent is.
	hasAsker, hostsAgent bool
	// active is when it last worked, and watches means that a part of it waits for files or datagrams.
	active  time.Duration
	watches bool
}

func (j *job) top() *model.Node { return j.members[0] }

// isTop is false for a process whose parent is in the job too. A top's parent may be hidden.
func (j *job) isTop(n *model.Node) bool { return n == j.top() || slices.Contains(j.tops, n) }

func (j *job) addTree(top *model.Node) {
	j.tops = append(j.tops, top)
	j.add(top)
}

func (j *job) add(n *model.Node) {
	j.members = append(j.members, n)
	j.hasAsker = j.hasAsker || n.Asker
	for _, child := range n.Children {
		switch {
		case child.Zombie():
		case child.AsAgent() != nil:
			j.hostsAgent = true
		case n.Carries(child) && child.Spared == nil && child.Suspect() == n.Suspect():
			j.add(child)
		}
	}
}

var roles = map[model.Mark]problems.Role{
	model.MarkSettled: problems.EarlierTurn, model.MarkService: problems.Service, model.MarkLeftover: problems.Leftover,
}

// noteActivity fills in the facts that are known without reading anything.
func (j *job) noteActivity() {
	j.Details = j
	switch {
	case j.container != nil:
		j.noteContainer()
	case j.top().IsCore():
		j.Role, j.Abandoned = problems.Agent, j.agent.Abandoned
		j.IsKept = j.jobs.kept[j.top()]
	default:
		j.noteProcesses()
	}
}

func (j *job) noteContainer() {
	c, activity := j.container, j.jobs.Activity(view.ContainerRowID(j.container.ID))
	j.Role, j.IsSuspect = problems.Leftover, c.Suspect()
	j.Seen, j.Quiet = j.jobs.Awake-activity.First, j.jobs.Awake-activity.Last
	j.Listens, j.ServesNobody = len(c.Ports) > 0, c.ServesNobody() && !c.Paused
}

func (j *job) noteProcesses() {
	look, top := j.jobs.Look, j.top()
	j.Role, j.IsSuspect = roles[top.Mark], top.Suspect()
	j.ServesNobody = top.ServesNobody && top.State != 'T'
	j.Age, j.WasAlwaysQuiet = look.Now-top.Started, true
	for _, n := range j.members {
		activity := look.Activity(n.ID)
		if n == top {
			j.Seen = look.Awake - activity.First
		}
		j.active = max(j.active, activity.Last)
		j.Age = min(j.Age, look.Now-n.Started)
		j.WasAlwaysQuiet = j.WasAlwaysQuiet && activity.Last <= activity.First
		j.Listens = j.Listens || activity.Listens || len(look.Ports[n.ID]) > 0
		j.HasMoreToDo = j.HasMoreToDo || n.SleepsWithMoreToDo()
		j.IsKept = j.IsKept || j.jobs.kept[n]
		j.watches = j.watches || activity.Watches
		j.Spinning = max(j.Spinning, activity.Spinning)
		if activity.Polling > j.Polling && j.onlyRuns(n) {
			j.Polling, j.PollEvery = activity.Polling, activity.PollEvery
		}
	}
	if j.hostsAgent || j.active == 0 { // that agent speaks for itself
		j.Spinning, j.Polling = 0, 0
		return
	}
	j.Quiet = max(look.Awake-j.active, 0)
	j.limitSpinning()
}

// onlyRuns reports whether all else in the job is below a process, or only wraps it.
func (j *job) onlyRuns(n *model.Node) bool {
	for above := n; above != j.top(); above = above.Parent {
		if j.isTop(above) || !above.Parent.Wraps() || len(above.Parent.Children) > 1 {
			return false
		}
	}
	return true
}

// limitSpinning counts only the time in which the rest of the job did nothing either. A worker's parent may print its progress.
func (j *job) limitSpinning() {
	for i := 0; i < len(j.members) && j.Spinning > 0; i++ {
		activity := j.jobs.Activity(j.members[i].ID)
		j.Spinning = min(j.Spinning, max(activity.Spinning, j.jobs.Awake-activity.Last))
	}
}

func (j *job) Name() string {
	if j.container != nil {
		return text.Join(" ", j.container.Label(), text.Ports(j.container.Ports))
	}
	switch j.Role {
	case problems.Agent:
		return j.Owner()
	case problems.Service:
		return j.worker.Program()
	}
	command := j.top().Command()
	command = strings.Join(strings.Fields(command[:min(len(command), 1024)]), " ")
	return text.Join(" ", ansi.Truncate(text.Clean(text.WithoutVendorPaths(command)), longestName, "..."), text.Some(j.portNames()))
}

func (j *job) portNames() []string { return strings.Fields(text.Ports(j.ports())) }

func (j *job) ports() (ports []int) {
	for _, n := range j.members {
		ports = append(ports, j.jobs.Ports[n.ID]...)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (j *job) Owner() string {
	name, folder := j.agent.Title(), j.agent.Cwd
	if j.agent.Core != nil {
		name += " " + strconv.Itoa(j.agent.ID.PID)
	}
	if j.container == nil {
		folder = cmp.Or(folder, j.jobs.Folders[j.top().ID])
		if thread := j.top().ThreadOf(); thread != nil {
			folder = cmp.Or(thread.Cwd, folder)
		}
	}
	return text.Join(" in ", name, j.jobs.path(strings.TrimSuffix(folder, proctable.DeletedSuffix)))
}

func (l *Look) path(path string) string { return text.Path(path, l.Home) }

// HasClient leaves a container's to the rule that must agree before it is safe.
func (j *job) HasClient() bool {
	for _, n := range j.members {
		for _, peer := range j.jobs.PeersOf(n, j.jobs.Clients) {
			if peer.Node == nil || !slices.Contains(j.tops, peer.Node.Job()) {
				return true
			}
		}
	}
	return false
}

func (j *job) Waiting() problems.Waiting {
	switch {
	case j.jobs.AwaitsOrders(j.top()) || j.servesContainer():
		return problems.ForOrders
	case j.watches || slices.ContainsFunc(j.members, waitsOnPurpose):
		return problems.OnPurpose
	}
	return problems.Blocked
}

func waitsOnPurpose(n *model.Node) bool { return n.IsSleep() || n.OnlyPolls() }

// servesContainer is for the client of a container that publishes a port, which is a server by other means.
func (j *job) servesContainer() bool {
	return slices.ContainsFunc(j.agent.Containers, func(c *model.Container) bool {
		return len(c.Ports) > 0 && slices.Contains(j.members, c.AttachedClient())
	})
}

func (j *job) Cause() string { return j.jobs.Cause(j.members, j.active) }

func (j *job) Describe(p *view.Problem) {
	p.Host = j.jobs.Host
	if j.agent.ID.Start != 0 {
		p.Agent = j.agent.ID
	}
	if c := j.container; c != nil {
		p.Container, p.Ports = c.ID, c.Ports
		p.Memory, p.MemEstimated = c.Usage.Memory, c.Usage.IsEstimate
		return
	}
	freed := slices.Values(j.members)
	if j.Role == problems.Agent {
		freed = j.agent.Members()
		p.Tops = append(p.Tops, j.agent.ID)
	} else {
		p.Ports = append(p.Ports, j.ports()...)
	}
	var memory view.Tally
	for n := range freed {
		memory.Add(n.Tally())
	}
	p.Memory += memory.Bytes
	p.MemEstimated = p.MemEstimated || memory.IsEstimate()
	for _, n := range j.members {
		p.Processes = append(p.Processes, n.ID)
	}
	for _, n := range j.tops {
		p.Tops = append(p.Tops, n.ID)
	}
}
