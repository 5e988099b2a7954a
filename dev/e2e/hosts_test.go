package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

// farAgent is pid 100 on each host. Its tool is named after the host, and ignores SIGTERM.
const farAgent = `echo 'trap "" TERM; sleep $1 & wait' >claude; echo 99 >/proc/sys/kernel/ns_last_pid; sh ./claude $0 </dev/null >/dev/null 2>&1 &`

// startHosts runs a real sshd for each name, in a PID namespace of its own. The tool on the first sleeps for 600 s, on the next for 601.
func startHosts(s *stage.Stage, names ...string) {
	s.NeedTwoUsers()
	s.Need("ssh")
	s.Need("/usr/sbin/sshd")
	s.Must(s.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.Home+"/key").Run())
	clients := ""
	for i, name := range names {
		home := s.Home + "/" + name
		s.Write(name+"/.config/agtree/config.toml", "grace = '1s'\nkill_grace = '100ms'\nbudget = '20s'\n")
		server := s.Write(name+"/sshd", fmt.Sprintf("ListenAddress 127.0.0.1:%d\nHostKey %[2]s/key\nAuthorizedKeysFile %[2]s/key.pub\nStrictModes no\nPidFile none\nPermitUserRC no\nUsePAM no\nSetEnv HOME=%s PATH=%s\n",
			2200+i, s.Home, home, os.Getenv("PATH")))
		s.Write(name+"/.bashrc", "echo Welcome, and mind the gap\n")
		cmd := s.Command("unshare", "-pf", "--mount-proc", "sh", "-c", "mount -t tmpfs none /run; mkdir /run/sshd; "+farAgent+` /usr/sbin/sshd -D -f "$1" & wait`, fmt.Sprint(600+i), server)
		cmd.Dir = home
		s.Begin(cmd)
		clients += fmt.Sprintf("Host %s\nPort %d\n", name, 2200+i)
		s.Await("sshd", func() bool {
			conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", 2200+i))
			return err == nil && conn.Close() == nil
		})
	}
	config := s.Write("ssh_config", clients+"Host *\nHostName 127.0.0.1\nPort 9\nIdentityFile "+s.Home+"/key\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\n")
	s.Must(os.Chmod(s.Write("bin/ssh", "#!/bin/sh\necho $$ >$HOME/ssh.pid\nexec /usr/bin/ssh -F "+config+" \"$@\"\n"), 0o700))
	s.Must(os.Setenv("PATH", s.Home+"/bin:"+os.Getenv("PATH")))
}

func host(name, script string) string {
	return fmt.Sprintf("[[host]]\nname = %q\ncommand = ['sh', '-c', %q]\n", name, script)
}

