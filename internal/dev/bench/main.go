// Command bench measures agtree beside htop, btop and ps on one population of
// real processes, and then its stops, `agtree run` and its hook.
package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/dev/stage"
	"github.com/agtree/agtree/internal/dev/stage/scene"
)

var (
	window = flag.Duration("window", 10*time.Second, "how long each monitor's CPU is measured")
	only   = flag.String("only", "", "run just the parts whose name holds this")
	peers  = flag.Bool("peers", true, "measure htop, btop and ps too")
)

func main() {
	flag.Parse()
	stage.Tool(func(s *stage.Stage) {
		if *peers {
			for _, peer := range []string{"htop", "btop", "ps"} {
				s.Need(peer)
			}
		}
		for _, part := range []struct {
			name string
			run  func(*stage.Stage)
		}{
			{"1,000 processes", func(s *stage.Stage) { compare(s, mixed(1000)) }},
			{"10,000 processes", func(s *stage.Stage) { compare(s, mixed(10000)) }},
			{"10,000, and ten forks a second", func(s *stage.Stage) {
				s.Must(s.Command("sh", "-c", "(for i in $(seq 3000); do sleep 0.1; done) &").Run())
				compare(s, mixed(10000))
			}},
			{"1,000, all busy", func(s *stage.Stage) { compare(s, busy(1000)) }},
			{"10,000, all busy", func(s *stage.Stage) { compare(s, busy(10000)) }},
			{"1,000 under one agent", func(s *stage.Stage) { compare(s, oneAgent(1000)) }},
			{"10,000 under one agent", func(s *stage.Stage) { compare(s, oneAgent(10000)) }},
			{"growth", growth},
			{"watch and status", unattended},
			{"endurance", endurance},
			{"hosts", hosts},
			{"painter", painters},
			{"stops", stops},
			{"run and hook", overheads},
		} {
			if strings.Contains(part.name, *only) {
				fmt.Printf("\n## %s\n", part.name)
				part.run(s)
				s.Empty()
			}
		}
	})
}

func agent(name string) scene.Proc {
	return scene.Proc{Name: name, Argv: []string{"claude"}, Marks: true}
}

// lifelike gives trees an environment of the usual size, since agtree reads it.
func lifelike(trees ...scene.Proc) []scene.Proc {
	for i := range trees {
		for v := range 40 {
			trees[i].Env = append(trees[i].Env, fmt.Sprintf("VARIABLE_%d=%s", v, strings.Repeat("x", 50)))
		}
	}
	return trees
}

// mixed has a tenth of its processes in five agents' trees, and one in fifty waking twice a second.
func mixed(size int) []scene.Proc {
	const agents, tools = 5, 4
	inAgents, wakers := size/10, size/50
	trees := []scene.Proc{{Name: "others", Wakers: wakers - agents, Programs: size - inAgents - wakers + agents - 1}}
	for a := range agents {
		tree := agent(fmt.Sprint("agent", a))
		tree.Wakers = 1
		for t := range tools {
			tree.Children = append(tree.Children, scene.Proc{Name: fmt.Sprint("tool", a, "-", t), Session: true, Programs: (inAgents/agents-2)/tools - 1})
		}
		tree.Programs = (inAgents/agents - 2) % tools
		trees = append(trees, tree)
	}
	return lifelike(trees...)
}

// busy has every process run between any two refreshes, so that no entry can be reused.
func busy(size int) []scene.Proc {
	tree := agent("agent")
	tree.Wakers = size/10 - 1
	return lifelike(tree, scene.Proc{Name: "others", Wakers: size - size/10 - 1})
}

func oneAgent(size int) []scene.Proc {
	tree := agent("agent")
	tree.Wakers, tree.Programs = size/50, size-size/50
	return lifelike(tree)
}

func repeat(times int, measure func() time.Duration) (median, worst time.Duration) {
	samples := make([]time.Duration, times)
	for i := range samples {
		samples[i] = measure()
	}
	slices.Sort(samples)
	return samples[times/2], samples[times-1]
}

func timeCommand(s *stage.Stage, times int, argv ...string) time.Duration {
	median, _ := repeat(times, func() time.Duration {
		began := time.Now()
		s.Must(s.Command(argv...).Run())
		return time.Since(began)
	})
	return median
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
