package model

import (
	"testing"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

func TestWhatAMacShields(t *testing.T) {
	const marked = "CLAUDE_PID=10\x00"
	entry := func(pid, ppid int, d proctable.Details) proctable.Process {
		d.Known, d.Argv, d.HasPWD = true, []string{d.Exe}, !d.Withheld
		return proctable.Process{ID: proctable.ID{PID: pid, Start: uint64(pid)}, PPID: ppid, PGID: pid, SID: pid, State: 'S', Details: &d}
	}
	f := Build(Facts{Catalog: catalog.New(nil, nil), Snapshot: &proctable.Snapshot{Began: 1 << 40, Processes: []proctable.Process{
		entry(1, 0, proctable.Details{Exe: "/sbin/launchd"}),
		entry(10, 1, proctable.Details{Exe: "/opt/claude"}),
		entry(11, 1, proctable.Details{Exe: "/opt/Python.app/Contents/MacOS/Python", Markers: marked}),
		entry(20, 1, proctable.Details{Exe: "/usr/bin/screen", Withheld: true}),
		entry(21, 20, proctable.Details{Exe: "/bin/zsh", Withheld: true}),
		entry(22, 21, proctable.Details{Exe: "/opt/node", Markers: marked}),
		entry(23, 1, proctable.Details{Exe: "/opt/node", Markers: marked}),
		entry(30, 1, proctable.Details{Exe: "/Applications/Notes.app/Contents/MacOS/Notes", Markers: marked}),
	}}})
	if doubts := f.Doubts; len(doubts) != 1 || doubts[0].Process.PID != 20 {
		t.Errorf("the doubts are %v", doubts)
	}
	for pid, shielded := range map[int]bool{11: false, 22: true, 23: true, 30: true} {
		if n := f.Node(pid); n.Agent == nil || (n.Suspect() || n.Spared != nil) != shielded {
			t.Errorf("%s: %s; %s", n.Exe, n.Why(), n.WhySpared())
		}
	}
}

func TestAnAgentInsideAnAppOwnsItsOrphans(t *testing.T) {
	const bundled = "/Users/me/Library/Application Support/Claude/claude-code/2.1.0/claude.app/Contents/MacOS/claude"
	facts := given{Surroundings: func(p *proctable.Process) proctable.Surroundings {
		return proctable.Surroundings{Cwd: "/src", IsSystemsOwn: proctable.IsLaunchdJob(p.Exe)}
	}}
	facts.Status = func(*catalog.Kind, *proctable.Process) Status { return Status{Cwd: "/src"} }
	withheld := func(p *proctable.Process) { p.Withheld = true }
	for _, parent := range []int{5, 1} {
		f := build(facts,
			proc(5, 1, "Claude", exe("/Applications/Claude.app/Contents/MacOS/Claude")), proc(10, parent, "claude", exe(bundled), argv(bundled)),
			proc(30, 1, "bash build.sh", exe("/bin/bash"), withheld, session(30)), proc(31, 1, "trustd", exe("/usr/libexec/trustd"), withheld, session(31)))
		if got := standings(f, 30, 31) + " " + string(f.Node(10).Agent.Verdict); got != "10 suspect, stranger live" {
			t.Errorf("below pid %d: got %s", parent, got)
		}
	}
}
