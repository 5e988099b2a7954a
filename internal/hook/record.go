// Package hook lets an agent tell agtree when its turns begin and end, and
// edits agents' settings so that they do.
//
// Its one rule: never disturb the agent. A hook's output is added to the
// prompt and its exit code can block one; a settings file is the user's own.
package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"

	"github.com/agtree/agtree/internal/agents"
	"github.com/agtree/agtree/internal/config"
	"github.com/agtree/agtree/internal/state"
	"github.com/agtree/agtree/internal/tag"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const (
	// inputWait is for an agent that neither writes to our stdin nor closes it.
	inputWait = 200 * time.Millisecond
	// timeLimit is the most that a prompt is ever delayed.
	timeLimit = time.Second
	maxInput  = 32 << 20
	maxID     = 128
	maxPath   = 1024
)

// payload is the part of a hook's input that matters.
type payload struct {
	Event      string  `json:"hook_event_name"`
	Session    string  `json:"session_id"`
	Task       string  `json:"taskId"`
	Prompt     *string `json:"prompt"`
	Tool       string  `json:"tool_name"`
	Notice     string  `json:"notification_type"`
	Transcript string  `json:"transcript_path"`
	// none means that there was no input at all, as when a person runs the hook.
	none bool
}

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
	now, input := proctable.Now().Now, readInput()
	session := cmp.Or(input.Session, input.Task)
	turn := state.Turn{Session: session[:min(len(session), maxID)]}
	switch event(args, input) {
	case agents.TurnStart:
		turn.Start = now
	case agents.TurnEnd:
		turn.End = now
	case agents.Asked:
		if input.Notice == "" || strings.Contains(strings.ToLower(input.Notice), "permission") {
			turn.Asked, turn.Tool, turn.Transcript = now, input.Tool[:min(len(input.Tool), maxID)], input.Transcript[:min(len(input.Transcript), maxPath)]
		}
	case agents.Answered:
		turn.Answered = now
	}
	settings, err := config.Load()
	agent := nearestAgent(cmp.Or(settings, &config.Config{}).Catalog())
	if agent == nil {
		return
	}
	store := state.Open(func(error) {})
	if turn.End+turn.Asked+turn.Answered != 0 || turn.Start != 0 && startsTurn(agent.Kind, input) {
		store.RecordTurn(agent.ID, turn)
	}
	if err == nil && settings.Tag { // a config that cannot be read may have forbidden it
		tagCore(agent, store)
	}
}

func tagCore(agent *model.Agent, store *state.Store) {
	if want, may := agent.Tag(); may && agent.Core.Tag != want && tag.Write(agent.ID, want) == nil {
		agent.Cwd = proctable.Cwd(agent.ID.PID)
		store.RecordTag(agent, want)
	}
}

// startsTurn is for an agent that fires its start hook in mid-turn too.
func startsTurn(kind string, input payload) bool {
	hook := agents.Find(kind).Hook
	return hook == nil || !hook.EmptyPromptIsNoTurn || input.Prompt == nil || *input.Prompt != ""
}

func readInput() payload {
	if term.IsTerminal(os.Stdin.Fd()) {
		return payload{none: true}
	}
	read := make(chan payload, 1)
	go func() {
		var p payload
		err := json.NewDecoder(io.LimitReader(os.Stdin, maxInput)).Decode(&p)
		p.none = errors.Is(err, io.EOF)
		read <- p
	}()
	select {
	case p := <-read:
		return p
	case <-time.After(inputWait):
		return payload{}
	}
}

// event returns one of the events of package agents, or "". A false start would hide running
// work, so whatever is not understood is no event.
func event(args []string, input payload) string {
	if len(args) > 0 {
		flag, value, _ := strings.Cut(strings.Replace(strings.Join(args, " "), "=", " ", 1), " ")
		if flag != "--event" {
			return ""
		}
		return value
	}
	names := func(which string) bool {
		return input.Event != "" && agents.With(func(a *agents.Agent) bool { return a.Hook != nil && a.Hook.Events[which] == input.Event }) != nil
	}
	if input.none || input.Event == "" && input.Prompt != nil {
		return agents.TurnStart
	}
	for _, which := range []string{agents.TurnStart, agents.TurnEnd, agents.Asked, agents.Answered} {
		if names(which) {
			return which
		}
	}
	return ""
}

func nearestAgent(catalog *model.Catalog) *model.Agent {
	ancestry, err := proctable.NewReader(proctable.Options{Markers: catalog.Markers()}).Ancestry()
	if err != nil {
		return nil
	}
	return model.Build(model.Facts{Snapshot: ancestry, Catalog: catalog}).Node(ancestry.Self).Agent
}