func TestHosts(t *testing.T) {
	sleeps := func(s *stage.Stage, seconds string) bool {
		all, _ := s.Command("sh", "-c", `for p in /proc/[0-9]*; do xargs -0 <$p/cmdline; done`).Output()
		return strings.Contains(string(all), "sleep "+seconds+"\n")
	}
	scenes(t, map[string]func(*stage.Stage){
		"one console shows three, and a key acts on the right one": func(s *stage.Stage) {
			startHosts(s, "alpha", "beta", "gamma")
			t := s.Terminal(130, 30, "agtree", "--host", "alpha", "--host", "beta", "--host", "gamma")
			t.See(`(?s)alpha.*claude.* 100 .*sleep 600.*beta.*claude.* 100 .*sleep 601.*gamma.*sleep 602`)
			t.Type("/host:beta\r")
			t.Miss("sleep 600")
			t.See(`host +beta`, `folder +[~/]`, `claude 100 on beta`)
			t.Type("4")
			t.See(`Cores +of beta`, `0 [■·]+ +\d+%`, `beta .*sleep 601`)
			t.Type("1")
			t.See(`claude 100 on beta`)
			t.Type("\x1b[Hz") // the key between them keeps the two from being text
			t.See(`‖ paused`)
			s.Agtree("ls", "--host", "alpha", "--host", "gamma", "--where", "paused").Want(0, "Nothing matches")
			t.Type("x")
			t.See(`2 processes ended`)
			equal(s, "which still run", fmt.Sprint(sleeps(s, "600"), sleeps(s, "601"), sleeps(s, "602")), "true false true")
			t.Type("L")
			t.See(`Past stops`, `claude 100 on beta`)
		},
		"commands keep their exit codes, and name a silent host": func(s *stage.Stage) {
			startHosts(s, "alpha", "beta")
			var l struct {
				Complete bool
				Agents   []struct{ ID, Host string }
			}
			s.Agtree("ls", "--json", "--host", "alpha", "--host", "beta", "--host", "dead").Want(0, "host dead did not answer", "refused").JSON(&l)
			equal(s, "the hosts", fmt.Sprint(l.Complete, len(l.Agents), l.Agents[1].Host), "false 2beta")
			s.Agtree("why", "--host", "beta", l.Agents[1].ID).Want(0, "host      beta")
			s.Agtree("why", "--host", "beta", "9999").Want(1, "on beta")
			s.Agtree("why", "--host", "beta", "--host", "dead", "9999").Want(2, "host dead")
			s.Agtree("ls", "--host", "dead").Want(2)
			s.Agtree("stop", "--yes", "--host", "alpha", "--host", "beta", "100").Want(3, "each of alpha, beta")
			s.Agtree("stop", "--yes", "--host", "alpha", "--host", "dead", "100").Want(2, "nothing was stopped")
			s.Agtree("stop", "--yes", "--host", "alpha", "1").Want(3)
			s.Agtree("stop", "--yes", "--json", "--host", "alpha", "--host", "beta", "--host", "dead", "--where", "agent host:alpha").Want(2, `"host": "alpha"`, `"killed"`)
			equal(s, "which still run", fmt.Sprint(sleeps(s, "600"), sleeps(s, "601")), "false true")
		},
		"a stop outlasts its link, and the console connects again": func(s *stage.Stage) {
			startHosts(s, "alpha")
			t := s.Terminal(130, 30, "agtree", "--host", "alpha")
			t.See(`x stops 2`)
			t.Type("x")
			t.See(`stopping`)
			s.Must(s.Command("sh", "-c", "kill -KILL $(cat $HOME/ssh.pid)").Run())
			t.See(`link was lost`)
			s.Await("the stop to finish", func() bool { return !sleeps(s, "600") })
			t.See(`alpha +no agent`)
		},
		"each kind of bad host has its row, and holds up no other": func(s *stage.Stage) {
			const greet = "echo agtree-serve 1 x; "
			configure(s, host("mute", "sleep 600"), host("babble", "yes"), host("junk", greet+"yes"), host("newer", "echo agtree-serve 2 9.0; sleep 600"),
				host("missing", "PATH=/ agtree serve"), host("old", `echo 'agtree: unknown command "serve" for "agtree"' >&2`), host("asks", `printf 'Password: ' >&2; cat >typed`),
				host("hostile", `printf '\033]0;title\007' >&2`), host("good", "echo $$ >$HOME/good.pid; exec agtree serve"))
			s.Start(claude("agent", witness("tool")))
			t := s.Terminal(150, 30, "agtree", "--host", "mute,babble,junk,newer,missing,old,asks,hostile,good")
			t.See(`mute +connecting`, `babble +it sends text without end`, `junk +it sent`, `newer .*protocol 2`, `missing +it has no agtree`, `old .*too old`, `asks +it asks for a password`,
				`hostile .*title`, `x stops 2`)
			s.Must(s.Command("sh", "-c", "kill -STOP $(cat $HOME/good.pid)").Run())
			t.See(`good +it is slow`, `unknown`, `x is off`)
			t.Type("x")
			t.See(`Nothing was stopped`)
			s.Must(s.Command("sh", "-c", "kill -CONT $(cat $HOME/good.pid)").Run())
			t.See(`x stops 2`)
			s.Untouched("tool")
			t.Type("X")
			t.See(`\by\b`)
			s.Must(s.Command("sh", "-c", "kill -STOP $(cat $HOME/good.pid)").Run())
			t.Type("y")
			t.See(`sent; its host has yet to answer`)
			s.Must(s.Command("sh", "-c", "kill -CONT $(cat $HOME/good.pid)").Run())
			t.See(`2 processes ended`)
		},
		"a name is no option, and a read-only end refuses": func(s *stage.Stage) {
			for _, name := range []string{"-oProxyCommand=x", "a b", "a;b", "me@-x", ""} {
				s.Agtree("ls", "--host="+name).Want(2, "not a host's name")
			}
			configure(s, host("shy", "agtree serve --readonly"))
			s.Start(witness("job"))
			s.Agtree("stop", "--yes", "--host", "shy", s.Arg("job")).Want(3, "read-only")
			s.Agtree("stop", "--yes", "--host", "shy", "--host", "local", "--leftovers").Want(2, "on shy")
			s.Untouched("job")
		},
	})
}
