package e2e

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

// echo is a stand-in for an interactive agent.
const echo = `echo "up $$"
trap 'echo "size $(stty size)"' WINCH
while :; do
	read -r line || { [ $? -gt 128 ] && continue; exit; }
	case $line in
	nap) kill -TSTP $$ ;;
	bye) exit 4 ;;
	*) echo "got $line" ;;
	esac
done`

// TestJobControl plays each scene with and without the wrapper, which must be invisible.
func TestJobControl(t *testing.T) {
	plays := map[string]func(*stage.Stage){}
	for variant, agent := range map[string]string{"bare": "bash echo", "wrapped": "agtree run -- bash echo"} {
		for name, play := range jobScenes {
			plays[name+" "+variant] = func(s *stage.Stage) {
				s.Need("bash")
				s.Write("echo", echo)
				s.Write("script", agent+"\necho script-went-on-$?\n")
				t := s.Terminal(80, 40, "PS1=$?> ", "bash", "--norc", "--noprofile", "-b")
				t.See(`^0>`)
				play(s, t, agent)
			}
		}
	}
	scenes(t, plays)
}

func converse(t *stage.Terminal, word string) {
	t.Type(word + "\n") // not \r: the shell may still have the terminal in raw mode
	t.See(`got ` + word)
}

func suspendAndResume(s *stage.Stage, t *stage.Terminal, keys string) {
	converse(t, "one")
	t.Type(keys)
	t.See(`Stopped`, `^14[78]>`)
	// The shell waits only for its own child, and an agent that has yet to stop would read our next line.
	agent, _ := strconv.Atoi(regexp.MustCompile(`up (\d+)`).FindStringSubmatch(t.Screen())[1])
	s.Await("the agent to stop", func() bool { return stage.Stat(agent, 3) == "T" })
	t.Type("fg\r")
	converse(t, "two")
	t.Type("bye\r")
}

var jobScenes = map[string]func(s *stage.Stage, t *stage.Terminal, agent string){
	"Ctrl-C": func(_ *stage.Stage, t *stage.Terminal, agent string) {
		t.Type(agent + "\r")
		converse(t, "one")
		t.Type("\x03")
		t.See(`^130>`)
	},
	"Ctrl-C that the agent handles": func(s *stage.Stage, t *stage.Terminal, agent string) {
		s.Write("echo", "trap 'echo interrupted' INT\n"+echo)
		t.Type(agent + "\r")
		converse(t, "one")
		t.Type("\x03")
		converse(t, "two")
		t.See(`interrupted`)
		t.Type("bye\r")
		t.See(`^4>`)
	},
	"Ctrl-Z and fg": func(s *stage.Stage, t *stage.Terminal, agent string) {
		t.Type(agent + "\r")
		suspendAndResume(s, t, "\x1a")
		t.See(`^4>`)
	},
	"an agent that suspends itself": func(s *stage.Stage, t *stage.Terminal, agent string) {
		t.Type(agent + "\r")
		suspendAndResume(s, t, "nap\r")
		t.See(`^4>`)
	},
	"a start in the background": func(_ *stage.Stage, t *stage.Terminal, agent string) {
		t.Type(agent + " &\r")
		t.See(`Stopped`)
		t.Type("fg\r")
		converse(t, "one")
		t.Type("bye\r")
		t.See(`^4>`)
	},
	"Ctrl-C in a script": func(_ *stage.Stage, t *stage.Terminal, _ string) {
		t.Type("bash script\r")
		converse(t, "one")
		t.Type("\x03")
		t.See(`^130>`)
		t.Miss("script-went-on")
	},
	"Ctrl-Z in a script": func(s *stage.Stage, t *stage.Terminal, _ string) {
		t.Type("bash script\r")
		suspendAndResume(s, t, "\x1a")
		t.See(`script-went-on-4`)
	},
	"a pipe to a pager": func(s *stage.Stage, t *stage.Terminal, agent string) {
		s.Need("less")
		s.Write("echo", "seq 100000")
		t.Type(agent + " | less; echo status-${PIPESTATUS[1]}\r")
		t.See(`^39$`)
		t.Type(" ")
		t.See(`^77$`)
		t.Type("q")
		t.See(`^status-0`)
	},
	"a resize": func(_ *stage.Stage, t *stage.Terminal, agent string) {
		t.Type(agent + "\r")
		converse(t, "one")
		t.Resize(90, 30)
		converse(t, "two")
		t.See(`size 30 90`)
	},
	"closing the terminal": func(s *stage.Stage, t *stage.Terminal, agent string) {
		t.Type(agent + "\r")
		converse(t, "one")
		t.HangUp()
		s.Await("everything to end", func() bool { return len(stage.PIDs()) == 2 })
	},
}
