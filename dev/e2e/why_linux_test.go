package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

func TestWhatWhyTells(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"a chain of waits, to its cause": func(s *stage.Stage) {
			const lock = `import fcntl; lock = open("lock", "w"); fcntl.flock(lock, fcntl.LOCK_EX)` + "\n"
			users(s, "holder", lock+"ready(); time.sleep(600)")
			users(s, "database", strings.Replace(server, "while True: held.append(server.accept())", "c = server.accept()\n"+lock, 1))
			scriptedAgent(s, shellTool("job", python(s, "hung", clientOf("database"))+" | cat; :"))
			job, cause := awaitProgram(s, "job"), fmt.Sprintf("python3 holder.py (pid %d) waits for a timer", awaitProgram(s, "holder").pid)
			s.Await("the whole chain", func() bool { return strings.Contains(s.Agtree("why", job.arg()).Stdout, cause) })
			s.Agtree("why", job.arg()).Want(0, "hung.py (pid", "waits for a lock on")
		},
		"files, ptys and watches": func(s *stage.Stage) {
			job := left(s, "job", `import ctypes; libc = ctypes.CDLL(None); fd = libc.inotify_init()
for i in range(7): os.makedirs(f"d/{i}"); libc.inotify_add_watch(fd, f"d/{i}".encode(), 2)
files = [open(f"small{i}", "w") for i in range(9)] + [open("large", "w")]; files[-1].truncate(30 << 20)
ptys = [os.openpty() for _ in range(3)]; ready(); idle()`)
			s.Agtree("why", job.arg()).Want(0, "files     ~/large  30M", "ptys      3", "watches   7")
		},
		"the agent's branch and pane": func(s *stage.Stage) {
			s.Write("shop/.git/HEAD", "ref: refs/heads/fix-login\n")
			s.Write("shop/agent.sh", "sleep 600 & echo $! >../job.pid; wait")
			detach(s, "cd shop; exec -a claude bash agent.sh", "TMUX=/nowhere,1,0", "TMUX_PANE=%7")
			s.Agtree("why", awaitProgram(s, "job").arg()).Want(0, "branch    fix-login", "pane      %7")
		},
		"a UDP port": func(s *stage.Stage) {
			users(s, "resolver", `u = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); u.bind(("127.0.0.1", 0))
open("resolver.port", "w").write(str(u.getsockname()[1])); ready(); idle()`)
			s.Agtree("why", portOf(s, "resolver")).Want(0, "resolver.py", "udp       "+portOf(s, "resolver"))
			s.Agtree("stop", "--yes", portOf(s, "resolver")).Want(1)
		},
		"a port in an agent's own network": func(s *stage.Stage) {
			s.Need("unshare")
			scriptedAgent(s, "tool unshare -n "+python(s, "boxed", `server = socket.create_server(("", 4141)); ready(); idle()`))
			s.Agtree("why", awaitProgram(s, "boxed").arg()).Want(0, "on :4141 in a network of its own")
			s.Agtree("why", ":4141").Want(0, "boxed.py")
		},
	})
}

func TestInsideAContainer(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"zombies that pid 1 does not reap are counted, with the cause": func(s *stage.Stage) {
			s.Need("unshare")
			neglectful := python(s, "init", `for _ in range(3): os.waitid(os.P_PID, os.fork() or os._exit(0), os.WEXITED | os.WNOWAIT)
subprocess.run("agtree ls --json; agtree doctor", shell=True)`)
			inside := s.Command(append([]string{"unshare", "-pf", "--mount-proc"}, strings.Fields(neglectful)...)...)
			s.Begin(inside)().Want(0, `"zombies": 3`, "pid 1 is python3 init.py, which has not reaped 3 zombies", "limited  zombies")
			equal(s, "whether a real init is blamed", strings.Contains(s.Agtree("ls", "--json").Stdout, "unreaped"), false)
		},
	})
}

func TestAStopSaysHowToResume(t *testing.T) {
	withStatus := func(s *stage.Stage, fields string) program {
		s.Write(".claude/sessions/other", "")
		s.Write("my shop/file", "")
		detach(s, "exec "+pythonAs(s, "claude", "agent", `import json
start = open("/proc/self/stat").read().rsplit(")")[-1].split()[19]
json.dump({"pid": os.getpid(), "procStart": start, `+fields+`}, open(f".claude/sessions/{os.getpid()}.json", "w"))
os.chdir("my shop"); ready(); idle()`))
		return awaitProgram(s, "agent")
	}
	const prompted = `"promptedAt": int(time.time() * 1000), `
	plays := map[string]func(*stage.Stage){
		"a conversation": func(s *stage.Stage) {
			agent := withStatus(s, prompted+`"sessionId": "abc-1"`)
			s.Agtree("stop", "--yes", agent.arg()).Want(0, "`cd '"+s.Home+"/my shop' && claude --resume abc-1` resumes")
		},
		"in a folder that has been removed": func(s *stage.Stage) {
			agent := withStatus(s, prompted+`"sessionId": "abc-1"`)
			s.Must(os.RemoveAll(s.Home + "/my shop"))
			s.Agtree("stop", "--yes", agent.arg()).Want(0, fmt.Sprintf("`mkdir -p '%s/my shop' && cd '%[1]s/my shop' && claude", s.Home))
		},
		"the threads of Codex, but no subagent's": func(s *stage.Stage) {
			const id = "01a2ab8f-04e7-7cf2-aaee-8c0bbebf351"
			s.Write("rollout-2026-"+id+"1.jsonl", `{"payload":{"cwd":"/shop"}}`+"\n")
			s.Write("rollout-2026-"+id+"2.jsonl", `{"payload":{"source":{"subagent":{"thread_spawn":{"parent_thread_id":"`+id+`1"}}}}}`+"\n")
			codexWith(s, `import glob; logs = [open(name) for name in glob.glob("rollout-*")]`)
			report := s.Agtree("stop", "--yes", awaitProgram(s, "agent").arg()).Want(0, "`cd /shop && codex resume "+id+"1`")
			equal(s, "the number of commands", strings.Count(report.Stdout, "resumes"), 1)
		},
	}
	for name, fields := range map[string]string{"none before a prompt": `"sessionId": "abc-1"`, "no odd id": prompted + `"sessionId": "a; rm x"`} {
		plays[name] = func(s *stage.Stage) {
			report := s.Agtree("stop", "--yes", withStatus(s, fields).arg()).Want(0)
			equal(s, "whether it gives a command", strings.Contains(report.Stdout, "resume"), false)
		}
	}
	scenes(t, plays)
}
