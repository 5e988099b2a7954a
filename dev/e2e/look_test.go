package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

// nextTick waits until what starts next is younger than all before it, by the kernel's coarse count.
func nextTick() { time.Sleep(25 * time.Millisecond) }

func TestMembership(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"seen survives a restart of agtree": func(s *stage.Stage) {
			s.Start(claude("agent", unmarked(proc{Name: "parent", Children: []proc{session(proc{Name: "job"})}})))
			list(s)
			s.Kill("parent")
			equal(s, "its evidence", find(s, only(s, list(s).Agents).Processes, "job").Evidence, "seen")
			s.Kill("agent")
			equal(s, "its origin", only(s, list(s).Leftovers).PID, s.PID("agent"))
			stop(s, 0, patient, "--leftovers")
			s.Gone("job")
			s.Agtree("stop", "--yes", "--leftovers").Want(0, "nothing to stop")
		},
		"a --pid root is not remembered": func(s *stage.Stage) {
			s.Start(proc{Name: "root", Children: []proc{{Name: "job"}}})
			find(s, only(s, list(s, "--pid", s.Arg("root")).Agents).Processes, "job")
			s.Kill("root")
			equal(s, "the leftovers", len(list(s).Leftovers), 0)
		},
		"an unmarked orphan in a tool's session": func(s *stage.Stage) {
			s.Start(claude("agent", session(proc{Name: "tool", Children: []proc{orphan(unmarked(proc{Name: "job"}))}})))
			nextTick() // the session of one that is as young as the scan proves nothing
			equal(s, "its evidence", find(s, only(s, list(s).Agents).Processes, "job").Evidence, "group")
			stop(s, 0, patient, s.Arg("agent"))
			s.Gone("job")
		},
		"an orphan goes to a subreaper": func(s *stage.Stage) {
			s.Start(with(witness("reaper", claude("agent", orphan(proc{Name: "job"}))), func(p *proc) { p.Subreaper = true }))
			equal(s, "its parent", stage.Stat(s.PID("job"), 4), s.Arg("reaper"))
			stop(s, 0, patient, s.Arg("agent"))
			s.Gone("job")
			s.Untouched("reaper")
		},
		"a kind's marker makes a suspect": func(s *stage.Stage) {
			gemini := func(name string) proc {
				job := with(witness(name+"-job"), func(p *proc) { p.Env = []string{"GEMINI_CLI=1"} })
				return running(proc{Name: name, Children: []proc{orphan(session(job))}}, "gemini")
			}
			s.Start(gemini("first"))
			nextTick()
			s.Start(gemini("second"))
			l := list(s)
			equal(s, "with one older agent, the evidence", find(s, l.Agents[0].Processes, "first-job").Evidence, "suspect")
			find(s, only(s, l.Suspects).Processes, "second-job")
			stop(s, 0, quick, "--suspects", s.Arg("first"))
			s.Gone("first-job")
			equal(s, "its fate", find(s, stop(s, 0, quick, s.Arg("second")).Processes, "second-job").Fate, "suspect")
			stop(s, 0, quick, "--leftovers")
			s.Untouched("second-job")
			stop(s, 0, quick, "--leftovers", "--suspects")
			s.Gone("second-job")
		},
		"a marker that names a living stranger is no leftover": func(s *stage.Stage) {
			s.Start(with(witness("unknown", orphan(session(witness("job")))), func(p *proc) { p.Marks = true }))
			equal(s, "the leftovers", len(list(s).Leftovers), 0)
		},
		"a running agent is never a leftover": func(s *stage.Stage) {
			inner := running(witness("inner", witness("its-tool")), "codex")
			s.Start(claude("outer", proc{Name: "shell", Children: []proc{inner}}))
			s.Kill("outer")
			stop(s, 0, patient, "--leftovers")
			s.Gone("shell")
			s.Untouched("inner", "its-tool")
		},
		"a Codex console leaves its daemon": func(s *stage.Stage) {
			tool := func(name, thread string) proc {
				return with(session(witness(name)), func(p *proc) { p.Env = []string{"CODEX_THREAD_ID=" + thread} })
			}
			daemon := session(running(witness("daemon", tool("one", "aaa-1"), tool("two", "bbb-2"), orphan(tool("job", "aaa-1"))), "codex", "app-server", "--managed-daemon"))
			s.Start(running(proc{Name: "console", Children: []proc{daemon}}, "codex"))
			s.Agtree("probe", s.Arg("console")).Want(3, "unknown", "codex-daemon")
			s.Agtree("stop", "--yes", s.Arg("console")).Want(0, "keep running", "agtree stop "+s.Arg("daemon"))
			s.Untouched("daemon", "one", "two", "job")
			stop(s, 0, quick, "thread:aaa-1")
			s.Gone("console", "one", "job")
			s.Untouched("daemon", "two")
		},
		"the config adds an agent and a spared daemon": func(s *stage.Stage) {
			s.Write(".config/agtree/config.toml", "[[agent]]\nkind = 'mybot'\nprograms = ['mybot']\n[[spare]]\nname = 'cache'\nprograms = ['cached']\n")
			s.Start(proc{Name: "mybot", Children: []proc{witness("cached"), {Name: "tool"}}})
			equal(s, "its kind", only(s, list(s).Agents).Kind, "mybot")
			s.Agtree("__complete", "stop", "").Want(0, s.Arg("mybot")+"\tmybot")
			stop(s, 0, patient, s.Arg("mybot"))
			s.Gone("tool")
			s.Untouched("cached")
			s.Write(".config/agtree/config.toml", "\n\ngrace = 5\n")
			s.Agtree("ls").Want(2, "line 3")
		},
		"hostile names make one clean row each": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "odd", Title: "a) b (c\n", Argv: []string{"\x1b[2J漢字\nx", "\u202e\u009b" + strings.Repeat("long ", 999)}}))
			find(s, only(s, list(s).Agents).Processes, "odd")
			out := s.Agtree("ls").Want(0, "?[2J漢字 x").Stdout
			equal(s, "the lines", strings.Count(out, "\n"), 3)
			equal(s, "whether controls got through", strings.ContainsAny(out+s.Agtree("ls", "--json").Stdout, "\x1b\u202e\u009b") || len(out) > 500, false)
			equal(s, "the console, when piped", s.Agtree().Want(0).Stdout[:20], out[:20])
			console(s).See(`^│ +└─ \?\[2J漢字 x .*… ● live +\d+ `)
		},
	})
}

