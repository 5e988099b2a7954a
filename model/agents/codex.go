package agents

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

var codex = Agent{
	Kind: "codex", Home: Folder{Variable: "CODEX_HOME", Default: ".codex"},
	Status: codexStatus, Title: codexTitle, FolderArgs: []string{"-C*", "--cd", "--cd=*"}, KeepsScreen: true,
	ResumeWith: "codex resume ",
	Hook: &Hook{
		Settings: "hooks.json", Advice: "Codex will ask you to trust the new hooks.",
		Events: map[string]string{
			TurnStart: "UserPromptSubmit", TurnEnd: "Stop", SessionStart: "SessionStart", Asked: "PermissionRequest",
			Command: "PreToolUse", Answered: "PostToolUse",
		},
		Replies: &Replies{ShellTool: "Bash", Deny: denyAsClaude, Tell: tellAsClaude, HearsAt: []string{TurnStart, Answered}, IsSandboxed: codexSandbox},
	},
}

var codexDialect = Dialect{
	Field: "payload.type", Start: "task_started", Idle: []string{"task_complete", "turn_aborted"},
	Folder: "payload.cwd", Parent: "payload.source.subagent.thread_spawn.parent_thread_id",
}

// codexStatus reads the rollouts that the agent holds open, one a thread, wherever CODEX_HOME puts them.
func codexStatus(a Running) Status {
	const idLength = len("01a2ab8f-04e7-7cf2-aaee-8c0bbebf3516")
	status := Status{Threads: map[string]Activity{}}
	for _, path := range a.OpenFiles() {
		name, isLog := strings.CutSuffix(filepath.Base(path), ".jsonl")
		if isLog && strings.HasPrefix(name, "rollout-") && len(name) > idLength {
			id, thread := name[len(name)-idLength:], a.Follow(path, codexDialect)
			thread.Name = a.Derive(filepath.Join(a.Home(), "session_index.jsonl"), id, func(end []byte) string {
				return Brief(lastLine(end, id).Get("thread_name").Str)
			})
			status.Threads[id] = thread
		}
	}
	status.Sessions = slices.Sorted(maps.Keys(status.Threads))
	for id, thread := range status.Threads {
		thread.Prompted = personsPrompt(thread, status.Threads)
		status.Threads[id] = thread
	}
	return status
}

// personsPrompt returns a thread's turn start. A subagent's is that of the thread above it which a person prompts.
func personsPrompt(thread Activity, threads map[string]Activity) time.Duration {
	for range len(threads) {
		if thread.Parent == "" {
			return thread.Prompted
		}
		thread = threads[thread.Parent]
	}
	return 0
}

// codexSandbox goes by the rollout, which has the turn's policy, and the call with any request to leave the sandbox.
func codexSandbox(c ToolCall) bool {
	rollout := c.Transcript()
	policy := lastLine(rollout, `"type":"turn_context"`).Get("payload.sandbox_policy.type").Str
	if policy != "read-only" && policy != "workspace-write" {
		return false
	}
	arguments := lastLine(rollout, `"call_id":`+Quote(c.ID)).Get("payload.arguments").Str
	return gjson.Get(arguments, "sandbox_permissions").Str != "require_escalated"
}

// codexTitle reads "[ ! ] Action Required | THREAD | PROJECT", or a Braille spinner before the thread.
func codexTitle(title string) string {
	state, _, _ := strings.Cut(title, " | ")
	if first, _ := utf8.DecodeRuneInString(title); unicode.Is(unicode.Braille, first) {
		return Busy
	} else if strings.Contains(state, "Action Required") {
		return Waiting
	}
	return ""
}
