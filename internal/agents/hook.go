package agents

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
)

// The events that a hook tells agtree of.
const (
	TurnStart = "start"
	TurnEnd   = "end"
)

// Hook is where one kind of agent keeps its hooks, and what it calls them.
type Hook struct {
	// Override, if set in the environment, stands for Folder under the home.
	Override, Folder, File string
	// Events has the agent's name for each event.
	Events map[string]string
	// Whole, if set, gives a file that is agtree's alone. Otherwise agtree's are entries in the user's settings.
	Whole func(program string) string
	// Advice is what the user must still do after an install.
	Advice string
	// EmptyPromptIsNoTurn is for an agent that fires its start hook in mid-turn too.
	EmptyPromptIsNoTurn bool
}

var promptAndStop = map[string]string{TurnStart: "UserPromptSubmit", TurnEnd: "Stop"}

// HookCommand is the shell command by which an agent tells agtree of an event.
func HookCommand(program, event string) string {
	if !regexp.MustCompile(`^[\w./+-]+$`).MatchString(program) {
		program = "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	}
	return program + " hook --event " + event
}

// Quote writes a JSON string, without the escapes that only HTML needs.
func Quote(s string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s)
	return strings.TrimSpace(out.String())
}
