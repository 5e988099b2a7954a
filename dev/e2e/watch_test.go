package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/agtree/agtree/dev/stage"
)

// watcher is `agtree watch --json`, with its output in files.
type watcher struct {
	*stage.Stage
	cmd  *exec.Cmd
	name string
	wait func() stage.Result
}

func rule(when, do string, more ...string) string {
	return fmt.Sprintf("[[rule]]\nwhen = %q\ndo = %q\n%s\n", when, do, strings.Join(more, "\n"))
}

func configure(s *stage.Stage, rules ...string) {
	next := s.Write(".config/agtree/next", "grace = '50ms'\nkill_grace = '50ms'\nbudget = '20s'\n"+strings.Join(rules, ""))
	s.Must(os.Rename(next, filepath.Dir(next)+"/config.toml"))
}

func startWatcher(s *stage.Stage, name string, args ...string) *watcher {
	s.Write(name, "")
	cmd := s.Command(append([]string{"sh", "-c", `exec agtree watch --json --interval 100ms "$@" >>"$0" 2>&1`, name}, args...)...)
	return &watcher{s, cmd, name, s.Begin(cmd)}
}

func (w *watcher) output() string {
	text, _ := os.ReadFile(w.Home + "/" + w.name)
	return string(text)
}

func (w *watcher) see(texts ...string) {
	w.Helper()
	for _, text := range texts {
		w.Await(text+" from the watcher", func() bool { return strings.Contains(w.output(), text) })
	}
}

// passes returns once a rule on leftovers has had its turn with all that is there now.
func (w *watcher) passes() {
	name := fmt.Sprint("canary", time.Now().UnixNano())
	w.Start(with(proc{Name: name}, func(p *proc) { p.Env = []string{"CLAUDE_PID=30000"} }))
	w.AwaitGone(name)
}

