package model

import (
	"slices"
	"strings"
	"syscall"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
)

// Job returns the top of the job that a process is in. A job is one command that an agent
// ran, with everything below it. An agent is a job by itself, whose top is its core.
func (n *Node) Job() *Node {
	if n.isAgent {
		return n.Agent.Core
	}
	for n.memberAbove() != nil {
		n = n.Parent
	}
	return n
}

// HasOwnGroup reports whether a member's process group is a command's, and not the one that its agent runs in.
func (n *Node) HasOwnGroup() bool {
	if n.Agent == nil || n.isAgent {
		return false
	}
	return n.Agent.Core == nil || n.PGID != n.Agent.Core.PGID
}

// KeptJobs returns, for each kept process, all that is kept with it: its job,
// and the other jobs that the same command has left in its process group.
func (f *Forest) KeptJobs(kept map[proctable.ID]bool) map[*Node][]*Node {
	jobs, inGroup := map[*Node][]*Node{}, map[int][]*Node{}
	for id, isKept := range kept {
		n := f.Lookup(id)
		if !isKept || n == nil || n.Zombie() {
			continue
		}
		top := n.Job()
		if top.isAgent {
			top = top.Agent.Top()
		}
		jobs[n] = slices.Collect(top.Tree())
		if n.HasOwnGroup() {
			inGroup[n.PGID] = append(inGroup[n.PGID], n)
		}
	}
	if len(inGroup) == 0 {
		return jobs
	}
	for other := range f.All() {
		for _, n := range inGroup[other.PGID] {
			if other.HasOwnGroup() && other.Job() == other && other != n.Job() {
				jobs[n] = slices.AppendSeq(jobs[n], other.Tree())
			}
		}
	}
	return jobs
}

// IsSleep reports whether it is sleep(1).
func (n *Node) IsSleep() bool { return cmdline.Program(n.Argv) == "sleep" }

// OnlyPolls reports whether it is a program whose timer is only its way of waiting for input.
func (n *Node) OnlyPolls() bool { return cmdline.Program(n.Argv) == "tail" }

// SleepsWithMoreToDo reports whether this is a sleep(1) after which its job goes on.
func (n *Node) SleepsWithMoreToDo() bool {
	if !n.isTimedSleep() {
		return false
	}
	for above := n.memberAbove(); above != nil; above = above.memberAbove() {
		if !above.endsWith(n) {
			return true
		}
	}
	return false
}

func (n *Node) isTimedSleep() bool { return n.IsSleep() && !slices.Contains(n.Argv, "infinity") }

// endsWith reports whether a command below this process is known to be the last that it runs.
func (n *Node) endsWith(command *Node) bool {
	if n.Shell() == "" {
		return cmdline.Program(n.Argv) == "timeout"
	}
	script, last := strings.TrimSpace(n.Command()), command.Command()
	return strings.HasSuffix(script, last) && strings.Count(script, last) == 1
}

// IsAgentProgram reports whether it is the core or a launcher of a real agent, unlike any command that `agtree run` or --pid has made one.
func (n *Node) IsAgentProgram() bool {
	return n.isAgent && n.Agent.Kind != kindRun && n.Agent.Kind != kindRoot
}

// IsShell reports whether it is a shell, interactive or not.
func (n *Node) IsShell() bool { return cmdline.IsShell(cmdline.Program(n.Argv)) }

// ListensOnlyForInterrupt reports whether a process would clean up on SIGINT, but die at once of SIGTERM.
func (n *Node) ListensOnlyForInterrupt() bool {
	if n.isAgent || n.Wrapper {
		return false // SIGTERM is an agent's clean exit
	}
	if n.IsShell() {
		return false // it catches SIGINT, and would go on to its next command
	}
	return n.Catches.Has(syscall.SIGINT) && !n.Catches.Has(syscall.SIGTERM)
}

// Delicate returns the catalog's entry for a program that loses work if it is ended the usual way, or nil.
func (n *Node) Delicate() *catalog.Delicate {
	if n.IsAgentProgram() || n.Zombie() {
		return nil
	}
	return n.class.Delicate
}

// SaysBusy reports whether an agent says that it is at work, and whether it says anything.
func (a *Agent) SaysBusy() (isBusy, hasSaid bool) {
	words := []string{a.Says}
	for _, t := range a.Threads {
		words = append(words, t.Says)
	}
	for _, word := range words {
		isBusy = isBusy || isAtWork(word)
		hasSaid = hasSaid || word != ""
	}
	return isBusy, hasSaid
}

// AgentScript returns the script by which an agent's core was recognised, or "" if that was its executable.
func (n *Node) AgentScript() string {
	if n.class.By != catalog.ByScript {
		return ""
	}
	return cmdline.Script(n.Argv)
}

// Worker returns the process that does a job's work: the one inside its wrappers.
func (n *Node) Worker() *Node {
	for len(n.Children) > 0 && n.Wraps() {
		child := n.onlyChild()
		if child == nil || !n.Carries(child) || child.isAgent {
			break
		}
		n = child
	}
	return n
}
