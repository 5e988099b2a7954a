package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/model/kills"
	"github.com/agtree/agtree/proctable"
)

// Each command is run for real, with SIGSTOP, and must pause just the processes that agtree has foretold.
var realKills = map[string][]string{
	"pkill": {
		"pkill -STOP serv", "pkill -STOP -x serv", "pkill -STOP -x server", "pkill server -STOP", "pkill --signal STOP '^se.*r$'",
		"pkill -SIGSTOP -i SERVER", "pkill -stop -x 'server|worker'", "pkill -19 -f 'job.py --port 41'", "pkill -STOP -fx '.*--port 4100'",
		"pkill -STOP --full 'port [[:digit:]]{4}$'", `pkill -STOP -f 'port \d'`, `pkill -STOP -f 'port\s41\w+\>'`, `pkill -STOP -f '[\.]py two'`,
		"pkill -STOP -f 'two words'", "pkill -STOP -f 'first second'", "pkill -STOP a-very-long-program-name", "pkill -STOP -x a-very-long-pro",
		"pkill -STOP -f a-very-long-program-name", "pkill -STOP -n server", "pkill -STOP -o server", "pkill -STOP -ec -u root worker",
		"pkill -STOP -U 0,5 server", "pkill -STOP -u 5 server", "pkill -STOP -P LEADER", "pkill -STOP -g LEADER", "pkill -STOP -s LEADER worker",
		"pkill -STOP -A server", "pkill -STOP server worker", "pkill -STOP '('", "pkill -0 server",
	},
	"pgrep": {
		"kill -STOP $(pgrep -f job.py)", "pgrep -d ' ' -x worker | xargs kill -s STOP", "kill -STOP $(pgrep -a server | grep 4100 | awk '{print $1}')",
		"pgrep -l 'server|worker' | grep -v work | awk '{print $1}' | tail -n 1 | xargs kill -STOP", "kill -STOP -- -LEADER",
		`ps aux | grep 'job\.py --port\|two' | grep -v grep | awk '{print $2}' | xargs kill -STOP`,
		"ps -ef | grep -iE '[-]-PORT 4(1|2)00' | awk '{print $2}' | xargs kill -STOP", "kill -STOP $(pidof server worker)",
	},
	"killall": {
		"killall -STOP server", "killall -s STOP serv", "killall --signal=STOP -q server worker", "killall -STOP -I SERVER", "killall -STOP -r 'erv|rk'",
		"killall -STOP -u root worker", "killall -STOP -g worker", "killall -STOP a-very-long-program-name", "killall -STOP a-very-long-pro",
		"killall -STOP a-very-long-program-other", "killall -STOP -e a-very-long-program-name", "killall -STOP -r 'program-name$'", "killall -STOP a-very",
	},
	"fuser": {
		"fuser -k -STOP 4100/tcp", "fuser -STOP -k -n tcp 4100 4200", "fuser -skv -STOP 4200/udp", "fuser -k -STOP 4100/udp", "fuser -k -STOP 4300/tcp",
		"fuser -k -STOP held.log", "fuser -k -STOP link.log", "fuser -k -STOP folder", "kill -STOP $(fuser 4100/tcp 2>/dev/null)", "fuser 4100/tcp",
	},
	"lsof": {
		"kill -STOP $(lsof -ti:4100)", "kill -STOP $(lsof -t -i :4100 -sTCP:LISTEN)", "lsof -nPti tcp:4200 | xargs kill -STOP", "kill -STOP $(lsof -ti:4200)",
		"kill -STOP $(lsof -ti udp:4200)", "kill -STOP $(lsof -t -i:4100,4200)", "kill -STOP $(lsof -t -i:4150-4250)", "kill -STOP $(lsof -t -i:4100 -i:4200)",
		"kill -STOP $(lsof -tiTCP -s TCP:ESTABLISHED)", "kill -STOP $(lsof -t -i4TCP:4100)", "kill -STOP $(lsof -t -i6:4100)", "kill -STOP $(lsof -ti:4300)",
		"kill -STOP $(lsof -t held.log)", "lsof -i:4100 | grep LISTEN | awk '{print $2}' | xargs kill -STOP",
		"lsof -i :4100 | tail -n +2 | awk '{print $2}' | sort -u | xargs kill -STOP", "kill -STOP $(lsof -ti:4100 | head -n 1)",
	},
}

