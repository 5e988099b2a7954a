package agents

import (
	"fmt"
	"path/filepath"
	"strings"
)

var copilot = Agent{
	Kind: "copilot", Home: Folder{Variable: "COPILOT_HOME", Default: ".copilot"}, Status: copilotStatus, WakesOnToolEnd: true,
	ResumeWith: "copilot --resume=",
	Hook: &Hook{
		Events: copilotEvents, Notices: []string{"<system_notification>"},
		Files:   []File{{Name: "hooks/agtree.json", Text: copilotHooks, Earlier: []string{"93503fe1581cdb77", "1c01277542cb8799"}}},
		Replies: &Replies{ShellTool: "bash", Deny: denyPlainly, Tell: tellPlainly, HearsAt: []string{TurnStart, Result}},
	},
}

var copilotEvents = map[string]string{
	TurnStart: "userPromptSubmitted", TurnEnd: "agentStop", SessionStart: "sessionStart", Command: "preToolUse", Result: "postToolUse",
}

// Its assistant.turn_start comes with each call to the model, so that says only "busy".
var copilotDialect = Dialect{
	Field: "type", Start: "user.message", Busy: []string{"assistant.turn_start", "permission.completed"},
	Idle:    []string{"assistant.turn_end", "abort"},
	Waiting: []string{"permission.requested"}, About: []string{"data.permissionRequest.kind", "data.permissionRequest.fullCommandText"},
	Cancelled: `"result":{"kind":"cancelled"`, Subagent: "agentId",
}

// copilotStatus reads the events of the session in which the agent holds a lock.
func copilotStatus(a Running) (status Status) {
	lock := a.Newest(filepath.Join(a.Home(), "session-state"), fmt.Sprintf("*/inuse.%d.lock", a.Core().PID))
	if lock == "" {
		return status
	}
	session := filepath.Dir(lock)
	eventsOf := func(id string) string { return filepath.Join(filepath.Dir(session), id, "events.jsonl") }
	status.Sessions = []string{filepath.Base(session)}
	status.Activity = a.Follow(eventsOf(status.Sessions[0]), copilotDialect)
	if status.Prompted == 0 {
		status.Prompted = promptBefore(a.Changed(lock), a, copilotDialect, eventsOf)
	}
	status.Name = a.Derive(filepath.Join(session, "workspace.yaml"), "name", func(end []byte) string {
		_, rest, _ := strings.Cut("\n"+string(end), "\nname: ")
		name, _, _ := strings.Cut(rest, "\n")
		return Brief(strings.Trim(name, "\"' |>-\r"))
	})
	return status
}

func copilotHooks(program string) string {
	var entries []string
	for _, event := range []string{TurnStart, TurnEnd, SessionStart, Command, Result} {
		command := Quote(HookCommand(program, event))
		entries = append(entries, fmt.Sprintf(`    %q: [{"type": "command", "bash": %s}]`, copilotEvents[event], command))
	}
	return "{\n  \"version\": 1,\n  \"hooks\": {\n" + strings.Join(entries, ",\n") + "\n  }\n}\n"
}
