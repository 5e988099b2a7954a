package turns

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
)

// transcriptSlack is how long after a prompt for permission an agent may still be writing down what led to it.
const transcriptSlack = time.Second

// addHooks takes the later turn start. The agent's own word on its state wins
// where it has one: no hook fires when a turn is interrupted.
func (a *running) addHooks(status *model.Status, kind *agents.Agent, turns []store.Turn) {
	hasSubagentSessions := kind.Hook != nil && kind.Hook.SubagentsHaveSessions
	var whole model.Activity
	for _, t := range turns {
		hooked := a.hooked(kind, t)
		if t.Session != "" && t.Start+t.Woken+t.End > 0 {
			status.HookedSessions = append(status.HookedSessions, t.Session)
		}
		if status.Threads != nil {
			if thread, open := status.Threads[t.Session]; open || len(status.Sessions) == 0 {
				status.Threads[t.Session] = merge(thread, hooked)
			}
			continue
		}
		if !hasSubagentSessions || !startsInAnothersTurn(t, turns) {
			whole.Turn = whole.Turn.Later(hooked.Turn)
		}
		if hasSubagentSessions {
			whole.TakeIfMorePressing(hooked)
		} else if hooked.Says != "" {
			hooked.Turn = whole.Turn
			whole = hooked
		}
	}
	status.Activity = merge(status.Activity, whole)
}

func startsInAnothersTurn(t store.Turn, turns []store.Turn) bool {
	return slices.ContainsFunc(turns, func(other store.Turn) bool {
		return other.Start > 0 && other.Start < t.Start && (other.IsOpen() || t.Start < other.End)
	})
}

// hooked is what the hooks of one session say.
func (a *running) hooked(kind *agents.Agent, t store.Turn) (activity model.Activity) {
	if t.Start > 0 {
		activity.Turn = model.Turn{Start: t.Start, Source: model.SourceHook}
	}
	switch {
	case t.IsAsking() && a.hasGoneOn(t): // a refusal fires no hook, and may have ended the turn
		activity.Says = agents.MidTurn
	case t.IsAsking():
		activity.Says = agents.Waiting
		activity.Since = t.Asked
		activity.For = t.Tool
		activity.Hooked = true
	case t.IsOpen() && t.Asked == 0 && !a.hooksTellOfPrompts(kind):
		activity.Says = agents.MidTurn
	case t.IsOpen():
		activity.Says, activity.Since = agents.Busy, max(t.Start, t.Woken, t.Answered)
	case t.End > 0:
		activity.Says, activity.Since = agents.Idle, t.End
	}
	return activity
}

func (a *running) hasGoneOn(t store.Turn) bool {
	info, err := os.Stat(t.Transcript)
	return err == nil && a.clock.ToBoot(info.ModTime()) > t.Asked+transcriptSlack
}

// hooksTellOfPrompts is false for installed hooks that lack that event: the agent has none, or an older agtree wrote them.
func (a *running) hooksTellOfPrompts(kind *agents.Agent) bool {
	if kind.Hook == nil {
		return true
	}
	if a.hooksTell == nil {
		name := kind.Hook.Settings
		if name == "" {
			name = kind.Hook.Files[0].Name
		}
		a.home = kind.Home
		installed := a.Read(filepath.Join(a.Home(), name))
		has := func(words string) bool { return bytes.Contains(installed, []byte(words)) }
		tellsOfAsking := has("--event "+agents.Asked) || has(`"`+agents.Asked+`"`)
		a.hooksTell = new(tellsOfAsking || !has("--event"))
	}
	return *a.hooksTell
}

// merge takes the second's word on the state where the first has none, or a vaguer one.
func merge(first, second model.Activity) model.Activity {
	isExact := second.Says == agents.Waiting || second.Says == agents.Busy
	isOfThisTurn := second.Since >= first.Turn.Start-time.Second
	sharpens := first.Says == agents.MidTurn && isExact && isOfThisTurn
	first.Turn = first.Turn.Later(second.Turn)
	if first.Says == "" || sharpens {
		first.Says = second.Says
		first.Since = second.Since
		first.For = second.For
		first.Hooked = second.Hooked
	}
	return first
}
