package model

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

func fromShell(p *process) { p.HasPWD = true }

func inTmux(server string) table.Option { return withPlaces("TMUX=" + server) }

// standings is the standing of each of some pids.
func standings(f *Forest, pids ...int) string {
	var all []string
	for _, pid := range pids {
		all = append(all, standing(f.Node(pid)))
	}
	return strings.Join(all, ", ")
}

func TestHostsAndGuests(t *testing.T) {
	agent, other, mark := proc(10, 1, "claude"), proc(11, 1, "claude"), env("CLAUDE_PID=10")
	host := proc(20, 1, "jobd", mark, session(20))
	for name, c := range map[string]struct {
		scene scene
		want  string
	}{
		"a job with a shell's environment":  {scene{host, proc(300, 20, "app", session(300), fromShell)}, "10 suspect, 10 suspect"},
		"a job of another agent":            {scene{other, host, proc(300, 20, "app", session(20), env("CLAUDE_PID=11"))}, "10 suspect, 11 suspect"},
		"an agent that the host started":    {scene{host, proc(300, 20, "codex --no-daemon", session(300), mark)}, "10 suspect, 300 suspect"},
		"a host below a wrapper":            {scene{host, proc(21, 20, "jobd", mark, session(20)), proc(300, 21, "app", session(300), fromShell)}, "10 suspect, 10 suspect"},
		"a part of the start-up":            {scene{host, proc(300, 20, "app", session(300), fromShell, table.Start(50))}, "10 marker, 10 child"},
		"a retitled worker":                 {scene{host, proc(300, 20, "worker", session(300))}, "10 marker, 10 child"},
		"a worker with the host's marks":    {scene{host, proc(300, 20, "worker", session(300), mark, fromShell)}, "10 marker, 10 child"},
		"a worker in the host's session":    {scene{host, proc(300, 20, "worker", session(20), fromShell)}, "10 marker, 10 child"},
		"a browser under automation":        {scene{host, proc(300, 20, "chromium --enable-automation", session(300), fromShell)}, "10 marker, 10 child"},
		"a tool that has not detached":      {scene{proc(20, 10, "make", mark), proc(300, 20, "app", session(300), fromShell)}, "10 child, 10 child"},
		"a named manager, whatever its job": {scene{proc(20, 1, "pueued", mark, session(20)), proc(300, 20, "app", mark)}, "spared, spared"},
		"evidence does not flow upward":     {scene{proc(20, 1, "jobd", session(15)), proc(300, 20, "job", session(15), mark)}, "stranger, 10 marker"},
	} {
		if got := standings(build(given{}, append(c.scene, agent)...), 20, 300); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAShieldOutlivesItsTerminal(t *testing.T) {
	for name, c := range map[string]struct {
		agent, job table.Option
		want       string
	}{
		"another tmux":                  {inTmux("a"), inTmux("b"), "10 suspect"},
		"a tmux that the agent lacks":   {fromShell, inTmux("b"), "10 suspect"},
		"the agent's own tmux":          {inTmux("a"), inTmux("a"), "10 marker"},
		"a missing value proves naught": {inTmux("a"), fromShell, "10 marker"},
	} {
		if got := standings(build(given{}, proc(10, 1, "claude", c.agent), proc(20, 1, "job", env("CLAUDE_PID=10"), c.job)), 20); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestGoneMustBeProved(t *testing.T) {
	server := func(parent int) process {
		return proc(20, parent, "mcp", env("CLAUDE_CODE_SESSION_ID=old"), stdin("pipe:[1]"))
	}
	talks, hungUp := given{TalksTo: func(int, int) bool { return true }}, given{HungUp: func(int, int) bool { return true }}
	for name, c := range map[string]struct {
		facts given
		scene scene
		want  string
	}{
		"no agent of the kind runs":        {given{}, scene{server(1)}, "leftover marker"},
		"one runs that may have had it":    {given{}, scene{proc(10, 1, "claude"), server(1)}, "10 suspect"},
		"but the server's stdin is dead":   {hungUp, scene{proc(10, 1, "claude"), server(1)}, "leftover marker"},
		"only a younger one runs":          {given{}, scene{proc(30, 1, "claude"), server(1)}, "leftover marker"},
		"its parent holds the other end":   {talks, scene{proc(10, 1, "unheard-of"), server(10)}, "stranger"},
		"a fork sets its forebear's marks": {given{}, scene{proc(10, 1, ".kilo"), proc(20, 1, "job", env("KILO_PID=10", "OPENCODE=1"))}, "10 marker"},
		"a child names its parent":         {given{}, scene{proc(10, 1, "unheard-of"), proc(20, 10, "job", env("OPENCODE_PID=10"))}, "10 child"},
	} {
		if got := standings(build(c.facts, c.scene...), 20); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAThreadIsPairedOnlyWhereThatIsUnambiguous(t *testing.T) {
	at := func(cwd string) Activity { return Activity{Cwd: cwd, Turn: Turn{time.Minute, SourceStatus}} }
	link := map[string]proctable.ID{"a": {PID: 11, Start: 11}}
	for name, c := range map[string]struct {
		folders [2]string
		threads map[string]Activity
		link    map[string]proctable.ID
		want    string
	}{
		"a folder each":           {[2]string{"/a", "/b"}, map[string]Activity{"a": at("/a"), "b": at("/b")}, nil, "a:10 b:11 unknown unknown"},
		"two consoles in one":     {[2]string{"/a", "/a"}, map[string]Activity{"a": at("/a"), "b": at("/b")}, nil, "unknown unknown"},
		"two threads in one":      {[2]string{"/a", "/b"}, map[string]Activity{"a": at("/a"), "b": at("/a")}, nil, "unknown unknown"},
		"the link beats a folder": {[2]string{"/a", "/b"}, map[string]Activity{"a": at("/a"), "b": at("/b")}, link, "a:11 unknown settled"},
	} {
		status := func(_ *catalog.Kind, p *process) Status {
			if p.PID == 20 {
				return Status{Threads: c.threads, Sessions: []string{"a", "b"}}
			}
			return Status{Cwd: c.folders[p.PID-10]}
		}
		f := build(given{Status: status, Consoles: c.link}, proc(10, 1, "codex"), proc(11, 1, "codex"), proc(20, 10, "codex app-server --managed-daemon"))
		got := ""
		for _, thread := range f.Node(20).Agent.Threads {
			if thread.Console != nil {
				got += fmt.Sprintf("%s:%d ", thread.ID, thread.Console.ID.PID)
			}
		}
		if got += fmt.Sprint(f.Node(10).Agent.Verdict, " ", f.Node(11).Agent.Verdict); got != c.want || f.Node(20).Console() != nil {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestSparePatterns(t *testing.T) {
	mine := catalog.New(nil, []*catalog.Spare{{Name: "mine", Match: catalog.Match{Programs: []string{"job[!x]"}, Scripts: []string{"/home/u/d.py"}}}})
	for command, want := range map[string]bool{"jobd": true, "jobx": false, "python3 ./d.py": true, "python3 /srv/d.py": false} {
		f := Build(Facts{Catalog: mine, Snapshot: table.Snapshot(proc(10, 1, "claude"), proc(20, 10, command))})
		if got := f.Node(20).Spared != nil; got != want {
			t.Errorf("%s: spared is %t", command, got)
		}
	}
}
