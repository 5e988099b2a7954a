package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

const (
	unixServer = `server = socket.socket(socket.AF_UNIX); server.bind(sys.argv[1]); server.listen(); ready(); idle()`
	unixClient = `near = socket.socket(socket.AF_UNIX); near.connect(sys.argv[1]); ready(); idle()`
	tcpServer  = `server = socket.create_server(("127.0.0.1", 5432)); ready(); kept = server.accept(); idle()`
	tcpClient  = `near = socket.create_connection(("127.0.0.1", 5432)); ready(); idle()`
	busy       = "ready()\nwhile True: print(1, flush=True); time.sleep(.1)"
)

// leavesAlone checks that the rule says why once, in its output and in `why`, and does leave the process.
func (w *watcher) leavesAlone(p program, reason string) {
	w.Helper()
	w.see(reason)
	w.quietLeftovers()
	p.wantRunning()
	equal(w.Stage, "how often it said so", strings.Count(w.output(), reason), 1)
	w.Agtree("why", p.arg()).Want(0, "tidy leaves it alone", reason)
}

// left starts a program that a gone agent left.
func left(s *stage.Stage, name, code string, args ...string) program {
	leftBehind(s, "exec "+python(s, name, code)+" "+strings.Join(args, " "))
	return awaitProgram(s, name)
}

// users starts a program of the user's, which is no agent's.
func users(s *stage.Stage, name, code string, args ...string) {
	detach(s, "exec "+python(s, name, code)+" "+strings.Join(args, " "))
	awaitProgram(s, name)
}

func TestWhatARuleLeaves(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"a server whose client is kept, until that goes": func(s *stage.Stage) {
			server, client := left(s, "server", unixServer, "db.sock"), left(s, "client", unixClient, "db.sock")
			s.Agtree("keep", client.arg()).Want(0)
			watchQuietLeftovers(s).leavesAlone(server, "is in use by python3 client.py")
			client.kill()
			server.awaitGone()
		},
		"a client of the user's server": func(s *stage.Stage) {
			users(s, "server", unixServer, "db.sock")
			watchQuietLeftovers(s).leavesAlone(left(s, "client", unixClient, "db.sock"), "is connected to python3 server.py")
		},
		"a client that has closed its half, and awaits the answer": func(s *stage.Stage) {
			users(s, "server", tcpServer)
			client := left(s, "client", strings.Replace(tcpClient, "ready()", "near.shutdown(socket.SHUT_WR); ready()", 1))
			watchQuietLeftovers(s).leavesAlone(client, "may be waiting for its answer")
		},
		"a database client, though its stdin has ended and its job listens": func(s *stage.Stage) {
			users(s, "server", tcpServer)
			leftBehind(s, "echo select | "+pythonAs(s, "psql", "mcp-migration", listener+tcpClient))
			watchQuietLeftovers(s).leavesAlone(awaitProgram(s, "mcp-migration"), "may be waiting for its answer")
		},
		"a chain that ends in something busy": func(s *stage.Stage) {
			far := left(s, "far", unixServer, "far.sock")
			left(s, "relay", `near = socket.socket(socket.AF_UNIX); near.connect("far.sock"); `+unixServer, "relay.sock")
			left(s, "job", strings.Replace(unixClient, "ready(); idle()", busy, 1), "relay.sock")
			watchQuietLeftovers(s).leavesAlone(far, "is in use by python3 relay.py")
		},
		"the reader of the user's FIFO": func(s *stage.Stage) {
			reader := left(s, "reader", `os.mkfifo("orders"); fifo = os.open("orders", os.O_RDWR); ready(); idle()`)
			users(s, "writer", `fifo = open("orders", "w"); ready(); idle()`)
			watchQuietLeftovers(s).leavesAlone(reader, "is in use by python3 writer.py")
		},
		"a job that is queued for the user's lock": func(s *stage.Stage) {
			const locks = `import fcntl; lock = open("lock", "w"); `
			users(s, "holder", locks+"fcntl.flock(lock, fcntl.LOCK_EX); ready(); idle()")
			queued := left(s, "queued", locks+"ready(); fcntl.flock(lock, fcntl.LOCK_EX)")
			watchQuietLeftovers(s).leavesAlone(queued, "waits for a lock that python3 holder.py")
		},
		"the display of a busy job": func(s *stage.Stage) {
			display := left(s, "display", unixServer, "wayland-1")
			left(s, "job", strings.Replace(unixClient, "ready(); idle()", busy, 1), "wayland-1")
			watchQuietLeftovers(s).leavesAlone(display, "is in use by python3 job.py")
		},
		"but not a server with an idle pool, nor a stdio server that has lost its caller, nor a client of a bus": func(s *stage.Stage) {
			users(s, "server", tcpServer)
			users(s, "bus", unixServer, s.Home+"/bus")
			pooled, onBus := left(s, "pooled", listener+tcpClient), left(s, "onbus", unixClient, s.Home+"/bus")
			leftBehind(s, "exec < <(:); exec "+python(s, "db-mcp", tcpClient))
			deaf := awaitProgram(s, "db-mcp")
			watchQuietLeftovers(s)
			for _, p := range []program{pooled, onBus, deaf} {
				p.awaitGone()
			}
		},
		"nor an idle pair that two agents left": func(s *stage.Stage) {
			server := left(s, "server", tcpServer)
			detach(s, "exec "+python(s, "client", tcpClient), "CLAUDE_PID=4000001")
			client := awaitProgram(s, "client")
			watchQuietLeftovers(s)
			server.awaitGone()
			client.awaitGone()
		},
	})
}

