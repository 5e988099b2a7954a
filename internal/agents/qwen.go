package agents

import (
	"path/filepath"
	"strings"
)

var qwen = Agent{
	Kind: "qwen", Home: Folder{Variable: "QWEN_HOME", Default: ".qwen"}, Status: qwenStatus, StatusFiles: "sessions",
	// It fires its prompt hook again after each tool result.
	Hook: &Hook{Settings: "settings.json", Events: promptAndStop, EmptyPromptIsNoTurn: true},
}

var qwenDialect = Dialect{Field: "provenance", Start: "real_user"}

// qwenStatus takes only the session's id from PID.json, which holds a secret too.
func qwenStatus(a Running) (status Status) {
	file, valid := pidFile(a, "sessions")
	id := strings.Clone(file.Get("sessionId").Str)
	if !valid || !plainID.MatchString(id) {
		return status
	}
	status.Sessions = []string{id}
	if chat := a.Newest(filepath.Join(a.Home(), "projects"), "*/chats/"+id+".jsonl"); chat != "" {
		status.Prompted = a.Follow(chat, qwenDialect).Prompted
	}
	return status
}
