package e2e

import (
	"slices"
	"testing"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

func TestMain(m *testing.M) { stage.Main(m) }

type proc = scene.Proc

// claude is an agent that marks its children, and dies on SIGTERM without ending them.
func claude(name string, children ...proc) proc {
	return proc{Name: name, Argv: []string{"claude"}, Marks: true, Children: children}
}

func witness(name string, children ...proc) proc {
	return proc{Name: name, OnTerm: scene.Witness, Children: children}
}

func with(p proc, change func(*proc)) proc {
	change(&p)
	return p
}

func stubborn(p proc) proc { return with(p, func(p *proc) { p.OnTerm = scene.Witness }) }
func orphan(p proc) proc   { return with(p, func(p *proc) { p.Orphan = true }) }
func session(p proc) proc  { return with(p, func(p *proc) { p.Session = true }) }
func cued(p proc) proc     { return with(p, func(p *proc) { p.Cued = true }) }
func unmarked(p proc) proc { return with(p, func(p *proc) { p.ClearEnv = true }) }

func running(p proc, argv ...string) proc { return with(p, func(p *proc) { p.Argv = argv }) }

// These mirror the documented JSON, apart from the product's own types.
type (
	sizes struct {
		RSS    int64 `json:"rss_bytes"`
		Memory int64 `json:"mem_bytes"`
	}
	member struct {
		ID, Command, Mark, Evidence, Fate, Detail, Thread string
		PID                                               int
		Spared                                            bool
		Ports                                             []int
		Signals                                           []string
		sizes
	}
	agent struct {
		ID, Kind, Verdict, Reason, Parent, Status string
		TurnSource                                string `json:"turn_source"`
		PID                                       int
		Contained, Shared                         bool
		Processes                                 []member
	}
	listing struct {
		Complete                    bool
		Agents, Leftovers, Suspects []agent
		Totals                      sizes
	}
	report struct {
		Outcome, Mode string
		Proven        bool
		FreedPorts    []int `json:"freed_ports"`
		Freed         int64 `json:"freed_bytes"`
		Notes         []string
		Processes     []member
	}
)

func list(s *stage.Stage, args ...string) (l listing) {
	s.Helper()
	s.Agtree(append([]string{"ls", "--json"}, args...)...).Want(0).JSON(&l)
	return l
}

// quick are graces short enough for a test that must outwait them.
var quick = []string{"--grace", "50ms", "--kill-grace", "50ms", "--budget", "20s"}

// patient are graces that never run out.
var patient = []string{"--grace", "20s", "--kill-grace", "20s"}

func stop(s *stage.Stage, code int, timing []string, args ...string) (r report) {
	s.Helper()
	s.Agtree(slices.Concat([]string{"stop", "--yes", "--json"}, timing, args)...).Want(code).JSON(&r)
	return r
}

func find(s *stage.Stage, members []member, name string) member {
	s.Helper()
	pid := s.PID(name)
	i := slices.IndexFunc(members, func(m member) bool { return m.PID == pid })
	if i < 0 {
		s.Fatalf("%s (pid %d) is not among %+v", name, pid, members)
	}
	return members[i]
}

func only(s *stage.Stage, agents []agent) agent {
	s.Helper()
	equal(s, "the number of entries", len(agents), 1)
	return agents[0]
}

func equal[T comparable](s *stage.Stage, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Fatalf("%s is %v, want %v\n%s%s", what, got, want, s.Agtree("ls").Stdout, s.Table())
	}
}

// scenes runs each as a subtest, in a namespace of its own.
func scenes(t *testing.T, plays map[string]func(*stage.Stage)) {
	t.Helper()
	t.Parallel()
	for name, play := range plays {
		if isBeyondThisMode(name) {
			continue
		}
		t.Run(name, func(t *testing.T) { stage.Run(t, play) })
	}
}