func TestWatch(t *testing.T) {
	left := func(children ...proc) proc {
		return with(claude("gone", children...), func(p *proc) { p.Exits = true })
	}
	leave := func(s *stage.Stage, children ...proc) {
		s.Start(left(children...))
		s.AwaitGone("gone")
	}
	scenes(t, map[string]func(*stage.Stage){
		"with no rule it tells, tags and records, and stops nothing": func(s *stage.Stage) {
			s.Start(claude("agent", orphan(running(witness("job"), "job", "secret"))))
			w := startWatcher(s, "out")
			w.see(`"event":"agent-started"`)
			limits, _ := os.ReadFile(fmt.Sprintf("/proc/%d/limits", s.PID("job")))
			equal(s, "whether it is tagged", regexp.MustCompile(`Max file locks +\d{18}`).Match(limits), true)
			s.Kill("agent")
			w.see(`"event":"agent-exited"`, `"event":"leftover"`)
			s.Await("history", func() bool { return strings.Contains(s.Agtree("history").Stdout, "claude") })
			s.Must(w.cmd.Process.Kill())
			equal(s, "whether history has an argument", strings.Contains(s.Agtree("history", "--json").Want(0, "peak_programs").Stdout, "secret"), false)
			t := console(s)
			t.See(`job`)
			t.Type("H")
			t.See(`PEAK`, `peak .* \d+:\d+: `)
			s.Untouched("job")
		},
		"a rule acts only on proof": func(s *stage.Stage) {
			server := with(witness("server"), func(p *proc) { p.Listen = "127.0.0.1:3000" })
			s.Start(claude("agent", session(proc{Name: "plain"}), session(running(witness("spared"), "ssh-agent")), session(witness("wrapper", server)),
				session(witness("kept", witness("kept-child"))), session(proc{Name: "shell", Children: []proc{stubborn(running(proc{Name: "inner"}, "codex"))}})))
			s.Start(with(witness("suspect"), func(p *proc) { p.Env = []string{"GEMINI_CLI=1"} }))
			conn, err := net.Dial("tcp", "127.0.0.1:3000")
			s.Must(err)
			s.Agtree("keep", s.Arg("kept")).Want(0)
			s.Kill("agent")
			configure(s, rule("leftover", "stop", "name = 'tidy'"))
			w := startWatcher(s, "out")
			s.AwaitGone("plain", "shell")
			w.passes()
			s.Untouched("spared", "wrapper", "server", "kept", "kept-child", "inner", "suspect")
			s.Agtree("log", "--json").Want(0, `"cause": "rule tidy"`, `"cwd": "/`)
			s.Must(conn.Close())
			s.Agtree("keep", "--off", s.Arg("kept")).Want(0)
			s.AwaitGone("wrapper", "server", "kept", "kept-child")
		},
		"nor on what a process that it leaves would die with": func(s *stage.Stage) {
			s.Need("bash")
			s.Need("perl")
			leftover := func(script string) {
				s.Begin(s.Command("env", "CLAUDE_PID=4000000", "setsid", "-f", "bash", "-c", "exec >/dev/null 2>&1 </dev/null; "+script))
			}
			leftover(`cp "$(command -v sleep)" ssh-agent; ./ssh-agent 600 | cat &`)
			leftover(`trap "kill 0" EXIT; cp "$(command -v sleep)" gpg-agent; (./gpg-agent 600 &); sleep 601; :`)
			leftover(`sleep 602 | perl -e '$| = 1; while (1) { print 1; select undef, undef, undef, .05 }' &`)
			leftover(`perl -MSocket -e 'socket S, AF_INET, SOCK_DGRAM, 0; while (1) { send S, 1, 0, pack_sockaddr_in 9, INADDR_LOOPBACK; select undef, undef, undef, .4 }' udp &`)
			staying := []string{"ssh-agent 600", "cat\n", "gpg-agent 600", "sleep 601", "sleep 602", "print 1", " udp"}
			s.Await("the scene", func() bool {
				listed := s.Agtree("ls", "--flat", "--json").Stdout
				return strings.Contains(listed, `"program": "ssh-agent"`) && strings.Contains(listed, `"program": "gpg-agent"`)
			})
			leave(s, listening(proc{Name: "plain"}, "127.0.0.1:3000"))
			configure(s, rule("leftover quiet:2s", "stop"))
			w := startWatcher(s, "out")
			s.AwaitGone("plain")
			w.see(`"event":"stop"`)
			running, _ := s.Command("sh", "-c", `for p in /proc/[0-9]*; do xargs -0 <$p/cmdline; done`).Output()
			for _, command := range staying {
				equal(s, command+" runs", strings.Contains(string(running), command), true)
			}
		},
		"nor on what is in doubt": func(s *stage.Stage) {
			leave(s, witness("job"))
			s.Agtree("keep", strconv.Itoa(os.Getpid())).Want(0)
			kept, _ := filepath.Glob(s.Home + "/.local/state/agtree/kept/*")
			s.Must(os.WriteFile(kept[0], []byte("{torn"), 0o600))
			configure(s, rule("leftover", "stop"), rule("leftover job", "run", "command = ['true']", "for = '500ms'"))
			startWatcher(s, "out").see(`"do":"run"`)
			s.Untouched("job")
			s.Must(os.Remove(kept[0]))
			s.AwaitGone("job")
		},
		"--dry-run, a second watcher, and its taking over": func(s *stage.Stage) {
			first := startWatcher(s, "first")
			s.Await("the first to lead", func() bool { return exists(s.Home + "/.local/state/agtree/watch") })
			s.Start(stubborn(claude("agent")))
			first.see("agent-started")
			s.Must(first.cmd.Process.Signal(syscall.SIGSTOP))
			configure(s, rule("leftover", "stop"))
			leave(s, witness("job"))
			startWatcher(s, "dry", "--dry-run").see(`"dry_run":true`)
			second := startWatcher(s, "second")
			second.see("only watches", `"event":"leftover"`)
			s.Untouched("job")
			s.Must(first.cmd.Process.Kill())
			second.see(`"event":"stop"`)
			s.Gone("job")
		},
		"a broken config keeps the old rules, and a new spare counts": func(s *stage.Stage) {
			configure(s, rule("leftover", "stop"))
			w := startWatcher(s, "out")
			w.passes()
			configure(s, "[[rule")
			w.see("the old rules still hold")
			w.passes()
			configure(s, rule("leftover", "stop"), "[[spare]]\nname = 'mine'\nprograms = ['buildd']")
			w.see("read again")
			leave(s, witness("buildd"))
			w.passes()
			s.Untouched("buildd")
		},
		"a pause fires once": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", session(proc{Name: "tool"}))))
			configure(s, rule("tool !paused", "pause"), rule("leftover", "stop"))
			w := startWatcher(s, "out")
			w.see(`"do":"pause"`)
			awaitPaused(s, true, "tool")
			w.passes()
			s.Agtree("resume", s.Arg("tool")).Want(0)
			w.passes()
			w.passes()
			equal(s, "how often it fired", strings.Count(w.output(), `"do":"pause"`), 1)
		},
		"a command gets a hostile folder as data, and one that hangs delays no other rule": func(s *stage.Stage) {
			const folder = "a\"; $(touch x) `touch x`\n\x1b[2J"
			s.Write(folder+"/f", "")
			cmd := s.Command(s.Play(stubborn(claude("agent"))), "sh", "-c", `ln -s "$(command -v actor)" "$HOME/claude"; exec "$HOME/claude"`)
			cmd.Dir = s.Home + "/" + folder
			s.Begin(cmd)
			configure(s, rule("agent", "run", "name = 'hang'", "command = ['sh', '-c', 'sleep 600 & sleep 600']", "timeout = '1h'"),
				rule("agent", "run", "name = 'brief'", "command = ['sh', '-c', 'sleep 600; :']", "timeout = '100ms'"),
				rule("agent", "run", "command = ['dd', 'of=event']"), rule("leftover", "stop"))
			w := startWatcher(s, "out")
			w.see(`"name":"agent"`, "was killed after")
			w.passes()
			var event struct{ Agent struct{ Cwd string } }
			got, _ := os.ReadFile(s.Home + "/event")
			s.Must(json.Unmarshal(got, &event))
			equal(s, "the folder", event.Agent.Cwd, cmd.Dir)
			equal(s, "whether it was run, or printed", exists(s.Home+"/x") || strings.Contains(w.output(), "\x1b"), false)
			s.Must(w.cmd.Process.Signal(syscall.SIGTERM))
			w.wait().Want(0)
			s.Await("the commands to end", func() bool { return !strings.Contains(s.Table(), `"sleep"`) })
		},
		"a reader that stalls delays no rule": func(s *stage.Stage) {
			configure(s, rule("leftover", "stop"))
			s.Start(claude("agent", proc{Name: "crowd", Sleepers: 300})) // whose event fills a pipe
			_, stalled, err := os.Pipe()
			s.Must(err)
			cmd := s.Command("agtree", "watch", "--json", "--interval", "100ms")
			cmd.Stdout = stalled
			w := &watcher{s, cmd, "none", s.Begin(cmd)}
			w.passes()
			w.passes()
			s.Must(cmd.Process.Signal(syscall.SIGTERM))
			w.wait().Want(0)
		},
		"notify reaches a real bus, as text": func(s *stage.Stage) {
			s.Need("dbus-daemon")
			address := "unix:path=" + s.Home + "/bus"
			s.Begin(s.Command("dbus-daemon", "--nofork", "--address", address, "--config-file", s.Write("bus.conf",
				`<busconfig><listen>`+address+`</listen><policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`)))
			var conn *dbus.Conn
			s.Await("the bus", func() bool {
				conn, _ = dbus.Connect(address)
				return conn != nil
			})
			var shown atomic.Value
			s.Must(conn.ExportMethodTable(map[string]any{
				"GetCapabilities": func() ([]string, *dbus.Error) { return []string{"body-markup"}, nil },
				"Notify": func(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
					shown.Store(title + "|" + body)
					return 1, nil
				},
			}, "/org/freedesktop/Notifications", "org.freedesktop.Notifications"))
			_, err := conn.RequestName("org.freedesktop.Notifications", 0)
			s.Must(err)
			s.Must(os.Setenv("DBUS_SESSION_BUS_ADDRESS", address))
			leave(s, running(witness("job"), "<b>&job"))
			configure(s, rule("leftover", "notify"))
			startWatcher(s, "out").see(`"do":"notify"`)
			equal(s, "whether it was shown", strings.HasPrefix(fmt.Sprint(shown.Load()), "agtree: leftover|&lt;b&gt;&amp;job (pid"), true)
		},
		"without a bus it goes to tmux, as text": func(s *stage.Stage) {
			s.Need("tmux")
			s.Must(os.Setenv("TMUX_TMPDIR", s.Home))
			t := s.Terminal(200, 24, "tmux", "-f", "/dev/null", "new", "sleep 60")
			t.See(`sleep|\[0\]`)
			leave(s, running(witness("job"), "#(touch${IFS}x)%H"))
			configure(s, rule("leftover", "notify"))
			startWatcher(s, "out")
			t.See(regexp.QuoteMeta(`agtree: leftover: #(touch${IFS}x)%H (pid`))
		},
		"metrics, and nothing else": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", running(proc{Name: "tool"}, "tool", "secret"))))
			startWatcher(s, "out", "--listen", "9464").see("127.0.0.1:9464", "agent-started")
			get := func(method, path string) (int, string) {
				request, err := http.NewRequest(method, "http://127.0.0.1:9464"+path, nil)
				s.Must(err)
				response, err := http.DefaultClient.Do(request)
				s.Must(err)
				body, _ := io.ReadAll(response.Body)
				s.Must(response.Body.Close())
				return response.StatusCode, string(body)
			}
			var body string
			s.Await("the agent to be counted", func() bool {
				_, body = get(http.MethodGet, "/metrics")
				return strings.Contains(body, `agtree_agents{kind="claude",verdict="live"} 1`)
			})
			problems, err := promlint.New(strings.NewReader(body)).Lint()
			equal(s, "what promlint finds", fmt.Sprint(problems, err, strings.Contains(body, "secret")), "[] <nil> false")
			for _, request := range [][2]string{{http.MethodGet, "/"}, {http.MethodGet, "/debug/pprof/"}, {http.MethodPost, "/metrics"}} {
				status, _ := get(request[0], request[1])
				equal(s, fmt.Sprint("whether it refuses ", request), status >= 400, true)
			}
		},
		"two commands install it": func(s *stage.Stage) {
			s.Write("bin/systemctl", "#!/bin/sh\necho \"$*\" >>$HOME/calls")
			s.Must(os.Setenv("PATH", s.Home+"/bin:"+os.Getenv("PATH")))
			s.Write(".config/agtree/config.toml", "\ufeffbell = true\r\n[keys]")
			s.Agtree("config", "add", "old-leftovers").Want(0, "Added")
			s.Agtree("config", "add", "old-leftovers").Want(0, "Nothing to do")
			s.Agtree("watch", "install", "-n").Want(0, `"watch"`)
			equal(s, "whether a dry run did anything", exists(s.Home+"/calls") || exists(s.Home+"/.config/systemd"), false)
			s.Agtree("watch", "install").Want(0, "running, with 1 rule")
			s.Write("bin/systemctl", "#!/bin/sh\nexit 1")
			s.Agtree("watch", "install").Want(0, "NOT running")
			s.Agtree("doctor").Want(0, "installed, but not running")
			s.Agtree("watch", "uninstall").Want(0, "Removed")
			s.Write(".config/systemd/user/agtree.service", "[Service]")
			s.Agtree("watch", "install").Want(2, "not written by agtree")
		},
	})
}
