package e2e

import (
	"bufio"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

func TestWhyItIsStuck(t *testing.T) {
	const connect = `use IO::Socket::INET; $s = IO::Socket::INET->new("127.0.0.1:3000"); `
	waits := func(setUp, command string, want ...string) func(*stage.Stage) {
		return func(s *stage.Stage) {
			s.Need("perl")
			s.Need("flock")
			if wait, _ := os.ReadFile("/proc/1/wchan"); len(wait) < 2 {
				s.Skipf("this kernel does not name what a process waits in")
			}
			t := s.Terminal(80, 24, "sh", "-c", setUp+"\nexec "+command)
			var said string
			for _, text := range want {
				s.Await(text, func() bool {
					said = s.Agtree("why", strconv.Itoa(t.Process.Pid)).Want(0).Stdout
					return regexp.MustCompile(text).MatchString(said)
				})
			}
			equal(s, "whether it holds a control or a value", strings.ContainsAny(said, "\x1b\a") || strings.Contains(said, "hunter2"), false)
		}
	}
	const server = `mkfifo up; perl -MIO::Socket::INET -e '$l = IO::Socket::INET->new(LocalAddr => "127.0.0.1:3000", Listen => 1); open F, ">up"; close F; $c = $l->accept; sleep 60' & cat up`
	scenes(t, map[string]func(*stage.Stage){
		"a socket":            waits(server, `perl -e '`+connect+`<$s>'`, `waits for input on a socket to perl \(pid \d+\) at 127.0.0.1:3000`, `connected a socket`),
		"a socket, by select": waits(server, `perl -e '`+connect+`vec($r, fileno($s), 1) = 1; select($r, undef, undef, 60)' </dev/null >/dev/null 2>&1`, `perhaps input on a socket to perl`),
		"a pipe":              waits("mkfifo p; sleep 60 >p &", "cat <p", `waits for input on a pipe .*from sleep`),
		"a full pipe":         waits("mkfifo p; sleep 60 <p &", "yes >p", `room to write to a pipe .*to sleep`),
		"a terminal":          waits("", "cat", `waits for input on its terminal, /dev/pts/`),
		"a lock":              waits("mkfifo up; flock l sh -c ': >up; sleep 60' & cat up", "flock l true", `a lock on .*/l, which flock \(pid \d+\) holds`),
		"a child":             waits("", "sh -c 'sleep 60; true'", `waits for its child sleep`),
		"hostile output": waits(`printf 'one\n\033]0;x\007two\033[2J 1%%\rtwo 99%%\n' >log`, "env TOKEN=hunter2 sleep 60 >>log",
			`output +one\n +two 99%`, `variables .*TOKEN`, `started +\d+s ago`, `folder +~`, `waits for a timer`),
		"a port says what frees it": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "server", Listen: "127.0.0.1:3000"}))
			s.Agtree("why", ":3000").Want(0, "agtree stop :3000")
		},
		"a look takes no byte from a pipe, and a value needs a key": func(s *stage.Stage) {
			reader, writer, err := os.Pipe()
			s.Must(err)
			cmd := s.Command("AA_TOKEN=hunter\x1b[2J2", "CLAUDE_PID=999", "sh", "-c", "echo kept; exec sleep 60")
			cmd.Stdout = writer
			s.Begin(cmd)
			t := console(s)
			t.See(`sleep 60`)
			t.Type("\r")
			t.See(`waits +for a timer`, `AA_TOKEN`)
			t.Type("vv")
			t.See(`Variables of pid`)
			equal(s, "whether a value shows", strings.Contains(t.Screen(), "hunter"), false)
			t.Type("j\r")
			t.See(`AA_TOKEN=hunter\?\[2J2`)
			line, _ := bufio.NewReader(reader).ReadString('\n')
			equal(s, "what the pipe holds", line, "kept\n")
		},
	})
}