// castForKills starts programs of several names, arguments, sockets and files, and returns the one that leads a family.
func castForKills(s *stage.Stage) (leader program) {
	s.Write("folder/file", "")
	s.Must(os.Symlink(s.Write("held.log", ""), s.Home+"/link.log"))
	python(s, "job", `open("/proc/self/comm", "w").write(os.environ["AS"][:15]); exec(os.environ["DO"]); ready(os.environ["ID"]); idle()`)
	command := func(name, args string) string {
		return fmt.Sprintf("PYTHONEXECUTABLE=%s exec -a %s python3 %s/job.py %s", s.Program("python3"), name, s.Home, args)
	}
	start := func(id, name, args, code string) program {
		detach(s, command(name, args), "ID="+id, "AS="+name, "DO="+code)
		defer nextTick()
		return awaitProgram(s, id)
	}
	start("first", "server", "--port 4100", `tcp = socket.create_server(("127.0.0.1", 4100))`)
	start("second", "server", "--port 4200", `tcp = socket.create_server(("127.0.0.1", 4200))`)
	start("client", "browser", "two words", `c = socket.create_connection(("127.0.0.1", 4100)); log = open("held.log")`)
	start("udp", "Server", "$'first\\nsecond'", `udp = socket.socket(type=socket.SOCK_DGRAM); udp.bind(("127.0.0.1", 4200))`)
	start("long", "a-very-long-program-name", "", `os.chdir("folder")`)
	return start("family", "worker", "", `os.fork() or (open("/proc/self/comm", "w").write("child"), ready("child"), idle()); until("child.pid")`)
}

func foretell(s *stage.Stage, command string) []int {
	snapshot, err := proctable.NewReader(proctable.Options{}).Snapshot()
	s.Must(err)
	facts := kills.Facts{UID: os.Geteuid(), Users: map[int]string{0: "root"}, Sockets: proctable.InetSockets(snapshot)}
	for i := range snapshot.Processes {
		facts.Processes = append(facts.Processes, &snapshot.Processes[i])
	}
	facts.Holders = proctable.FileHolders(snapshot, kills.Find(command, facts).Needs.Files, s.Home)
	return kills.Find(command, facts).Victims
}

// pausedBy runs a command, which no command line holds, and resumes what it has paused.
func pausedBy(s *stage.Stage, command string) (paused []int) {
	shell := s.Command("bash")
	shell.Stdin = strings.NewReader(command)
	s.Begin(shell)()
	for _, pid := range stage.PIDs() {
		if isStoppedOrAboutTo(pid) {
			paused = append(paused, pid)
			s.Must(syscall.Kill(pid, syscall.SIGCONT))
			s.Await("it to sleep again", func() bool { return stage.Stat(pid, 3) == "S" })
		}
	}
	return paused
}

// isStoppedOrAboutTo is for an idle process, which only a signal wakes.
func isStoppedOrAboutTo(pid int) bool {
	if pid == 1 || pid == os.Getpid() {
		return false
	}
	state := stage.Stat(pid, 3)
	for ; state == "R"; state = stage.Stat(pid, 3) {
		runtime.Gosched()
	}
	return state == "T"
}

func TestKillsAreForetoldAsTheRealProgramsMakeThem(t *testing.T) {
	plays := map[string]func(*stage.Stage){}
	for tool, commands := range realKills {
		plays[tool] = func(s *stage.Stage) {
			s.Need(tool)
			leader := castForKills(s)
			var mistakes []string
			hits := 0
			for _, command := range commands {
				command = strings.ReplaceAll(command, "LEADER", leader.arg())
				foretold, paused := foretell(s, command), pausedBy(s, command)
				hits += len(paused)
				if !slices.Equal(foretold, paused) {
					mistakes = append(mistakes, fmt.Sprintf("%s: foretold %v, but it paused %v", command, foretold, paused))
				}
			}
			equal(s, "what was wrong", strings.Join(mistakes, "\n"), "")
			equal(s, "whether the commands hit anything", hits > len(commands)/2, true)
		}
	}
	scenes(t, plays)
}
