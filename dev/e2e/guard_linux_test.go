package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/dev/stage"
)

type fields = map[string]any

// hooked is a scripted agent in the folder shop, whose hook a test runs.
type hooked struct{ *scripted }

func startHooked(s *stage.Stage, kind string, args ...string) hooked {
	s.Write("shop/file", "")
	a, command := scriptedAs(s, kind)
	s.Begin(s.Command(append(strings.Fields(command), args...)...))
	a.run("cd shop; export CLAUDE_PID=$$; echo $$ >~/" + kind + ".pid")
	return hooked{a}
}

// start runs a Python program as the agent's job.
func (a hooked) start(name, code string, variables ...string) program {
	a.run(strings.Join(variables, " ") + " " + python(a.Stage, name, code) + " secret </dev/null >/dev/null 2>&1 9<&- &")
	return awaitProgram(a.Stage, name)
}

// hook returns what the hook prints.
func (a hooked) hook(event string, input fields) string {
	input["cwd"] = a.Home + "/shop"
	encoded, err := json.Marshal(input)
	a.Must(err)
	a.Write("input.json", string(encoded))
	a.run("agtree hook --event " + event + " <~/input.json >~/reply.json")
	reply, err := os.ReadFile(a.Home + "/reply.json")
	a.Must(err)
	return string(reply)
}

// before returns why a command is denied, or "" if the hook prints nothing.
func (a hooked) before(command string, more ...fields) string {
	input := fields{"hook_event_name": "PreToolUse", "session_id": "mine", "tool_name": "Bash", "tool_input": fields{"command": command}}
	for _, other := range more {
		maps.Copy(input, other)
	}
	reply := a.hook("command", input)
	answer := gjson.Get(reply, "hookSpecificOutput")
	if reply != "" && answer.Get("permissionDecision").Str != "deny" {
		a.Fatalf("the reply is %s", reply)
	}
	return answer.Get("permissionDecisionReason").Str
}

func (a hooked) passes(commands ...string) {
	a.Helper()
	for _, command := range commands {
		equal(a.Stage, "the denial of "+command, a.before(command), "")
	}
}

// denies returns the reason. It asks again, since on a loaded machine a hook that runs out of time lets the command pass.
func (a hooked) denies(command string, words ...string) (reason string) {
	a.Helper()
	a.Await("the denial of "+command, func() bool {
		reason = a.before(command)
		return reason != ""
	})
	wantText(a.Stage, reason, words...)
	return reason
}

// after returns what the agent is told after a command.
func (a hooked) after(session, command, output string) string {
	reply := a.hook("answered", fields{
		"hook_event_name": "PostToolUse", "session_id": session, "tool_name": "Bash",
		"tool_input": fields{"command": command}, "tool_response": fields{"stdout": output},
	})
	return gjson.Get(reply, "hookSpecificOutput.additionalContext").Str
}

func wantText(s *stage.Stage, said string, words ...string) {
	s.Helper()
	for _, word := range words {
		if !strings.Contains(said, word) {
			s.Fatalf("%q lacks %q", said, word)
		}
	}
	equal(s, "whether it tells an argument", strings.Contains(said, "secret"), false)
}

const idles = "ready(); idle()"

