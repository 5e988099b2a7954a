package actions

import (
	"fmt"
	"os"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// explain notes what a plan leaves running, what it may not signal, and what could start its targets again.
func (p *planner) explain() {
	denied := 0
	for _, n := range p.Targets {
		p.explainTarget(n)
		if wouldBeDenied(n) {
			denied++
		}
	}
	if denied > 0 {
		p.denied = fmt.Sprintf("the stop would be denied for %s of another user; run it as that user", text.Count(denied, "process"))
	}
	for _, n := range p.Suspects {
		if p.scope.guessedThreads[n.Thread] {
			p.note(fmt.Sprintf("thread %s may be this console's, so its tools are only suspects; `agtree stop thread:%[1]s` ends them",
				text.Clean(view.ShortThread(n.Thread))))
		}
	}
	for _, n := range p.Spared {
		p.explainSpared(n)
	}
	for _, head := range p.heads {
		p.note(p.whyItWillNotHold(head))
		if hasCeilings(head.AsAgent()) && len(p.Spared)+len(p.Suspects) > 0 {
			p.note(fmt.Sprintf("what is left may stay under its ceilings; `agtree limit %d --off` lifts them", head.Agent.ID.PID))
		}
	}
}

func (p *planner) explainTarget(n *model.Node) {
	if n.IsCore() && n.Agent.Daemon != nil && !p.scope.covers(n.Agent.Daemon) {
		p.noteDaemon(n.Agent.Daemon)
	}
	if n.WakesItsAgent() && !p.scope.covers(n.Agent) {
		const format = "this wakes %s %d, which calls its model when one of its background commands ends"
		p.note(fmt.Sprintf(format, text.Clean(n.Agent.Title()), n.Agent.ID.PID))
	}
}

func (p *planner) explainSpared(n *model.Node) {
	if a := n.AsAgent(); a != nil && a.Shared {
		p.noteDaemon(a)
	} else if command := n.StopsJobsWith(); command != "" && len(n.Children) > 0 {
		const format = "%s keeps running with all its jobs, this agent's too, since it would restart them; `%s` ends one"
		p.note(fmt.Sprintf(format, named(n), command))
	}
}

func hasCeilings(a *model.Agent) bool {
	return a != nil && a.Limits != nil && a.Limits.Describe() != ""
}

func wouldBeDenied(n *model.Node) bool {
	return n.Known && !n.Zombie() && os.Geteuid() != 0 && n.UID != os.Geteuid()
}

func (p *planner) noteDaemon(daemon *model.Agent) {
	rest := fmt.Sprintf("`agtree stop %d` ends all of it", daemon.ID.PID)
	if len(daemon.Threads) > 0 {
		rest = fmt.Sprintf("`agtree stop thread:ID` ends one thread's tools, and `agtree stop %d` all of it", daemon.ID.PID)
	}
	work := "its work"
	if len(p.interrupts) > 0 {
		work = "its other threads"
	}
	p.note(fmt.Sprintf("the shared %s and %s keep running: %s", daemon.Kind, work, rest))
}

// whyItWillNotHold says what is known to restart a process that was named, or "".
func (p *Plan) whyItWillNotHold(head *model.Node) string {
	a := head.AsAgent()
	if a != nil && a.StopWith != "" && !p.scope.covers(a.Parent) {
		return fmt.Sprintf("its daemon will start this session again; `%s` ends it for good", a.StopWith)
	}
	for _, starter := range p.startersOf(head) {
		if command := starter.StopsJobsWith(); command != "" {
			return fmt.Sprintf("%s will start it again; `%s` ends it for good", named(starter), command)
		}
		if starter.Loops() && !starter.Asker {
			return fmt.Sprintf("it runs in a loop, so %s could start it again; %s", named(starter), offer(starter))
		}
	}
	if a != nil || head.Zombie() || p.scope.covers(head.Agent) {
		return ""
	}
	if head.InMidTurn() && !head.WakesItsAgent() { // which has a note of its own
		return fmt.Sprintf("%s is still at work, and could start it again", text.Clean(head.Agent.Title()))
	}
	return ""
}

// startersOf leaves out those that are stopped too.
func (p *Plan) startersOf(head *model.Node) []*model.Node {
	if a := head.AsAgent(); a != nil {
		head = a.Top()
	}
	return slices.DeleteFunc(head.Starters(), func(n *model.Node) bool { return p.scope.standings[n.ID] == target })
}

func named(n *model.Node) string { return text.Clean(n.Label()) }

func offer(starter *model.Node) string {
	if starter.IsInteractiveShell() {
		return "press Ctrl-C in its terminal to end that"
	}
	return fmt.Sprintf("`agtree stop %d` ends that too", starter.PID)
}

// interrupt ends the turns of the plan's threads, since a model that sees its tools die starts them again.
func (s *Stop) interrupt() {
	for _, t := range s.plan.interrupts {
		busy := t.isBusy()
		if s.Interrupt != nil {
			did, err := s.Interrupt(t.daemon, t.id)
			if did {
				s.notes = append(s.notes, "the turn of thread "+text.Clean(view.ShortThread(t.id))+" was interrupted")
			}
			busy = busy && err != nil
		}
		if busy {
			thread := text.Clean(view.ShortThread(t.id))
			s.notes = append(s.notes, "thread "+thread+" is still at work, and could start its tools again")
		}
	}
}

// noteHowToResume gives the command that goes on with each conversation that has ended. One that a tool had started is not the user's.
func (s *Stop) noteHowToResume() {
	for _, n := range s.plan.Targets {
		if !n.IsCore() || !s.members.byID[n.ID].hasExited() || n.Agent.IsStartedByTool() {
			continue
		}
		which := "its conversation"
		for _, command := range n.Agent.ResumeCommands() {
			s.note("`" + text.Clean(command) + "` resumes " + which)
			which = "one that was prompted before that"
		}
	}
}
