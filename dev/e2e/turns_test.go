package e2e

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

// hookedAgent is a scripted agent of some kind that has been prompted once, and has started a job since.
func hookedAgent(s *stage.Stage, kind string) *scripted {
	a, command := scriptedAs(s, kind)
	s.Begin(s.Command(strings.Fields(command)...))
	a.run(`echo '{"session_id":"root","prompt":"go"}' | agtree hook --event start`)
	nextTick()
	a.run("sleep 600 </dev/null &")
	nextTick()
	return a
}

func TestOnlyAPersonsPromptStartsATurn(t *testing.T) {
	const start, end = " | agtree hook --event start", " | agtree hook --event end"
	plays := map[string]func(*stage.Stage){}
	for name, c := range map[string]struct{ kind, line, want string }{
		"a second prompt":           {"claude", `echo '{"session_id":"root","prompt":"see <task-notification>"}'` + start, "settled busy"},
		"no input":                  {"claude", ":" + start, "settled busy"},
		"a notice after the turn":   {"claude", `echo '{"session_id":"root"}'` + end + `; echo '{"session_id":"root","prompt":" <task-notification>x"}'` + start, "live busy"},
		"input that is cut short":   {"claude", `echo '{"session_id":"root","pro'` + start, "live busy"},
		"a subagent of Codex":       {"codex", `echo '{"session_id":"root","prompt":"x","agent_id":"a"}'` + start, "live busy"},
		"a notice of Copilot":       {"copilot", `echo '{"prompt":"<system_notification>x"}'` + start, "live "},
		"a subagent of Copilot":     {"copilot", `echo '{"prompt":"x","agentId":"a"}'` + start, "live "},
		"a subagent of opencode":    {"opencode", `echo '{"session_id":"sub"}'` + start + `; echo '{"session_id":"sub"}'` + end, "live busy"},
		"a new session of the same": {"opencode", `echo '{"session_id":"root"}'` + end + `; echo '{"session_id":"next"}'` + start, "settled busy"},
	} {
		plays[name] = func(s *stage.Stage) {
			hookedAgent(s, c.kind).run(c.line)
			found := only(s, list(s).Agents)
			equal(s, "its verdict and status", strings.HasPrefix(found.Verdict+" "+found.Status, c.want), true)
		}
	}
	plays["an agent's hook does not wait for the others' lock"] = func(s *stage.Stage) {
		s.Need("flock")
		lock := s.Write(".local/state/agtree/lock", "")
		detach(s, fmt.Sprintf("exec flock %s sh -c 'echo $$ >holder.pid; exec sleep 600'", lock))
		holder := awaitProgram(s, "holder")
		hookedAgent(s, "claude")
		tags, _ := filepath.Glob(s.Home + "/.local/state/agtree/tags/*")
		equal(s, "whether its tag is recorded", len(tags) == 1, runtime.GOOS == "linux")
		holder.kill()
		equal(s, "its turn's source", only(s, list(s).Agents).TurnSource, "hook")
	}
	scenes(t, plays)
}
