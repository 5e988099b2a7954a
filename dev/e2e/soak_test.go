package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

// TestSoak stops an agent in seeded random forests. The truth is not agtree's:
// each doomed process holds a file lock, and each bystander logs its signals,
// and those of the children that it keeps forking.
// STAGE_FORESTS sets how many, and STAGE_SEED the first.
func TestSoak(t *testing.T) {
	const lanes = 4
	first, count := knob("STAGE_SEED", 1), knob("STAGE_FORESTS", 32)
	plays := map[string]func(*stage.Stage){}
	for lane := range lanes {
		plays[fmt.Sprint("lane ", lane)] = func(s *stage.Stage) {
			for seed := first + lane; seed < first+count; seed += lanes {
				s.T = seeded{s.T, seed}
				soak(s, seed)
				s.T = s.T.(seeded).T
			}
		}
	}
	scenes(t, plays)
}

type seeded struct {
	stage.T
	seed int
}

func (t seeded) Fatalf(format string, args ...any) {
	t.Helper()
	t.T.Fatalf("STAGE_SEED=%d STAGE_FORESTS=1: "+format, append([]any{t.seed}, args...)...)
}

// forest grows random trees, and keeps the names on each side.
type forest struct {
	*rand.Rand
	doomed, bystanders []string
	// leaf is a doomed process whose pid will come free early.
	leaf string
	// tagged agents have no shared program, so their work is traced without its marker too.
	tagged bool
}

func (f *forest) odds(percent int) bool { return f.IntN(100) < percent }

// tree grows one process. While marked it may detach: its marker will trace it.
func (f *forest) tree(doomed, marked bool, depth int) proc {
	p := proc{Session: f.odds(35), Group: f.odds(25), Piped: f.odds(15), ClearEnv: f.odds(15)}
	marked = marked && !p.ClearEnv || f.tagged
	p.Orphan = marked && f.odds(30)
	for range f.IntN(depth + 1) {
		p.Children = append(p.Children, f.tree(doomed, marked, depth-1))
	}
	if !doomed {
		p.Name, p.OnTerm, p.Breeds = fmt.Sprint("bystander", len(f.bystanders)), scene.Witness, f.odds(15)
		f.bystanders = append(f.bystanders, p.Name)
		return p
	}

	p.Name, p.Stopped = fmt.Sprint("doomed", len(f.doomed)), f.odds(15)
	f.doomed = append(f.doomed, p.Name)
	switch trait := f.IntN(10); {
	case trait < 3:
		p.OnTerm = scene.Witness
	case trait == 3 && marked:
		p.OnTerm, p.Children = scene.Flee, append(p.Children, cued(session(proc{Name: p.Name})))
	case trait == 4:
		p.OnTerm, p.Children = scene.Witness, append(p.Children, proc{Name: "worker", Session: true, Respawned: true})
		f.doomed = append(f.doomed, "worker")
	case trait == 5:
		p.Children = append(p.Children, proc{Name: "zombie", Zombie: true})
	case len(p.Children) == 0:
		f.leaf = p.Name
	}
	return p
}

func (f *forest) agent(name string, doomed bool) proc {
	agent := claude(name)
	agent.Tagged = f.tagged
	for range 1 + f.IntN(3) {
		agent.Children = append(agent.Children, f.tree(doomed, true, 2))
	}
	if !f.tagged && f.odds(40) { // as the rest of a pipeline is: in the agent's own group, but none of its work
		piped := orphan(unmarked(witness(name + "-pipeline")))
		agent.Children, f.bystanders = append(agent.Children, piped), append(f.bystanders, piped.Name)
	}
	if doomed && !f.tagged {
		agent.Children = append(agent.Children, f.shielded()...)
	}
	if agent.Group = f.odds(50); !doomed || f.odds(30) {
		agent.OnTerm = scene.Witness
	}
	return agent
}

// shielded grows what an agent starts but a stop must leave, all of it forking meanwhile.
func (f *forest) shielded() (trees []proc) {
	breeder := func(name string) proc {
		f.bystanders = append(f.bystanders, name)
		return with(session(witness(name)), func(p *proc) { p.Breeds = true })
	}
	if f.odds(40) {
		trees = append(trees, with(running(breeder("daemon"), "sccache"), func(p *proc) { p.Orphan = f.odds(70) }))
	}
	if f.odds(30) {
		shell := with(running(breeder("shell"), "-bash"), func(p *proc) { p.Terminal = true })
		trees = append(trees, with(orphan(breeder("suspect")), func(p *proc) { p.Children = []proc{shell} }))
	}
	return trees
}

func soak(s *stage.Stage, seed int) {
	f := &forest{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), doomed: []string{"agent"}, bystanders: []string{"script", "other"}}
	f.tagged = seed%4 == 0
	family := []proc{f.agent("agent", true), f.agent("other", false), f.tree(false, true, 1), f.tree(false, true, 1)}
	f.Shuffle(len(family), func(i, j int) { family[i], family[j] = family[j], family[i] })
	script := witness("script", family...)
	script.Subreaper = f.odds(25)
	s.Start(script)
	if f.leaf != "" {
		nextTick()
		s.Start(proc{Name: "squatter", Children: []proc{with(witness("stranger"), func(p *proc) { p.Squat = s.PID(f.leaf) })}})
	}

	s.Under.Deny = []scene.Feature{"", "", scene.GroupPidfds, scene.Pidfds}[f.IntN(4)]
	if f.odds(30) {
		list(s) // so that some members are `seen`
	}
	target := s.Arg("agent")
	// A crash makes the kernel itself signal the agent's group, if anything in it is stopped.
	if f.odds(15) && !slices.Contains(f.bystanders, "agent-pipeline") {
		list(s)
		s.Kill("agent")
		target = "--leftovers"
	}
	r := stop(s, 0, quick, fmt.Sprint("--force=", f.odds(15)), target)
	equal(s, "the outcome", r.Outcome, "stopped")
	s.Gone(f.doomed...)
	if _, pid := s.Events("stranger"); pid != 0 {
		f.bystanders = append(f.bystanders, "stranger")
	}
	s.Untouched(f.bystanders...)
	s.Empty()
}
