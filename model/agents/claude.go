package agents

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/getopt"
)

var claude = Agent{
	Kind: "claude", Home: Folder{Variable: "CLAUDE_CONFIG_DIR", Default: ".claude"},
	Status: claudeStatus, StatusFiles: "sessions", Unwrap: unwrapClaude, WorkerArgs: []string{"--bg-pty-host", "--bg-spare"},
	Hook: &Hook{
		Settings: "settings.json", Notices: []string{"<task-notification>"},
		OffSwitch: Switch{"disableAllHooks", "true"},
		Events: map[string]string{
			TurnStart: "UserPromptSubmit", TurnEnd: "Stop", SessionStart: "SessionStart", Asked: "PermissionRequest",
			Command: "PreToolUse", Answered: "PostToolUse", Failure: "PostToolUseFailure",
		},
		Replies: &Replies{
			ShellTool: "Bash", Deny: denyAsClaude, Tell: tellAsClaude, HearsAt: []string{TurnStart, Answered, Failure}, IsSandboxed: claudeSandbox,
		},
	},
	ResumeWith: "claude --resume ", WakesOnToolEnd: true,
	PlumbingArgs: []string{"UNIX-LISTEN:*claude-http-*.sock*", "UNIX-LISTEN:*claude-socks-*.sock*"},
}

var claudeDialect = Dialect{Field: "origin.kind", Start: "human"}

func claudeStatus(a Running) (status Status) {
	file, valid := pidFile(a, "sessions")
	if !valid || file.Get("spare").Bool() { // that is warmed up for a session, but is none yet
		return status
	}
	status.Says = map[string]string{"busy": Busy, "idle": Idle, "shell": Idle, "waiting": Waiting}[file.Get("status").Str]
	status.Since, status.Name = a.PromptAt(time.UnixMilli(file.Get("statusUpdatedAt").Int())), Brief(file.Get("name").Str)
	if job := file.Get("jobId").Str; isPlainID(job) {
		status.StopWith = "claude stop " + job
	}
	id := file.Get("sessionId").Str
	if id != "" {
		status.Sessions = []string{id}
	}
	if status.Says == Waiting {
		status.For = claudeRequest(a, id, Brief(file.Get("waitingFor").Str))
	}
	transcriptOf := func(session string) string { return claudeTranscript(a, session) }
	if file.Get("promptedAt").Exists() || !isPlainID(id) {
		status.Prompted = claudePrompt(file, a)
		return status
	}
	status.Prompted = a.Follow(transcriptOf(id), claudeDialect).Prompted // as under the Agent SDK
	if cleared := a.PromptAt(time.UnixMilli(file.Get("sessionSince").Int())); status.Prompted == 0 && cleared > 0 {
		status.Prompted = promptBefore(cleared, a, claudeDialect, transcriptOf)
	}
	return status
}

// claudeSandbox goes by the settings that win over the others, first.
func claudeSandbox(c ToolCall) bool {
	if c.Input.Get("dangerouslyDisableSandbox").Bool() {
		return false
	}
	settings := [][]byte{c.Read("/etc/claude-code/managed-settings.json")}
	flags, _ := getopt.Syntax{Long: []string{"--settings"}}.Mixed(c.Argv)
	for _, given := range flags.Values("--settings") { // which is a path, or the JSON itself
		settings = append(settings, c.Read(given), []byte(given))
	}
	settings = append(settings, c.Read(".claude/settings.local.json"), c.Read(".claude/settings.json"))
	return firstSetting("sandbox.enabled", append(settings, c.Read(filepath.Join(c.Home, "settings.json")))...).Bool()
}

func claudeTranscript(a Running, session string) string {
	return a.Newest(filepath.Join(a.Home(), "projects"), "*/"+session+".jsonl")
}

// claudeRequest names the tool call that a permission prompt is about, if the transcript ends in one.
func claudeRequest(a Running, session, reason string) string {
	if !strings.Contains(reason, "permission") || !isPlainID(session) {
		return reason
	}
	return cmp.Or(a.Derive(claudeTranscript(a, session), "request", func(end []byte) string {
		call := lastLine(end, `"type":"tool_`).Get(`message.content.#(type=="tool_use")`)
		return Request(text.Join(": ", call.Get("name").Str, cmp.Or(call.Get("input.command").Str, call.Get("input.file_path").Str)))
	}), reason)
}

func claudePrompt(file gjson.Result, a Running) time.Duration {
	startedAt, promptedAt := file.Get("startedAt"), file.Get("promptedAt")
	if promptedAt.Type != gjson.Number {
		return 0
	}
	wall := time.UnixMilli(promptedAt.Int())
	prompted := a.PromptAt(wall)
	// The file's two times also place the prompt from the agent's start, a little
	// early. A far later result means that the wall clock has since stepped back.
	early := a.Core().Started + wall.Sub(time.UnixMilli(startedAt.Int()))
	if startedAt.Exists() && early <= a.Clock().Now && (prompted == 0 || prompted > early+startupSlack) {
		return early
	}
	return prompted
}

// unwrapClaude reads SET-UP && eval 'COMMAND' < /dev/null && pwd -P >| FILE.
func unwrapClaude(script string) (string, bool) {
	_, rest, _ := strings.Cut(script, "&& eval ")
	command := shellWord(rest)
	return command, command != ""
}

// shellWord returns the first word of a script, unquoted.
func shellWord(script string) string {
	var word []byte
	var quote byte
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && c == ' ':
			return string(word)
		case quote != '\'' && c == '\\' && i+1 < len(script):
			i++
			word = append(word, script[i])
		default:
			word = append(word, c)
		}
	}
	return string(word)
}
