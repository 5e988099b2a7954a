package agents

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// startupSlack is the longest that an agent takes from its start to noting the time.
const startupSlack = 30 * time.Second

var claude = Agent{
	Kind: "claude", Places: []string{"CLAUDE_CONFIG_DIR"}, Status: claudeStatus, Unwrap: unwrapClaude,
	Hook: &Hook{Override: "CLAUDE_CONFIG_DIR", Folder: ".claude", File: "settings.json", Events: promptAndStop},
}

// claudeStatus reads sessions/PID.json.
func claudeStatus(a Running) (status Status) {
	content := a.Read(filepath.Join(a.Folder("CLAUDE_CONFIG_DIR", ".claude"), "sessions", strconv.Itoa(a.Core().PID)+".json"))
	file := gjson.ParseBytes(content)
	if !gjson.ValidBytes(content) || !describesCore(file, a) {
		return status
	}
	if id := file.Get("sessionId").Str; id != "" {
		status.Sessions = []string{id}
	}
	status.Says = map[string]string{"busy": Busy, "idle": Idle, "shell": Idle, "waiting": Waiting}[file.Get("status").Str]
	status.Prompted = claudePrompt(file, a)
	return status
}

// describesCore is for a status file that has outlived a SIGKILL, and is an earlier holder's of the pid.
func describesCore(file gjson.Result, a Running) bool {
	if ticks, err := strconv.ParseUint(file.Get("procStart").String(), 10, 64); err == nil {
		return ticks == a.Core().Start
	}
	lag := a.Clock().ToBoot(time.UnixMilli(file.Get("startedAt").Int())) - a.Core().Started
	return lag >= -fileSlack && lag <= startupSlack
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