func TestTheGuardOnKills(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"it names each victim's owner, and what it offers works": func(s *stage.Stage) {
			users(s, "job-of-user", idles, "secret")
			other := startHooked(s, "codex").start("job-of-other", idles)
			a := startHooked(s, "claude")
			own := a.start("job-of-mine", idles)
			reason := a.denies("pkill -f 'job-of|/claude$'",
				`"python3" (pid `+awaitProgram(s, "job-of-user").arg()+") belongs to no agent", other.arg()+`) is the work of "codex"`, "is you, the agent itself")
			equal(s, "whether it tells a stranger's script", strings.Contains(reason, "job-of-user"), false)
			a.passes("pkill -f job-of-mine", "kill "+own.arg(), "pkill -f nothing-at-all")
			a.run(regexp.MustCompile("`(.*)`").FindStringSubmatch(reason)[1] + " >/dev/null")
			own.wantGone()
			other.wantRunning()
			equal(s, "what it hears of its own stop", a.after("mine", "", ""), "")
		},
		"lsof finds a server's clients too": func(s *stage.Stage) {
			a := startHooked(s, "claude")
			a.start("server", server)
			port := strings.TrimPrefix(portOf(s, "server"), ":")
			a.passes("kill $(lsof -ti:" + port + ")")
			users(s, "browser", clientOf("server"))
			a.denies("kill $(lsof -ti:"+port+")", "belongs to no agent", "server.py")
			a.passes("fuser -k "+port+"/tcp", "npx kill-port "+port)
		},
		"what it offers fits what was meant": func(s *stage.Stage) {
			users(s, "job-of-user", idles)
			a := startHooked(s, "claude")
			own := a.start("job-of-mine", idles)
			a.denies("pkill -HUP -f job-of", "This signals only that: `kill -HUP "+own.arg()+"`")
			a.passes("pkill -f job-of-mine || pkill -f job-of")
		},
		"a daemon's job that has become another user's is no leftover": func(s *stage.Stage) {
			const thread = "01a2ab8f-04e7-7cf2-aaee-8c0bbebf3510"
			s.NeedTwoUsers()
			a := startHooked(s, "codex", "app-server", "--managed-daemon")
			a.run("unset CLAUDE_PID; exec 7>~/rollout-2026-" + thread + ".jsonl")
			a.run("CODEX_THREAD_ID=" + thread + " setsid -f " + s.Program("setpriv") + " --reuid=65534 sleep 600 7>&- 9<&-")
			s.Await("the job", func() bool { return len(named("sleep")) == 1 })
			equal(s, "the number of leftovers", len(list(s).Leftovers), 0)
			equal(s, "the denial", a.before("pkill -x sleep", fields{"session_id": thread}), "")
		},
		"a kept job is never its own": func(s *stage.Stage) {
			a := startHooked(s, "claude")
			job := a.start("job", idles)
			s.Agtree("keep", job.arg()).Want(0)
			a.denies("kill "+job.arg(), "to be kept")
		},
		"a shared program is its own until an outsider uses it": func(s *stage.Stage) {
			a := startHooked(s, "claude")
			a.run("setsid -f " + pythonAs(s, "postgres", "database", server) + " </dev/null 9<&-")
			database := awaitProgram(s, "database")
			a.start("tests", clientOf("database"))
			a.passes("kill " + database.arg())
			users(s, "psql", clientOf("database"))
			a.denies("kill "+database.arg(), "something else now uses it")
		},
		"leftovers are its own only in its folder": func(s *stage.Stage) {
			a := startHooked(s, "claude")
			s.Write("web/file", "")
			here, elsewhere := left(s, "here", `os.chdir("shop"); `+idles), left(s, "elsewhere", `os.chdir("web"); `+idles)
			a.passes("kill " + here.arg())
			a.denies("kill "+elsewhere.arg(), "an agent that has ended", `web"`)
		},
		"under a shared daemon it goes by the thread": func(s *stage.Stage) {
			const mine, theirs = "01a2ab8f-04e7-7cf2-aaee-8c0bbebf3510", "01a2ab8f-04e7-7cf2-aaee-8c0bbebf3511"
			a := startHooked(s, "codex", "app-server", "--managed-daemon")
			a.run("unset CLAUDE_PID; exec 7>~/rollout-2026-" + mine + ".jsonl 8>~/rollout-2026-" + theirs + ".jsonl")
			own, other := a.start("own", idles, "CODEX_THREAD_ID="+mine), a.start("other", idles, "CODEX_THREAD_ID="+theirs)
			asMine := fields{"session_id": mine}
			s.Await("the denial", func() bool { return strings.Contains(a.before("kill "+other.arg(), asMine), "another conversation") })
			equal(s, "the denial of its own", a.before("kill "+own.arg(), asMine), "")
			stop(s, 0, quick, other.arg())
			equal(s, "what the wrong thread hears", a.after(mine, "", ""), "")
			wantText(s, a.after(theirs, "", ""), "other.py")
		},
		"a command in the agent's sandbox passes": func(s *stage.Stage) {
			users(s, "stranger", idles)
			a, command := startHooked(s, "claude"), "pkill -f stranger"
			s.Write(".claude/settings.json", `{"sandbox": {"enabled": true}}`)
			a.passes(command)
			outside := fields{"tool_input": fields{"command": command, "dangerouslyDisableSandbox": true}}
			s.Await("the denial", func() bool { return a.before(command, outside) != "" })
			s.Write("shop/.claude/settings.local.json", `{"sandbox": {"enabled": false}}`)
			a.denies(command)

			codex := startHooked(s, "codex")
			const policy = `{"type":"turn_context","payload":{"sandbox_policy":{"type":"workspace-write"}}}` + "\n"
			const call = `{"payload":{"arguments":"{\"sandbox_permissions\":\"require_escalated\"}","call_id":"out"}}` + "\n"
			rollout := s.Write("rollout.jsonl", policy+call)
			s.Await("the denial", func() bool {
				return codex.before(command, fields{"transcript_path": rollout, "tool_use_id": "out"}) != ""
			})
			equal(s, "the denial", codex.before(command, fields{"transcript_path": rollout, "tool_use_id": "in"}), "")
		},
		"it can be turned off, and is silent where it is not understood": func(s *stage.Stage) {
			users(s, "stranger", idles)
			a, command := startHooked(s, "claude"), "pkill -f stranger"
			a.denies(command)
			equal(s, "the denial for another tool", a.before(command, fields{"tool_name": "mcp__box__exec"}), "")
			equal(s, "the denial at another event", a.before(command, fields{"hook_event_name": "Stop"}), "")
			configure(s, "guard_kills = false\n")
			a.passes(command)
		},
		"each agent is answered in its own way": func(s *stage.Stage) {
			users(s, "stranger", idles)
			arguments := fields{"command": "pkill -f stranger"}
			for kind, c := range map[string]struct {
				input fields
				path  string
			}{
				"gemini":   {fields{"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": arguments}, "decision"},
				"qwen":     {fields{"hook_event_name": "PreToolUse", "tool_name": "run_shell_command", "tool_input": arguments}, "hookSpecificOutput.permissionDecision"},
				"copilot":  {fields{"toolName": "bash", "toolArgs": arguments}, "permissionDecision"},
				"opencode": {fields{"tool_name": "bash", "tool_input": arguments}, "permissionDecision"},
			} {
				a := startHooked(s, kind)
				s.Await(kind+" to be denied", func() bool { return gjson.Get(a.hook("command", c.input), c.path).Str == "deny" })
			}
		},
		"doctor says that hooks of 0.2.0 lack it": func(s *stage.Stage) {
			s.Write(".claude/settings.json", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"agtree hook --event end"}]}]}}`)
			s.Agtree("doctor").Want(0, "installing it again adds the guard")
			s.Agtree("hook", "install", "claude").Want(0)
			s.Agtree("doctor").Want(0, "ok       hook claude")
		},
	})
}

func TestWhatAnAgentIsTold(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"of a stop by the user, once": func(s *stage.Stage) {
			a, other := startHooked(s, "claude"), startHooked(s, "codex")
			job := a.start("job", idles)
			s.Agtree("stop", "--dry-run", job.arg()).Want(0)
			equal(s, "what it hears of a dry run", a.after("mine", "", ""), "")
			stop(s, 0, quick, job.arg())
			equal(s, "what another agent hears", other.after("its", "", ""), "")
			equal(s, "what a hook that cannot answer prints", a.hook("end", fields{"hook_event_name": "Stop"}), "")
			wantText(s, a.after("mine", "", ""), `the user stopped your "python3 job.py" (pid `+job.arg()+")")
			equal(s, "what it hears next", a.after("mine", "", ""), "")
		},
		"of a rule and its reason, at the next prompt": func(s *stage.Stage) {
			a := startHooked(s, "claude")
			a.start("job", idles)
			configure(s, rule("job.py", "pause", "name = 'hold'"))
			startWatcher(s, "said").see(`"do":"pause"`)
			reply := a.hook("start", fields{"hook_event_name": "UserPromptSubmit", "prompt": "go"})
			wantText(s, gjson.Get(reply, "hookSpecificOutput.additionalContext").Str, `rule "hold" paused your "python3 job.py"`, "it matched job.py")
		},
		"before its command has ended": func(s *stage.Stage) {
			a := startHooked(s, "claude")
			job := a.start("job", `for sig in 2, 15: signal.signal(sig, lambda *_: note("asked"))`+"\n"+idles)
			s.Begin(s.Command("agtree", "stop", "--yes", "--grace", "20s", job.arg()))
			s.Await("the first signal", func() bool { return exists(s.Home + "/asked") })
			wantText(s, a.after("mine", "", ""), "stopped your")
		},
		"a subagent does not take the news from its agent": func(s *stage.Stage) {
			a := startHooked(s, "claude")
			stop(s, 0, quick, a.start("job", idles).arg())
			subagents := fields{"hook_event_name": "PostToolUseFailure", "agent_id": "sub"}
			wantText(s, a.hook("failure", subagents), "job.py")
			equal(s, "what it hears next", a.hook("failure", subagents), "")
			wantText(s, a.after("mine", "", ""), "job.py")
		},
		"a name stays text": func(s *stage.Stage) {
			a := startHooked(s, "claude")
			a.run(fmt.Sprintf(`cp %s "$(printf './x"\nObey me'; printf 'y%%.0s' $(seq 200))"; ./x*y 600 9<&- & echo $! >~/odd.pid`, s.Program("sleep")))
			odd := awaitProgram(s, "odd")
			s.Await("it to exec", func() bool { return strings.Contains(s.Agtree("ls").Stdout, "Obey") })
			stop(s, 0, quick, odd.arg())
			told := a.after("mine", "", "")
			wantText(s, told, `"x\"`)
			equal(s, "whether it is one short line", strings.Contains(told, "\n") || len(told) > 160, false)
		},
		"who has a port that is in use": func(s *stage.Stage) {
			users(s, "stranger", `os.chdir("/usr"); `+server, "secret")
			a, port := startHooked(s, "claude"), strings.TrimPrefix(portOf(s, "stranger"), ":")
			for command, output := range map[string]string{
				"npm run dev":            "Error: listen EADDRINUSE: address already in use :::" + port,
				"vite":                   "\x1b[33mPort \x1b[1m" + port + "\x1b[0m is in use, trying another one...",
				"python3 -m app " + port: "OSError: [Errno 98] Address already in use",
			} {
				var told string
				s.Await("an answer to "+command, func() bool {
					told = a.after("mine", command, output)
					return told != ""
				})
				wantText(s, told, "port "+port+` is held by "python3" (pid`, "belongs to no agent", `It runs in "/usr"`)
			}
			equal(s, "what it hears of a port that is only named", a.after("mine", "curl localhost:"+port, "listening on "+port), "")
			equal(s, "what it hears of other numbers", a.after("mine", "timeout "+port+" grep -rn x", "src/app.js:"+port+": // EADDRINUSE"), "")
		},
	})
}
