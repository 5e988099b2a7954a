package model

import (
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/proctable"
)

var shellLoop = text.Pattern(`(?s)\b(while|until|for)\b.*[;\n]\s*do\b|\bwhile\b.*[;\n]\s*end\b`)

// Starters returns the processes that could start this one again, nearest first:
// its parent, and on upwards through shells and whatever has no other child, as npm has not.
func (n *Node) Starters() (starters []*Node) {
	for ; !n.Detached && n.Parent != nil && n.Parent.PID != 1 && !n.Parent.link; n = n.Parent {
		starters = append(starters, n.Parent)
		if n.Parent.IsInteractiveShell() || !n.Parent.RunsScript() && n.Parent.onlyChild() != n {
			break
		}
	}
	return starters
}

// RunsScript reports whether this is a shell or a package runner.
func (n *Node) RunsScript() bool { return n.IsShell() || isRunner(n.Argv) }

// Wraps reports whether this is a program that only runs another, as a tool's shell or npm does.
func (n *Node) Wraps() bool {
	switch name, _, _ := strings.Cut(n.Program(), " "); name {
	case "npm", "pnpm", "yarn", "make", "timeout", "time", "sudo":
		return true
	}
	return n.RunsScript() && !n.IsInteractiveShell() || slices.Contains([]string{"node npm", "node pnpm", "node yarn"}, n.Program())
}

// IsInteractiveShell reports whether this is a shell that a person types at.
func (n *Node) IsInteractiveShell() bool { return n.Terminal && isInteractiveShell(n.Argv) }

// Loops reports whether this is a shell whose script is known to hold a loop.
func (n *Node) Loops() bool { return shellLoop().MatchString(unwrap(shellScript(n.Argv))) }

// RunsScriptFile reports whether this is a shell whose script cannot be seen in its command line, and so may hold a loop.
func (n *Node) RunsScriptFile() bool { return n.IsShell() && scriptIndex(n.Argv) > 0 }

// StopsJobsWith returns the command by which a known supervisor ends a job for good, or "".
func (n *Node) StopsJobsWith() string {
	if n.class.spare == nil {
		return ""
	}
	return n.class.spare.StopWith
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
	if n.link || a == nil || job.Detached || job.Mark == MarkService {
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
		for _, sibling := range n.Parent.Children {
			if sibling != n && sibling.Start >= n.Start && sibling.PGID == n.PGID && n.Parent.RunsScript() && (sibling.OnPipe() || sibling.Forked) {
				ids = append(ids, sibling.ID)
			}
		}
	}
	return ids
}
