// Package hook lets an agent tell agtree when its turns begin and end, and
// edits agents' settings so that they do.
//
// Its one rule: never disturb the agent. A hook's output is added to the
// prompt and its exit code can block one; a settings file is the user's own.
package hook

import (
	"cmp"
	"strings"
	"time"

	"github.com/agtree/agtree/actions/tag"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

const (
	// timeLimit is the most that a prompt is ever delayed.
	timeLimit = time.Second
	maxID     = 128
	maxPath   = 1024
)

// Record notes a turn's start or end for the nearest agent above this process, and tags it.
// Whatever goes wrong, it prints nothing and returns.
func Record(args []string) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }() // a panic exits 2, which blocks the prompt
		record(args)
	}()
	select {
	case <-done:
	case <-time.After(timeLimit):
	}
}

func record(args []string) {
	now, awaitInput := proctable.Now().Now, readInput()
	settings, err := config.Load()
	agent := nearestAgent(cmp.Or(settings, &config.Config{}).Catalog())
	input := awaitInput()
	if agent == nil {
		return
	}
	store := store.Open(func(error) {})
	if turn, isEvent := turnEvent(input.event(args), input, agent.Kind, now); isEvent {
		store.RecordTurn(agent.ID, turn)
	}
	if err == nil && settings.Tag { // a config that cannot be read may have forbidden it
		tagCore(agent, store)
	}
}

// turnEvent returns what to record of an event, if anything.
func turnEvent(event string, input payload, kind string, now time.Duration) (turn store.Turn, isEvent bool) {
	turn.Session = cutTo(cmp.Or(input.Session, input.Task), maxID)
	switch {
	case event == agents.TurnStart && input.isPersonsPrompt(agents.Find(strings.TrimSuffix(kind, "-daemon")).Hook):
		turn.Start = now
	case event == agents.TurnStart && input.arrival == whole:
		turn.Woken = now
	case event == agents.TurnEnd && !input.isSubagents():
		turn.End = now
	case event == agents.Asked && (input.Notice == "" || strings.Contains(strings.ToLower(input.Notice), "permission")):
		turn.Asked = now
		turn.Tool = cutTo(input.Tool, maxID)
		turn.Transcript = cutTo(input.Transcript, maxPath)
	case event == agents.Answered:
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

func nearestAgent(programs *catalog.Catalog) *model.Agent {
	ancestry, err := proctable.NewReader(proctable.Options{Markers: programs.Markers()}).Ancestry()
	if err != nil {
		return nil
	}
	return model.Build(model.Facts{Snapshot: ancestry, Catalog: programs}).Node(ancestry.Self).Agent
}
