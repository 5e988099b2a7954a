package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

// hookCalls are what Claude Code gives its hook. No process is called absent, so those kills pass after a whole search.
var hookCalls = []struct{ name, event, input string }{
	{"at a prompt", "start", `{"hook_event_name":"UserPromptSubmit","prompt":"go"}`},
	{"after a command", "answered", `{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":{"stdout":"ok"}}`},
	{"before a command that kills nothing", "command", beforeCommand(`git commit -m 'kill the bug'`)},
	{"before pkill -f", "command", beforeCommand("pkill -f absent")},
	{"before kill $(lsof -ti:PORT)", "command", beforeCommand("kill $(lsof -ti:9)")},
}

func beforeCommand(command string) string {
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":%q}}`, command)
}

// hooks measures each call of the hook among 1,000 processes, as the mean of many that one agent makes.
func hooks(s *stage.Stage) {
	const calls = 101
	populate(s, mixed(1000))
	for _, call := range hookCalls {
		input := s.Write("input.json", call.input)
		line := call.name + ":"
		for _, build := range append([]string{"agtree"}, strings.FieldsFunc(*builds, func(r rune) bool { return r == ',' })...) {
			script := s.Write("claude", fmt.Sprintf("for i in $(seq %d); do %s hook --event %s <%s; done", calls, build, call.event, input))
			line += fmt.Sprintf("  %s %.1f ms", build, ms(timeCommand(s, *rounds, "sh", script)/time.Duration(calls)))
		}
		fmt.Println(line)
	}
}
