package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	eventStart = "start"
	eventEnd   = "end"
)

// agent is where one kind of agent keeps its hooks, and what it calls them.
type agent struct {
	kind string
	// override, if set in the environment, stands for folder under the home.
	override, folder, file string
	events                 map[string]string
	// whole, if set, gives a file that is ours alone. Otherwise ours are entries in the user's settings.
	whole func(a agent, program string) string
	// after is what the user must still do.
	after string
}

var promptAndStop = map[string]string{eventStart: "UserPromptSubmit", eventEnd: "Stop"}

var agents = []agent{
	{kind: "claude", override: "CLAUDE_CONFIG_DIR", folder: ".claude", file: "settings.json", events: promptAndStop},
	{
		kind: "codex", override: "CODEX_HOME", folder: ".codex", file: "hooks.json", events: promptAndStop,
		after: "Codex will ask you to trust the new hooks.",
	},
	{kind: "gemini", folder: ".gemini", file: "settings.json", events: map[string]string{eventStart: "BeforeAgent", eventEnd: "AfterAgent"}},
	{kind: "qwen", folder: ".qwen", file: "settings.json", events: promptAndStop},
	{
		kind: "copilot", override: "COPILOT_HOME", folder: ".copilot", file: "hooks/agtree.json", whole: copilotFile,
		events: map[string]string{eventStart: "userPromptSubmitted", eventEnd: "agentStop"},
	},
	{kind: "opencode", override: "XDG_CONFIG_HOME", folder: ".config", file: "opencode/plugins/agtree.js", whole: opencodePlugin},
}

// Kinds lists the agents whose hooks can be installed.
func Kinds() (kinds []string) {
	for _, a := range agents {
		kinds = append(kinds, a.kind)
	}
	return kinds
}

func find(kind string) (agent, error) {
	for _, a := range agents {
		if a.kind == kind {
			return a, nil
		}
	}
	return agent{}, fmt.Errorf("there is no hook for %q; choose from %s", kind, strings.Join(Kinds(), ", "))
}

func (a agent) path() (string, error) {
	if dir := os.Getenv(a.override); dir != "" {
		return filepath.Abs(filepath.Join(dir, a.file))
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, a.folder, a.file), nil
	}
	return "", errors.New("HOME is not set, so the agent's settings cannot be found")
}

func command(program, event string) string {
	if !regexp.MustCompile(`^[\w./+-]+$`).MatchString(program) {
		program = "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	}
	return program + " hook --event " + event
}

// ours recognises a command that runs `agtree hook` and nothing else, wherever the binary was then.
func ours(command string) bool {
	return regexp.MustCompile(`^(('[^']*'(\\''[^']*')*|[\w./+-]+) hook --event (start|end)|([\w./+-]*/)?agtree hook)$`).MatchString(command)
}

// quote writes a JSON string, without the escapes that only HTML needs.
func quote(s string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s)
	return strings.TrimSpace(out.String())
}

func copilotFile(a agent, program string) string {
	entry := func(event string) string {
		return fmt.Sprintf(`    %q: [{"type": "command", "bash": %s}]`, a.events[event], quote(command(program, event)))
	}
	return "{\n  \"version\": 1,\n  \"hooks\": {\n" + entry(eventStart) + ",\n" + entry(eventEnd) + "\n  }\n}\n"
}

func opencodePlugin(_ agent, program string) string {
	return `// Tells agtree when a turn starts and ends. Remove it with: agtree hook uninstall opencode
import { spawnSync } from "node:child_process";

const agtree = ` + quote(program) + `;
const record = (event) => void spawnSync(agtree, ["hook", "--event", event], { stdio: "ignore" });
// A subagent's message comes in the middle of the user's turn, and starts none.
const subagents = new Set();

export const Agtree = async () => ({
  "chat.message": async ({ sessionID }) => {
    if (!subagents.has(sessionID)) record("start");
  },
  event: async ({ event: { type, properties } }) => {
    if (type === "session.created" && properties?.info?.parentID) subagents.add(properties.info.id);
    if (type === "session.status" && properties?.status?.type === "idle" && !subagents.has(properties.sessionID)) record("end");
  },
});
`
}
