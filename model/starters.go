package model

import (
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
)

var shellLoop = text.Pattern(`(?s)\b(while|until|for)\b.*[;\n]\s*do\b|\bwhile\b.*[;\n]\s*end\b`)

// Starters returns the processes that could start this one again, nearest first:
// its parent, and on upwards through shells and whatever has no other child, as npm has not.
func (n *Node) Starters() (starters []*Node) {
	for ; n.hasPlainParent(); n = n.Parent {
		parent := n.Parent
		starters = append(starters, parent)
		onlyRunsIt := parent.RunsScript() || parent.onlyChild() == n
		if parent.IsInteractiveShell() || !onlyRunsIt {
			break
		}
	}
	return starters
}

// hasPlainParent reports whether it hangs from the process that started it, and that is no agent.
func (n *Node) hasPlainParent() bool {
	if n.Detached || n.Parent == nil {
		return false
	}
	return n.Parent.PID != 1 && !n.Parent.isAgent
}

// RunsScript reports whether this is a shell or a package runner.
func (n *Node) RunsScript() bool { return n.IsShell() || cmdline.IsRunner(n.Argv) }

// Wraps reports whether this is a program that only runs another, as a tool's shell or npm does.
func (n *Node) Wraps() bool {
	switch name, _, _ := strings.Cut(n.Program(), " "); name {
	case "npm", "pnpm", "yarn", "make", "timeout", "time", "sudo":
		return true
	}
	if n.RunsScript() {
		return !n.IsInteractiveShell()
	}
	return slices.Contains([]string{"node npm", "node pnpm", "node yarn"}, n.Program())
}

// IsInteractiveShell reports whether this is a shell that a person types at.
func (n *Node) IsInteractiveShell() bool { return n.Terminal && cmdline.IsInteractiveShell(n.Argv) }

// Loops reports whether this is a shell whose script is known to hold a loop.
func (n *Node) Loops() bool { return shellLoop().MatchString(unwrap(cmdline.ShellScript(n.Argv))) }

// RunsScriptFile reports whether this is a shell whose script cannot be seen in its command line, and so may hold a loop.
func (n *Node) RunsScriptFile() bool { return n.IsShell() && cmdline.ScriptIndex(n.Argv) > 0 }

// StopsJobsWith returns the command by which a known supervisor ends a job for good, or "".
func (n *Node) StopsJobsWith() string {
	if n.class.Spare == nil {
		return ""
	}
	return n.class.Spare.StopWith
}

// InMidTurn reports whether the agent, or the thread, that a member works for is in a turn.
func (n *Node) InMidTurn() bool {
	if t := n.ThreadOf(); t != nil {
		return t.IsBusy()
	}
	return n.Agent != nil && n.Agent.Core != nil && isInTurn(n.Agent.Says)
}

// WakesItsAgent reports whether an agent that is not at work will call its model when this member ends.
func (n *Node) WakesItsAgent() bool {
	job, a := n.Job(), n.Agent
	if n.isAgent || a == nil || job.Detached || job.Mark == MarkService {
		return false
	}
	return agents.Find(a.Kind).WakesOnToolEnd && a.Says != "" && !isAtWork(a.Says)
}

// IsBusy reports whether a thread is in mid-turn.
func (t *Thread) IsBusy() bool { return isInTurn(t.Says) }

// KeepsScreen reports whether an agent leaves its terminal on the alternate screen, however gently it is stopped.
func (a *Agent) KeepsScreen() bool { return agents.Find(a.Kind).KeepsScreen }

// AskersPipeline returns the commands that a shell started after this agtree, or after one of its ancestors, with a pipe for stdin.
func (f *Forest) AskersPipeline() (ids []proctable.ID) {
	for n := f.Node(f.Self); n != nil && n.Parent != nil; n = n.Parent {
		if !n.Parent.RunsScript() {
			continue
		}
		for _, sibling := range n.Parent.Children {
			if sibling.followsInPipeline(n) {
				ids = append(ids, sibling.ID)
			}
		}
	}
	return ids
}

func (n *Node) followsInPipeline(sibling *Node) bool {
	if n == sibling || n.Start < sibling.Start || n.PGID != sibling.PGID {
		return false
	}
	return n.OnPipe() || n.Forked // a fork has yet to set up its stdin
}
