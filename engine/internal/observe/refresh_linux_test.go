package observe

import (
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/view"
)

func TestMain(m *testing.M) { stage.Main(m) }

func refresh(s *stage.Stage, o *Observer, d Display) *model.Forest {
	f, err := o.Refresh(d)
	s.Must(err)
	return f
}

func TestAHurriedRefreshTagsNothingThatItHasPutOff(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		const members = 600
		s.Start(scene.Proc{Name: "claude", Marks: true, Children: []scene.Proc{{Name: "tool", Programs: members}}}, scene.Proc{Name: "stranger", Programs: 50})
		o := New(Options{Catalog: catalog.New(nil, nil), Tag: true})
		count := func(f *model.Forest, is func(*model.Node) bool) (n int) {
			for node := range f.All() {
				if node.PPID == s.PID("tool") && node.Agent != nil && is(node) {
					n++
				}
			}
			return n
		}
		isRecorded := func(n *model.Node) bool { return o.tagged[n.ID].PID != 0 }
		isPutOff := func(n *model.Node) bool { return n.IsPutOff() && n.EnvironUnread && n.Markers == "" }
		first := refresh(s, o, Display{Hurried: true})
		if putOff, recorded := count(first, isPutOff), count(first, isRecorded); putOff != members || recorded != 0 {
			s.Fatalf("at first %d are put off, and %d recorded", putOff, recorded)
		}
		refresh(s, o, Display{})
		if recorded := count(refresh(s, o, Display{}), isRecorded); recorded != members {
			s.Fatalf("then %d are recorded", recorded)
		}
		fresh, err := o.Fork().Look()
		s.Must(err)
		for n := range fresh.All() {
			if n.IsPutOff() || n.MayBeStale() {
				s.Fatalf("a look has no fresh entry for pid %d", n.PID)
			}
		}
	})
}

func TestAServerThatLeavesItsPipeBecomesWork(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		s.Need("bash")
		server := s.Write("server", "trap 'exec </dev/ptmx' USR1; while :; do read line; done")
		s.Must(s.Command("bash", "-c", `exec -a claude bash -c 'coproc { exec sh "$0"; }; wait' "$0"`, server).Start())
		o, pid := New(Options{Catalog: catalog.New(nil, nil)}), 0
		verdictIs := func(want view.Verdict) func() bool {
			return func() bool {
				f := refresh(s, o, Display{})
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

func TestABystanderThatTurnsOutToBeAMemberIsReadAfresh(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		sleeper := s.Command("sleep", "600")
		s.Must(sleeper.Start())
		o, pid := New(Options{Catalog: catalog.New(nil, nil)}), sleeper.Process.Pid
		s.Await("it to be passed over", func() bool { return refresh(s, o, Display{}).Node(pid).MayBeStale() })
		checked := refresh(s, o, Display{}).Node(pid) // so that the next refresh would pass over it again
		o.Roots = append(o.Roots, checked.ID)
		if n := refresh(s, o, Display{}).Node(pid); n.Agent == nil || n.MayBeStale() {
			s.Fatalf("its agent is %v, and whether it may be stale: %t", n.Agent, n.MayBeStale())
		}
	})
}
