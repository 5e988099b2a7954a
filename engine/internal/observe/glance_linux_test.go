package observe

import (
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

func TestMain(m *testing.M) { stage.Main(m) }

func glance(s *stage.Stage, o *Observer, d Display) *model.Forest {
	f, err := o.Glance(d)
	s.Must(err)
	return f
}

func TestAHurriedGlanceRemembersNothingThatItGuessed(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		const members = 600
		s.Start(scene.Proc{Name: "claude", Marks: true, Children: []scene.Proc{{Name: "tool", Programs: members}}}, scene.Proc{Name: "stranger", Programs: 50})
		o := New(Options{Catalog: model.NewCatalog(nil, nil), Tag: true})
		count := func(f *model.Forest, is func(*model.Node) bool) (n int) {
			for node := range f.All() {
				if node.PPID == s.PID("tool") && node.Agent != nil && is(node) {
					n++
				}
			}
			return n
		}
		isRecorded := func(n *model.Node) bool {
			_, learned := o.memory.Members[n.ID]
			return learned || o.tagged[n.ID].PID != 0
		}
		first := glance(s, o, Display{Hurried: true})
		if rough, recorded := count(first, (*model.Node).IsRough), count(first, isRecorded); rough != members || recorded != 0 {
			s.Fatalf("at first %d are rough, and %d recorded", rough, recorded)
		}
		glance(s, o, Display{})
		if recorded := count(glance(s, o, Display{}), isRecorded); recorded != members {
			s.Fatalf("then %d are recorded", recorded)
		}
		fresh, err := o.Fork().Look()
		s.Must(err)
		for n := range fresh.All() {
			if n.IsRough() {
				s.Fatalf("a look has a rough entry for pid %d", n.PID)
			}
		}
	})
}

func TestAServerThatLeavesItsPipeBecomesWork(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		s.Need("bash")
		server := s.Write("server", "trap 'exec </dev/ptmx' USR1; while :; do read line; done")
		s.Must(s.Command("bash", "-c", `exec -a claude bash -c 'coproc { exec sh "$0"; }; wait' "$0"`, server).Start())
		o, pid := New(Options{Catalog: model.NewCatalog(nil, nil)}), 0
		verdictIs := func(want view.Verdict) func() bool {
			return func() bool {
				f := glance(s, o, Display{})
				if len(f.Agents) == 0 || len(f.Agents[0].Core.Children) == 0 {
					return false
				}
				n := f.Agents[0].Core.Children[0]
				pid = n.PID
				return f.Now-n.Started > 3*time.Second && f.Agents[0].Verdict == want
			}
		}
		s.Await("it to count as a service, and be past its start", verdictIs(view.Settled))
		s.Must(syscall.Kill(pid, syscall.SIGUSR1))
		s.Await("it to count as work", verdictIs(view.Live))
	})
}
