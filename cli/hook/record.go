package hook

import (
	"cmp"
	"strings"
	"time"

	"github.com/agtree/agtree/actions/tag"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/proctable"
)

const maxID, maxPath = 128, 1024

// record notes a turn's start or end, and tags the agent.
func (r *run) record() {
	if turn, isEvent := turnEvent(r.event, r.input, r.known.Hook, r.began); isEvent {
		r.store.RecordTurn(r.agent.ID, turn)
	}
	if r.config != nil && r.config.Tag { // a config that cannot be read may have forbidden it
		tagCore(r.agent, r.store)
	}
}

// turnEvent returns what to record of an event, if anything.
func turnEvent(event string, input payload, hook *agents.Hook, now time.Duration) (turn store.Turn, isEvent bool) {
	turn.Session = cutTo(cmp.Or(input.Session, input.Task), maxID)
	switch {
	case event == agents.TurnStart && input.isPersonsPrompt(hook):
		turn.Start = now
	case event == agents.TurnStart && input.arrival == whole:
		turn.Woken = now
	case event == agents.TurnEnd && !input.isSubagents():
		turn.End = now
	case event == agents.Asked && (input.Notice == "" || strings.Contains(strings.ToLower(input.Notice), "permission")):
		turn.Asked = now
		turn.Tool = cutTo(input.Tool, maxID)
		turn.Transcript = cutTo(input.Transcript, maxPath)
	case event == agents.Answered || event == agents.Failure:
		turn.Answered = now
	default:
		return turn, false
	}
	return turn, true
}

func cutTo(s string, length int) string { return s[:min(len(s), length)] }

func tagCore(agent *model.Agent, store *store.Store) {
	if want, may := agent.Tag(); may && agent.Core.Tag != want && tag.Write(agent.ID, want) == nil {
		agent.Cwd = proctable.Cwd(agent.ID.PID)
		store.RecordTag(agent, want)
	}
}
