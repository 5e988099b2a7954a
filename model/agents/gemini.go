package agents

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/internal/text"
)

var gemini = Agent{
	Kind: "gemini", Home: Folder{Variable: "GEMINI_CLI_HOME", Below: ".gemini"},
	Status: geminiStatus, Title: geminiTitle, Unwrap: unwrapGemini, ResumeWith: "gemini --resume ",
	Hook: &Hook{
		Settings: "settings.json", OffSwitch: Switch{"hooksConfig.enabled", "false"},
		Events: map[string]string{
			TurnStart: "BeforeAgent", TurnEnd: "AfterAgent", SessionStart: "SessionStart", Asked: "Notification",
			Command: "BeforeTool", Answered: "AfterTool",
		},
		Replies: &Replies{
			ShellTool: "run_shell_command", Deny: denyAsGemini, Tell: tellAsClaude, HearsAt: []string{TurnStart, Answered}, IsSandboxed: geminiSandbox,
		},
	},
}

func denyAsGemini(reason string) Reply { return Reply{"decision": "deny", "reason": reason} }

// geminiSandbox is about its tools alone. When all of Gemini is in a sandbox, so is its hook.
func geminiSandbox(c ToolCall) bool {
	return firstSetting("security.toolSandboxing", c.Read(".gemini/settings.json"), c.Read(filepath.Join(c.Home, "settings.json"))).Bool()
}

// geminiStatus reads the prompts of the agent's folder, which name no pid. Another Gemini may
// have come and gone there, so it takes the earliest of each session's latest prompt.
func geminiStatus(a Running) (status Status) {
	project := gjson.GetBytes(a.Read(filepath.Join(a.Home(), "projects.json")), "projects."+gjson.Escape(a.Cwd())).Str
	if !isPlainID(project) {
		return status
	}
	log, reachesBack := a.ReadEnd(filepath.Join(a.Home(), "tmp", project, "logs.json"))
	latest := map[string]time.Duration{}
	for _, raw := range geminiEntry().FindAll(log, -1) {
		entry := gjson.ParseBytes(raw)
		wall, _ := time.Parse(time.RFC3339, entry.Get("timestamp").Str)
		if !wall.IsZero() && a.Clock().ToBoot(wall) < a.Core().Started {
			reachesBack = true
		} else if entry.Get("type").Str == "user" && !strings.HasPrefix(entry.Get("message").Str, "/") {
			latest[entry.Get("sessionId").Str] = a.PromptAt(wall)
		}
	}
	if reachesBack && len(latest) > 0 {
		status.FolderPrompted = slices.Min(slices.Collect(maps.Values(latest)))
	}
	return status
}

// geminiTitle reads "SIGN  STATE (FOLDER)".
func geminiTitle(title string) string {
	switch state, _, _ := strings.Cut(title, " ("); {
	case strings.HasPrefix(state, "✦") || strings.HasPrefix(state, "⏲"):
		return Busy
	case strings.Contains(state, "Action Required"):
		return Waiting
	case strings.HasPrefix(state, "◇"):
		return Idle
	}
	return ""
}

// geminiEntry finds the whole entries in the end of an indented array.
var geminiEntry = text.Pattern(`(?s)\n  \{\r?\n.*?\n  \}`)

// unwrapGemini reads SET-UP ( trap '…' EXIT ⏎ COMMAND ⏎ ) ⏎ __code=$?.
func unwrapGemini(script string) (string, bool) {
	_, rest, _ := strings.Cut(script, "' EXIT\n")
	end := strings.LastIndex(rest, "\n)\n")
	return rest[:max(end, 0)], end > 0
}
