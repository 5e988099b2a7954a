package agents

import (
	"path/filepath"
	"strings"
	"unicode/utf8"
)

var qwen = Agent{
	Kind: "qwen", Home: Folder{Variable: "QWEN_HOME", Default: ".qwen"}, Status: qwenStatus, StatusFiles: "sessions", Title: qwenTitle,
	Hook: &Hook{
		Settings: "settings.json", EmptyPromptIsNoTurn: true, // it fires its prompt hook again after each tool result
		Events: map[string]string{
			TurnStart: "UserPromptSubmit", TurnEnd: "Stop", SessionStart: "SessionStart", Asked: "PermissionRequest",
			Answered: "PreToolUse", Command: "PreToolUse", Result: "PostToolUse", Failure: "PostToolUseFailure",
		},
		Replies: &Replies{
			ShellTool: "run_shell_command", Deny: denyAsClaude, Tell: tellAsClaude, HearsAt: []string{TurnStart, Result, Failure}, IsSandboxed: qwenSandbox,
		},
	},
}

// qwenSandbox is false for Landlock, which has no PID namespace.
func qwenSandbox(c ToolCall) bool {
	policy := firstSetting("tools.executionSandbox", c.Read("/etc/qwen-code/settings.json"), c.Read(filepath.Join(c.Home, "settings.json")))
	return policy.IsObject() && policy.Get("backend").Str != "landlock"
}

var qwenDialect = Dialect{Field: "provenance", Start: "real_user"}

// qwenStatus takes only the session's id and name from PID.json, which holds a secret too.
func qwenStatus(a Running) (status Status) {
	file, valid := pidFile(a, "sessions")
	id := strings.Clone(file.Get("sessionId").Str)
	if !valid || !isPlainID(id) {
		return status
	}
	status.Sessions, status.Name = []string{id}, Brief(file.Get("name").Str)
	if chat := a.Newest(filepath.Join(a.Home(), "projects"), "*/chats/"+id+".jsonl"); chat != "" {
		status.Prompted = a.Follow(chat, qwenDialect).Prompted
	}
	return status
}

// qwenTitle reads "SIGN Qwen - FOLDER", which has no sign between turns.
func qwenTitle(title string) string {
	switch first, _ := utf8.DecodeRuneInString(title); {
	case first == '✳':
		return Waiting
	case strings.ContainsRune("◐◓◑◒", first):
		return Busy
	case strings.HasPrefix(title, "Qwen - "):
		return Idle
	}
	return ""
}
