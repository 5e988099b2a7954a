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
	if order := cmp.Compare(slices.Index(urgency, other.Says), slices.Index(urgency, a.Says)); order > 0 || order == 0 && other.Since > a.Since {
		a.Says, a.Since, a.For, a.Hooked = other.Says, other.Since, other.For, other.Hooked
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
	for _, n := range a.Core.Children {
		if activity.Hooked && n.Started > activity.Since+answerTime && n.Mark != MarkService && (thread == "" || n.Thread == thread) {
			activity.Says, activity.Since, activity.For, activity.Hooked = agents.Busy, n.Started, "", false
		}
	}
	return activity
}

// shareActivity lets a console speak for the threads that it shows, and a daemon only for the rest, so that one prompt counts once.
func (b *builder) shareActivity() {
	for _, daemon := range b.roll.shared {
		if len(daemon.Threads) == 0 {
			continue
		}
		var rest Activity
		for _, t := range daemon.Threads {
			switch console := t.Console; {
			case console == nil:
				rest.TakeIfMorePressing(t.Activity)
			case console.Says == "" || console.Says == t.Says:
				console.Activity = t.Activity
			default: // its title
				console.Activity.Name, t.Activity.Says, t.Activity.Since = t.Activity.Name, console.Says, console.Activity.Since
			}
			if t.Says = t.Activity.Says; t.Console != nil {
				t.Console.Says = t.Console.Activity.Says
			}
		}
		daemon.Activity, daemon.Says = rest, rest.Says
	}
}