func TestVerdicts(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"probe": func(s *stage.Stage) {
			s.Start(proc{Name: "root", Children: []proc{{Name: "old"}, {Name: "dead", Zombie: true}, cued(proc{Name: "new"})}})
			s.Agtree("probe", s.Arg("root")).Want(1, "live ")
			nextTick()
			since := time.Now().Format(time.RFC3339Nano)
			s.Agtree("probe", s.Arg("root"), "--since", since).Want(0, "settled ")
			s.Agtree("probe", s.Arg("root"), "--since", "1h", "--json").Want(1, `"turn_source": "since"`)
			s.Signal("root", syscall.SIGUSR1)
			s.PID("new")
			s.Agtree("probe", s.Arg("root"), "--since", since, "--wait", "50ms").Want(1, "new started after")
			wait := s.Begin(s.Command("agtree", "probe", s.Arg("root"), "--since", since, "--wait", "1m"))
			s.Kill("new")
			wait().Want(0, "settled ")
			for _, root := range []string{"0", "-1", "30000", s.Arg("dead"), s.Arg("root") + "@1"} {
				s.Agtree("probe", root).Want(3, "unknown ")
			}
			s.Agtree("probe", s.Arg("root"), "--since", "noon").Want(2, "is not a time")
		},
		"the agtree that asks does not count": func(s *stage.Stage) {
			s.Begin(s.Command("sh", s.Write("claude", `sh -c "agtree probe $$; true"`)))().Want(0, "settled ")
		},
		"a status file starts the turn, in CLAUDE_CONFIG_DIR": func(s *stage.Stage) {
			agent := claude("agent", session(proc{Name: "dev"}), cued(proc{Name: "server", Piped: true}))
			s.Start(with(agent, func(p *proc) { p.Env = []string{"CLAUDE_CONFIG_DIR=" + s.Home + "/elsewhere"} }))
			nextTick()
			status := func(start string) {
				s.Write("elsewhere/sessions/"+s.Arg("agent")+".json", fmt.Sprintf(`{"procStart":%q,"status":"waiting","promptedAt":%d}`, start, time.Now().UnixMilli()))
			}
			status("1")
			equal(s, "with a stale file, the source", only(s, list(s).Agents).TurnSource, "agent-start")
			status(stage.Stat(s.PID("agent"), 22))
			s.Signal("agent", syscall.SIGUSR1)
			s.PID("server")
			a := only(s, list(s).Agents)
			equal(s, "the agent", fmt.Sprint([]string{a.Verdict, a.TurnSource, a.Status, find(s, a.Processes, "server").Mark}), "[settled status-file waiting for you service]")
		},
		"a hook starts the turn": func(s *stage.Stage) {
			script := `sleep 100 & sleep 0.03
				echo '{"hook_event_name":"AfterAgent"}' | agtree hook; echo '{"hook_event_name":"PreToolUse"}' | agtree hook
				echo '{"stopReason":"end_turn"}' | agtree hook; echo garbage | agtree hook
				agtree probe $$ >before
				echo '{"hook_event_name":"BeforeAgent","prompt":"hi"}' | agtree hook
				agtree probe $$ >after; cat before after`
			out := s.Begin(s.Command("sh", s.Write("gemini", script)))().Want(0, "by its hook").Stdout
			equal(s, "the verdicts", strings.HasPrefix(out, "live ") && strings.Contains(out, "\nsettled "), true)
		},
		"a hook is silent and exits 0, whatever happens": func(s *stage.Stage) {
			s.Write(".config/agtree/config.toml", "broken")
			neverEnds, writer, err := os.Pipe()
			s.Must(err)
			for i, args := range [][]string{{}, {"--bogus"}, {"--event"}, {"--event", "start", "extra"}, {"--event=start"}} {
				cmd := s.Command(slices.Concat([]string{"XDG_STATE_HOME=/dev/null/" + strconv.Itoa(i), "agtree", "hook"}, args)...)
				if cmd.Stdin = strings.NewReader("{\x00"); i == 0 {
					cmd.Stdin = neverEnds
				}
				r := s.Begin(cmd)().Want(0)
				equal(s, "its output", r.Stdout+r.Stderr, "")
			}
			s.Must(writer.Close())
		},
		"hooks install and uninstall": func(s *stage.Stage) {
			for _, kind := range []string{"claude", "codex", "gemini", "qwen", "copilot", "opencode"} {
				s.Agtree("hook", "install", kind, "--dry-run").Want(0, "Would write", "--event")
				s.Agtree("hook", "uninstall", kind).Want(0, "Nothing to do")
				s.Agtree("hook", "install", kind).Want(0, "Installed")
				s.Agtree("hook", "install", kind).Want(0, "Nothing to do")
				s.Agtree("doctor").Want(0, "ok       hook "+kind)
				s.Agtree("hook", "uninstall", kind).Want(0, "Removed")
			}
			s.Agtree("hook", "install", "vim").Want(2, "choose from")
		},
	})
}
