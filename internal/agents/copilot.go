package agents

import (
	"fmt"
	"path/filepath"
)

var copilot = Agent{
	Kind: "copilot", Home: Folder{Variable: "COPILOT_HOME", Default: ".copilot"}, Status: copilotStatus,
	Hook: &Hook{Events: copilotEvents, Files: []File{{Name: "hooks/agtree.json", Texts: []func(string) string{copilotHooks}}}},
}

var copilotEvents = map[string]string{TurnStart: "userPromptSubmitted", TurnEnd: "agentStop"}

// Its assistant.turn_start comes with each call to the model, so that says only "busy".
var copilotDialect = Dialect{Field: "type", Start: "user.message", Busy: []string{"assistant.turn_start"}, Idle: []string{"assistant.turn_end"}}

// copilotStatus reads the events of the session in which the agent holds a lock.
func copilotStatus(a Running) (status Status) {
	lock := a.Newest(filepath.Join(a.Home(), "session-state"), fmt.Sprintf("*/inuse.%d.lock", a.Core().PID))
	if lock != "" {
		session := filepath.Dir(lock)
		status.Sessions = []string{filepath.Base(session)}
		status.Activity = a.Follow(filepath.Join(session, "events.jsonl"), copilotDialect)
	}
	return status
}

func copilotHooks(program string) string {
	entry := func(event string) string {
		return fmt.Sprintf(`    %q: [{"type": "command", "bash": %s}]`, copilotEvents[event], Quote(HookCommand(program, event)))
	}
	return "{\n  \"version\": 1,\n  \"hooks\": {\n" + entry(TurnStart) + ",\n" + entry(TurnEnd) + "\n  }\n}\n"
}
