package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/agtree/agtree/dev/stage"
)

// These helpers stage real shells and small Python programs, where an actor's own descriptors and handlers would be in the way.

const pythonPrelude = `import os, select, signal, socket, subprocess, sys, threading, time
def ready(name=os.path.basename(sys.argv[0]).removesuffix(".py")):
    with open(f"{os.environ['HOME']}/{name}.tmp", "w") as f: f.write(str(os.getpid()))
    os.rename(f.name, f"{os.environ['HOME']}/{name}.pid")
def note(name): open(f"{os.environ['HOME']}/{name}", "w").close()
def idle():
    while True: signal.pause()
def until(name):
    while not os.path.exists(f"{os.environ['HOME']}/{name}"): time.sleep(.01)
`

// python writes NAME.py, whose ready() tells its pid, and returns the command that runs it.
func python(s *stage.Stage, name, code string) string {
	s.Need("python3")
	return "python3 " + s.Write(name+".py", pythonPrelude+code+"\n")
}

// pythonAs is python under the name of another program.
func pythonAs(s *stage.Stage, program, name, code string) string {
	s.Need("bash")
	return fmt.Sprintf(`bash -c 'PYTHONEXECUTABLE=%s exec -a %s %s "$@"' -`, s.Program("python3"), program, python(s, name, code))
}

// program is a process that has told its pid.
type program struct {
	*stage.Stage
	name  string
	pid   int
	start string
}

func awaitProgram(s *stage.Stage, name string) program {
	s.Helper()
	p := program{Stage: s, name: name}
	s.Await(name+" to be ready", func() bool {
		written, _ := os.ReadFile(s.Home + "/" + name + ".pid")
		p.pid, _ = strconv.Atoi(strings.TrimSpace(string(written)))
		return p.pid != 0
	})
	p.start = stage.Stat(p.pid, 22)
	return p
}

func (p program) arg() string { return strconv.Itoa(p.pid) }

func (p program) runs() bool {
	return p.start != "" && stage.Stat(p.pid, 22) == p.start && stage.Stat(p.pid, 3) != "Z"
}

func (p program) wantRunning() {
	p.Helper()
	equal(p.Stage, "whether "+p.name+" runs", p.runs() && stage.Stat(p.pid, 3) != "T", true)
}

func (p program) wantGone() {
	p.Helper()
	equal(p.Stage, "whether "+p.name+" runs", p.runs(), false)
}

func (p program) awaitGone() {
	p.Helper()
	p.Await(p.name+" to exit", func() bool { return !p.runs() })
}

func (p program) kill() {
	p.Must(syscall.Kill(p.pid, syscall.SIGKILL))
	p.awaitGone()
}

// detach starts a command as an orphan in a session of its own, with these variables.
func detach(s *stage.Stage, command string, variables ...string) {
	s.Need("bash")
	script := "exec </dev/null >/dev/null 2>&1; " + command
	s.Must(s.Command(append(variables, "setsid", "-f", "bash", "-c", script)...).Run())
}

// leftBehind starts a command as what a gone agent left.
func leftBehind(s *stage.Stage, command string) { detach(s, command, "CLAUDE_PID=4000000") }

// scriptedAgent runs a script as an agent. In it, `tool COMMAND` starts a job in the
// background, and `detached COMMAND` one that leaves the agent's tree. Like a real agent, it kills its jobs on SIGTERM.
func scriptedAgent(s *stage.Stage, script string) program {
	s.Helper()
	s.Write("agent.sh", `export CLAUDE_PID=$$
tool() { setsid env --default-signal "$@" & groups+=(-$!); }
detached() { setsid -f env --default-signal "$@"; }
trap 'kill -KILL -- "${groups[@]}"; exit' TERM
`+script+`
mkfifo never; exec 9<>never; echo $$ >agent.pid
while :; do read -r <&9; done`)
	detach(s, "exec -a claude bash agent.sh")
	return awaitProgram(s, "agent")
}

func wantFile(s *stage.Stage, name string, isThere bool) {
	s.Helper()
	equal(s, "whether "+name+" exists", exists(s.Home+"/"+name), isThere)
}