func TestWhatAStopLeaves(t *testing.T) {
	const sleeper = "ready(); idle()"
	scenes(t, map[string]func(*stage.Stage){
		"a client in the same agent is a caution, under --yes too": func(s *stage.Stage) {
			scriptedAgent(s, "tool "+python(s, "server", tcpServer)+"\nuntil [ -e server.pid ]; do sleep .01; done\ntool "+python(s, "client", tcpClient))
			awaitProgram(s, "client")
			s.Agtree("stop", "--yes", ":5432").Want(0, "Careful: python3 server.py", "is in use by python3 client.py")
		},
		"a kept job stays until it is named": func(s *stage.Stage) {
			agent := scriptedAgent(s, `detached sh -c "`+python(s, "kept", sleeper)+` | cat"; detached `+python(s, "other", sleeper))
			kept, other := awaitProgram(s, "kept"), awaitProgram(s, "other")
			s.Agtree("keep", kept.arg()).Want(0)
			for _, args := range [][]string{{"--where", "cat"}, {agent.arg()}, {"--leftovers"}, {"--where", "leftover"}} {
				s.Agtree(append([]string{"stop", "--yes"}, args...)...).Want(0, "is kept, and is left running")
				kept.wantRunning()
			}
			other.wantGone()
			s.Agtree("stop", "--dry-run", "--where", "kept").Want(0, "planned")
			s.Agtree("stop", "--dry-run", "--where", kept.arg()).Want(0, "planned")
			s.Agtree("stop", "--yes", kept.arg()).Want(0, "is kept")
			kept.wantGone()
		},
		"the ending of agtree run takes a kept job": func(s *stage.Stage) {
			wait := s.Begin(s.Command("agtree", "run", "--", "sh", "-c", python(s, "kept", sleeper)+" & until [ -e done ]; do sleep .01; done"))
			kept := awaitProgram(s, "kept")
			s.Agtree("keep", kept.arg()).Want(0)
			s.Write("done", "")
			wait().Want(0)
			kept.wantGone()
		},
		"what reads a spared program's output stays with it": func(s *stage.Stage) {
			pipeline := pythonAs(s, "ollama", "daemon", sleeper) + " serve | " + python(s, "filter", sleeper) + " | " + python(s, "logger", sleeper)
			agent := scriptedAgent(s, "detached bash "+s.Write("serve.sh", python(s, "other", sleeper)+" &\n"+pipeline))
			staying := []program{awaitProgram(s, "daemon"), awaitProgram(s, "filter"), awaitProgram(s, "logger")}
			other := awaitProgram(s, "other")
			s.Agtree("stop", "--yes", agent.arg()).Want(0, "a helper that ollama")
			other.wantGone()
			for _, p := range staying {
				p.wantRunning()
			}
			s.Agtree("stop", "--yes", staying[2].arg()).Want(0)
			staying[2].wantGone()
		},
		"a detached database keeps its shell, but that keeps nothing else": func(s *stage.Stage) {
			script := "echo $$ >shell.pid\n" + python(s, "other", sleeper) + " &\n" + pythonAs(s, "redis-server", "database", sleeper) + "\necho ended"
			agent := scriptedAgent(s, "detached bash "+s.Write("start.sh", script))
			shell, other, database := awaitProgram(s, "shell"), awaitProgram(s, "other"), awaitProgram(s, "database")
			stop(s, 0, patient, agent.arg())
			other.wantGone()
			shell.wantRunning()
			database.wantRunning()
		},
		"a window on the user's display stays, unless it is a test's": func(s *stage.Stage) {
			display := s.Home + "/wayland-0"
			users(s, "display", unixServer, display)
			window := func(name string) string { return python(s, name, unixClient) + " " + display }
			agent := scriptedAgent(s, "detached "+window("opened")+"; detached "+window("driven")+` --enable-automation; tool sh -c "`+window("tested")+`; :"`)
			opened, driven, tested := awaitProgram(s, "opened"), awaitProgram(s, "driven"), awaitProgram(s, "tested")
			stop(s, 0, patient, agent.arg())
			opened.wantRunning()
			driven.wantGone()
			tested.wantGone()
		},
		"the holder of a device stays": func(s *stage.Stage) {
			for i, device := range []string{"/dev/fuse", "/dev/net/tun"} {
				file, err := os.OpenFile(device, os.O_RDWR, 0)
				if err != nil {
					s.Skipf("%v", err)
				}
				s.Must(file.Close())
				holder := left(s, fmt.Sprint("holder", i), `device = open("`+device+`", "r+b", 0); `+sleeper)
				stop(s, 0, patient, "--leftovers")
				holder.wantRunning()
			}
		},
		"the user's ssh session outlives the agent that opened its master": sshOutlivesItsAgent,
	})
}

func sshOutlivesItsAgent(s *stage.Stage) {
	startHosts(s, "bastion", "dev")
	config, err := os.ReadFile(s.Home + "/ssh_config")
	s.Must(err)
	s.Write("ssh_config", "Host dev\nProxyJump bastion\nControlMaster auto\nControlPersist yes\nControlPath "+s.Home+"/master\n"+string(config))
	agent := scriptedAgent(s, "ssh dev true; ssh -o ControlPath=none -fNL 127.0.0.1:2300:127.0.0.1:2200 dev")
	session := s.Terminal(80, 24, "ssh", "dev", "cat")
	session.See("Welcome")

	s.Agtree("stop", "--yes", "--suspects", agent.arg()).Want(0, "a helper that ssh")
	s.Agtree("stop", "--yes", "--leftovers").Want(0)
	session.Type("still there\r")
	session.See(`(?s)still there.*still there`)
	tunnel, err := net.Dial("tcp", "127.0.0.1:2300")
	s.Must(err)
	_, err = tunnel.Read(make([]byte, 4))
	s.Must(err)
}
