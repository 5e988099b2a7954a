package engine

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// longestFolder is the most of a path that a model is told.
const longestFolder = 120

var errNoCaller = errors.New("this agtree runs under no agent that it can see")

// caller says whose each process is, from where the conversation that runs a hook stands.
type caller struct {
	conversation
	forest   *model.Forest
	observer *observe.Observer
	folder   string
	kept     map[*model.Node]bool
}

func (e *Engine) newCaller(o *observe.Observer, f *model.Forest, written view.Caller) (*caller, error) {
	self := f.Node(f.Self)
	if self == nil || self.Agent == nil || self.Agent.Core == nil {
		return nil, errNoCaller
	}
	c := &caller{conversation: conversationOf(self.Agent, written.Session), forest: f, observer: o, kept: map[*model.Node]bool{}}
	c.folder = self.Agent.Cwd
	if self.Agent.Shared { // whose own folder is its first console's
		c.folder = filter.RealPath(written.Folder)
	}
	kept, _ := e.keptNow()
	for _, members := range f.KeptJobs(kept) {
		for _, n := range members {
			c.kept[n] = n.Agent != c.agent || !kept[c.agent.ID] // keeping an agent does not take its work from it
		}
	}
	return c, nil
}

func (c *caller) ownership(n *model.Node) view.Ownership {
	whose, isOwn := c.whose(n)
	isSurelyOwn := isOwn && !n.Suspect() && n.Spared == nil
	owned := view.Ownership{PID: n.PID, Program: nameForModel(n, false), IsOwn: isOwn, Whose: whose}
	if isSurelyOwn {
		owned.Program, owned.IsService = nameForModel(n.Worker(), true), n.Job().Mark == model.MarkService
	}
	return owned
}

// whose also reports whether a process is the caller's own work.
func (c *caller) whose(n *model.Node) (words string, isOwn bool) {
	switch a := n.Agent; {
	case a == nil && c.thread != "" && strings.Contains(string(n.Markers), c.thread):
		return "is your own work, under another user", true
	case a == nil:
		return "belongs to no agent, and may be the user's", false
	case n.AsAgent() == c.agent || (n.Wrapper && a == c.agent):
		return "is you, the agent itself", false
	case c.kept[n]:
		return "has been marked by the user to be kept", false
	case a.Core == nil:
		return c.whoseLeftover(n)
	case a.Daemon == c.agent && n.AsAgent() != nil:
		return "is a console of the daemon that you run under, and may be your own", false
	case a.Daemon == c.agent && n.Suspect() && isInside(a.Cwd, c.folder): // a console starts no tools, so it is its daemon's if anybody's
		return "may be your own work", true
	case !c.hasStarted(a) && n.AsAgent() != nil:
		return "is the agent " + describe(a, a.Cwd), false
	case !c.hasStarted(a):
		return "is the work of " + describe(a, folderOfWork(n)), false
	case c.isOfAnotherThread(n):
		return "may be the work of another conversation of " + describe(c.agent, folderOfWork(n)), false
	case n.Spared != nil && c.isUsedByOutsider(n):
		return "was started by you, but something else now uses it", false
	}
	return "is your own work", true
}

// hasStarted is true of the caller's agent, and of those that nest in it.
func (c *caller) hasStarted(a *model.Agent) bool {
	for a != nil && a != c.agent {
		a = a.Parent
	}
	return a != nil
}

// whoseLeftover is also for a suspect that several agents of one kind could have started.
func (c *caller) whoseLeftover(n *model.Node) (words string, isOwn bool) {
	a, folder := n.Agent, cmp.Or(n.Agent.Cwd, proctable.Cwd(n.Job().PID))
	isHere := isInside(folder, c.folder) && n.UID == c.agent.Core.UID
	switch {
	case !a.Gone && isHere && a.Kind == strings.TrimSuffix(c.agent.Kind, "-daemon"):
		return "may be your own work", true
	case !a.Gone || n.Suspect() || n.Spared != nil:
		return "may be the user's, or another agent's", false
	}
	if isHere {
		return "counts as your own work: it was left in your folder by an agent that has ended", true
	}
	return "was left by an agent that has ended, " + describe(a, folder), false
}

// isOfAnotherThread takes what names no thread, such as an MCP server, for the caller's only if no other conversation is open.
func (c *caller) isOfAnotherThread(n *model.Node) bool {
	if !c.agent.Shared || c.thread == "" {
		return false
	}
	others := slices.DeleteFunc(c.agent.OpenThreads(), func(id string) bool { return id == c.thread })
	switch thread := c.agent.RootThread(n.Thread); thread {
	case c.thread:
		return false
	case "":
		return len(others) > 0
	default: // that of a conversation which has closed is like a leftover
		return slices.Contains(others, thread) || !isInside(proctable.Cwd(n.PID), c.folder)
	}
}

// isUsedByOutsider asks about the whole shared program that a process is in.
func (c *caller) isUsedByOutsider(n *model.Node) bool {
	for n.Parent != nil && n.Parent.Spared != nil && !n.Detached {
		n = n.Parent
	}
	program := slices.Collect(n.Tree())
	ties := c.observer.Ties(c.forest, program, []proctable.ChannelKind{proctable.Accepted})
	return slices.ContainsFunc(program, func(member *model.Node) bool { return len(c.forest.UsersOf(member, ties)) > 0 })
}

func folderOfWork(n *model.Node) string {
	if thread := n.ThreadOf(); thread != nil {
		return thread.Cwd
	}
	if n.Agent.Shared {
		return ""
	}
	return n.Agent.Cwd
}

func describe(a *model.Agent, folder string) string {
	name := text.Quoted(a.Title(), longestFolder)
	if a.Core != nil {
		name = fmt.Sprintf("%s (pid %d)", name, a.ID.PID)
	}
	if folder == "" {
		return name
	}
	return name + " in " + text.Quoted(folder, longestFolder)
}

func isInside(path, folder string) bool {
	relative, err := filepath.Rel(folder, strings.TrimSuffix(path, proctable.DeletedSuffix))
	return err == nil && folder != "" && filepath.IsLocal(relative)
}
