package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/agtree/agtree/model/agents"
)

// answerTime is the least that a person takes to answer. What an agent starts sooner is a hook of the prompt itself.
const answerTime = 400 * time.Millisecond

// urgency orders what agents say, the most pressing last.
var urgency = []string{"", agents.Idle, agents.Busy, agents.MidTurn, agents.Waiting}

// TakeIfMorePressing takes on another conversation's state, if somebody would rather hear of that.
func (a *Activity) TakeIfMorePressing(other Activity) {
	byUrgency := cmp.Compare(slices.Index(urgency, other.Says), slices.Index(urgency, a.Says))
	if cmp.Or(byUrgency, cmp.Compare(other.Since, a.Since)) > 0 {
		a.Says, a.Since = other.Says, other.Since
		a.For, a.Hooked = other.For, other.Hooked
	}
}

// Shown is Says without the word that could be either busy or waiting.
func (a Activity) Shown() string {
	if a.Says == agents.MidTurn {
		return ""
	}
	return a.Says
}

func isInTurn(says string) bool { return says != "" && says != agents.Idle }

// isAtWork is false while an agent is idle, or waits for its user.
func isAtWork(says string) bool { return says == agents.Busy || says == agents.MidTurn }

// settle ends a hook's wait once the agent has started a tool, in this thread if one is given.
func (a *Agent) settle(activity Activity, thread string) Activity {
	if !activity.Hooked {
		return activity
	}
	for _, n := range a.Core.Children {
		isTool := n.Mark != MarkService && (thread == "" || n.Thread == thread)
		if isTool && n.Started > activity.Since+answerTime {
			activity.Says, activity.Since = agents.Busy, n.Started
			activity.For, activity.Hooked = "", false
			break
		}
	}
	return activity
}

// shareActivity lets a console speak for the threads that it shows, and a daemon only for the rest, so that one prompt counts once.
func (a *Agent) shareActivity() {
	if len(a.Threads) == 0 {
		return
	}
	var rest Activity
	for _, t := range a.Threads {
		if t.Console == nil {
			rest.TakeIfMorePressing(t.Activity)
		} else {
			t.agreeWithConsole()
		}
	}
	a.Activity, a.Says = rest, rest.Says
}

// agreeWithConsole goes by the thread's word, unless its console's title says something else.
func (t *Thread) agreeWithConsole() {
	console := t.Console
	if console.Says == "" || console.Says == t.Says {
		console.Activity = t.Activity
	} else {
		console.Activity.Name = t.Activity.Name
		t.Activity.Says, t.Activity.Since = console.Says, console.Activity.Since
	}
	t.Says, console.Says = t.Activity.Says, console.Activity.Says
}
