package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

// population is a machine's processes.
type population struct {
	name  string
	trees []scene.Proc
}

var populations = []population{
	{"1,000, one in fifty waking", mixed(1000)},
	{"10,000, one in fifty waking", mixed(10000)},
	{"1,000, and 100 programs a second", spawning(1000, 100)},
	{"10,000, all waking", allWaking(10000)},
	{"3,000 in 300 agents", crowded(300, 10)},
}

func agent(name string) scene.Proc {
	return scene.Proc{Name: name, Argv: []string{"claude"}, Marks: true}
}

// mixed has a tenth of its processes in five agents' trees, and one in fifty waking twice a second.
func mixed(size int) []scene.Proc {
	const agents, tools = 5, 4
	inAgents, wakers := size/10, size/50
	trees := []scene.Proc{{Name: "others", Wakers: wakers - agents, Programs: size - inAgents - wakers + agents - 1}}
	for a := range agents {
		tree := agent(fmt.Sprint("agent", a))
		tree.Wakers, tree.Programs = 1, (inAgents/agents-2)%tools
		for t := range tools {
			tree.Children = append(tree.Children, scene.Proc{
				Name: fmt.Sprint("tool", a, "-", t), Session: true, Programs: (inAgents/agents-2)/tools - 1,
			})
		}
		tree.Children[0].Listen = "127.0.0.1:0"
		trees = append(trees, tree)
	}
	return trees
}

// spawning is mixed, with an agent that starts so many one-second programs a second.
func spawning(size, rate int) []scene.Proc {
	trees := mixed(size)
	trees[1].Children[1].Spawns = rate
	return trees
}

// allWaking is mixed, with every process running between any two refreshes.
func allWaking(size int) []scene.Proc {
	var wake func(trees []scene.Proc) []scene.Proc
	wake = func(trees []scene.Proc) []scene.Proc {
		for i := range trees {
			p := &trees[i]
			p.Wakers += p.Programs
			p.Programs = 0
			p.Children = wake(p.Children)
		}
		return trees
	}
	return wake(mixed(size))
}

// crowded has nothing but agents, each with so many processes. One process in fifty wakes twice a second.
func crowded(agents, each int) (trees []scene.Proc) {
	for a := range agents {
		tree := agent(fmt.Sprint("agent", a))
		if a*each%50 < each {
			tree.Wakers = 1
		}
		tree.Programs = each - 1 - tree.Wakers
		trees = append(trees, tree)
	}
	return trees
}

// populate starts trees with all that agtree reads of real ones: an environment
// of the usual size, and for each agent a git checkout and a status file.
func populate(s *stage.Stage, trees []scene.Proc) {
	for i := range trees {
		p := &trees[i]
		for v := len(p.Env); v < 40; v++ {
			p.Env = append(p.Env, fmt.Sprintf("VARIABLE_%d=%s", v, strings.Repeat("x", 50)))
		}
		p.Folder = filepath.Dir(filepath.Dir(s.Write("src/"+p.Name+"/.git/HEAD", "ref: refs/heads/"+p.Name+"\n")))
	}
	s.Must(os.RemoveAll(filepath.Join(s.Home, ".claude")))
	for some := range slices.Chunk(trees, 20) { // a scene travels in one variable
		s.Start(some...)
	}
	for _, p := range trees {
		if p.Marks {
			s.Write(".claude/sessions/"+s.Arg(p.Name)+".json", fmt.Sprintf(`{"pid":%s,"procStart":%q,"sessionId":"session-%s","status":"idle","promptedAt":%d}`,
				s.Arg(p.Name), stage.Stat(s.PID(p.Name), 22), p.Name, time.Now().UnixMilli()))
		}
	}
}
