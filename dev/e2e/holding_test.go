package e2e

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"

	"github.com/agtree/agtree/dev/stage"
)

func listening(p proc, address string) proc { return with(p, func(p *proc) { p.Listen = address }) }

// TestAStopSaysWhatFollows is for what a stop cannot do by its signals alone.
func TestAStopSaysWhatFollows(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows ports")
	}
	loop := func(start func(s *stage.Stage, script string) []string, want string) func(*stage.Stage) {
		return func(s *stage.Stage) {
			server := s.Play(listening(proc{Name: "server"}, "127.0.0.1:3005"))
			shell := s.Command(append([]string{server}, start(s, "while :; do timeout 99 actor; sleep 60; done")...)...)
			s.Must(shell.Start())
			s.Await("the port", func() bool { return s.Agtree("why", ":3005").Code == 0 })
			r := stop(s, 0, patient, ":3005")
			if notes := strings.Join(r.Notes, "\n"); !strings.Contains(notes, want) || !strings.Contains(notes, fmt.Sprintf("`agtree stop %d`", shell.Process.Pid)) {
				s.Fatalf("the notes do not offer the loop: %s", notes)
			} else if !strings.Contains(notes, "still runs") && len(r.FreedPorts) > 0 {
				s.Fatalf("%v is called freed", r.FreedPorts)
			}
		}
	}
	scenes(t, map[string]func(*stage.Stage){
		"a loop on a command line": loop(func(_ *stage.Stage, script string) []string { return []string{"sh", "-c", script} }, "in a loop"),
		"a loop in a file":         loop(func(s *stage.Stage, script string) []string { return []string{"sh", s.Write("loop.sh", script)} }, "its parent"),
		"a server in use": func(s *stage.Stage) {
			s.Start(claude("agent", listening(proc{Name: "server"}, "127.0.0.1:3000")))
			if out := s.Agtree("ls").Want(0).Stdout; strings.Contains(out, "in use") {
				s.Fatalf("nobody is connected:\n%s", out)
			}
			conn, err := net.Dial("tcp", "127.0.0.1:3000")
			s.Must(err)
			defer func() { _ = conn.Close() }()
			s.Agtree("ls").Want(0, "in use by")
			s.Agtree("why", ":3000").Want(0, fmt.Sprintf("(pid %d)", os.Getpid()))
			s.Agtree("stop", "--dry-run", "--json", s.Arg("agent")).Want(0, `"cautions"`, "is in use by")
			stop(s, 0, patient, s.Arg("agent"))
			s.Gone("server")
		},
		"another user's tree": func(s *stage.Stage) {
			s.NeedTwoUsers()
			s.Start(stubborn(claude("agent")))
			s.Under.UID = 4242
			s.Agtree("stop", "--dry-run", s.Arg("agent")).Want(0, "would be denied")
		},
		"a killed agent's terminal": func(s *stage.Stage) {
			s.Need("bash")
			terminal := s.Terminal(80, 24, s.Play(stubborn(claude("agent"))), "bash", "--norc")
			script := s.Write("agent.sh", "printf '\\033[?1049hfull screen'\nexec -a claude actor\n")
			terminal.Type("bash " + script + "\r")
			terminal.See("full screen")
			s.Await("the agent", func() bool { return len(list(s).Agents) == 1 })
			if r := stop(s, 0, nil, "--force", s.Arg("agent")); !strings.Contains(strings.Join(r.Notes, ""), "`reset`") {
				s.Fatalf("the notes say nothing of the terminal: %q", r.Notes)
			}
			terminal.See("Press Enter")
			terminal.Inspect(func(e *vt.Emulator) { equal(s, "on the alternate screen", e.IsAltScreen(), false) })
		},
	})
}
