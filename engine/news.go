package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/store/history"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// namedWork is how many jobs one piece of news names.
const namedWork = 3

// conversation is an agent or, for a shared daemon, one of its threads.
type conversation struct {
	agent  *model.Agent
	thread string
}

func conversationOf(a *model.Agent, thread string) conversation {
	if !a.Shared {
		return conversation{agent: a}
	}
	return conversation{a, a.RootThread(thread)}
}

// tellOfChange has a stop or a pause leave word for the agents whose work it is, and in the history.
// Agents get it before the first signal, since one runs its hook as soon as its command ends. The history can wait.
func (e *Engine) tellOfChange(o *actions.Options, cause, reason string) {
	var records []history.Record
	o.Inform = func(f *model.Forest, change actions.Change) {
		news := view.News{Time: time.Now(), Action: change.Action, Signal: change.Signal, Cause: cause, Reason: reason}
		asker := askerOf(f, cause)
		if asker.agent != nil {
			news.ByAgent = fmt.Sprintf("%s %d", asker.agent.Title(), asker.agent.ID.PID)
		}
		records = recordsOfChange(change, news)
		e.observing.Store.AddNews(newsByAgent(change, news, asker))
	}
	log := o.Record
	o.Record = func(r *view.Report) {
		log(r)
		if r.Outcome != view.Unfinished && r.Count(view.Denied) < len(r.Processes)+len(r.Containers) {
			e.observing.Store.AddToHistory(records)
		}
	}
}

// newsByAgent has none for the conversation that has asked for the change.
func newsByAgent(change actions.Change, news view.News, asker conversation) map[view.ID][]view.News {
	byAgent := map[view.ID][]view.News{}
	for c, work := range workIn(change) {
		if c.agent == asker.agent && (c.thread == asker.thread || asker.thread == "" || c.thread == "") {
			continue
		}
		news.Thread = c.thread
		news.Work, news.Count = work[:min(len(work), namedWork)], len(work)
		byAgent[c.agent.ID] = append(byAgent[c.agent.ID], news)
	}
	return byAgent
}

// askerOf returns the conversation that has run this agtree, if any. A rule or a console acts for the user, wherever it was started.
func askerOf(f *model.Forest, cause string) conversation {
	self := f.Node(f.Self)
	if cause == view.ConsoleCause || strings.HasPrefix(cause, view.RuleCause) || self == nil {
		return conversation{}
	}
	if self.Agent == nil || self.Agent.Core == nil || self.Suspect() || self.Spared != nil {
		return conversation{}
	}
	return conversationOf(self.Agent, self.Thread)
}

// workIn returns the jobs and containers that a change takes, by the conversations that go on without them.
func workIn(change actions.Change) map[conversation][]view.Work {
	taken := map[*model.Node]bool{}
	for _, n := range change.Processes {
		taken[n] = true
	}
	goesOn := func(a *model.Agent) bool {
		return a != nil && a.Core != nil && (!taken[a.Core] || change.Action != "")
	}
	work := map[conversation][]view.Work{}
	for _, n := range change.Processes {
		isTop := n.Detached || !taken[n.Parent] || n.Parent.AsAgent() != nil
		if isTop && n.AsAgent() == nil && !n.Zombie() && goesOn(n.Agent) {
			c := conversationOf(n.Agent, n.Thread)
			work[c] = append(work[c], view.Work{PID: n.Worker().PID, Program: nameForModel(n.Worker(), !n.Suspect() && n.Spared == nil)})
		}
	}
	for _, container := range change.Containers {
		if goesOn(container.Agent) {
			c := conversationOf(container.Agent, container.Thread)
			work[c] = append(work[c], view.Work{Program: container.Label()})
		}
	}
	return work
}

// nameForModel adds a script's name only for an agent's own work, since that is one of the arguments.
func nameForModel(n *model.Node, isOwn bool) string {
	if isOwn {
		return n.Program()
	}
	program, _, _ := strings.Cut(n.Program(), " ")
	return program
}
