package proctable

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

// focused is a display to which every leaf is a bystander, but for the children of one member.
type focused struct {
	*stage.Stage
	reader *Reader
	member int
	last   *Snapshot
}

func focusOn(s *stage.Stage, member int) *focused {
	f := &focused{Stage: s, reader: NewReader(Options{Markers: []string{"MARK"}}), member: member, last: &Snapshot{}}
	s.Await("every process to be past its start", func() bool {
		return !slices.ContainsFunc(f.refresh().Processes, func(p Process) bool { return p.early })
	})
	for range 4 {
		f.refresh()
	}
	return f
}

func (f *focused) refresh() *Snapshot {
	focus := Focus{IsMember: func(id ID) bool { return id.PID == f.member }, NeedsWhole: func(p *Process) bool { return slices.Contains(p.Argv, "77") }}
	parents := map[int]bool{}
	for _, p := range f.last.Processes {
		parents[p.PPID] = true
	}
	for _, p := range f.last.Processes {
		if !parents[p.PID] && p.PPID != f.member {
			focus.Bystanders = append(focus.Bystanders, p.PID)
		}
	}
	var err error
	f.last, err = f.reader.Refresh(focus)
	f.Must(err)
	return f.last
}

// wantInTwo waits until the kernel shows a change, and then allows two refreshes.
// They come at once, and the clock of a process that is still on a core lags by up to a tick, so it must have left it.
func (f *focused) wantInTwo(what string, pid int, holds func(*Process) bool) {
	f.Await(what, func() bool {
		s, err := NewReader(Options{}).Snapshot()
		return err == nil && holds(s.Find(pid)) && (s.Find(pid) == nil || s.Find(pid).State != 'R')
	})
	if f.refresh(); !holds(f.refresh().Find(pid)) {
		f.Fatalf("two refreshes did not show %s", what)
	}
}

// cued starts a shell that runs a script on each SIGUSR1, and has no child.
func cued(s *stage.Stage, script string) int {
	cmd := exec.Command("sh", "-c", "trap '"+script+"' USR1; : >$$; while :; do read line; done")
	_, err := cmd.StdinPipe()
	s.Must(err)
	cmd.Dir = s.Home
	s.Must(cmd.Start())
	go func() { _ = cmd.Wait() }()
	s.Await("its trap", func() bool { _, err := os.Stat(s.Home + "/" + strconv.Itoa(cmd.Process.Pid)); return err == nil })
	return cmd.Process.Pid
}

func named(name string) func(*Process) bool {
	return func(p *Process) bool { return p != nil && p.Name == name }
}

func TestWhatABystanderBecomesShowsWithinTwoRefreshes(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		renames, ends := cued(s, "printf other >/proc/$$/comm"), cued(s, "exit")
		f := focusOn(s, -1)
		s.Must(syscall.Kill(renames, syscall.SIGUSR1))
		f.wantInTwo("a new name", renames, named("other"))
		s.Must(syscall.Kill(ends, syscall.SIGUSR1))
		f.wantInTwo("an exit", ends, func(p *Process) bool { return p == nil })
		f.wantInTwo("a birth", cued(s, ":"), named("sh"))
		// Threads take pids too, and from nearby they would carry the numbers back to where they were.
		nextPID(s, 30000)
		f.wantInTwo("a birth at the far end of the pids", cued(s, ":"), named("sh"))
		nextPID(s, ends)
		f.wantInTwo("a birth after the pids wrapped around", cued(s, ":"), named("sh"))
	})
}

func nextPID(s *stage.Stage, pid int) {
	s.Must(os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(pid-1)), 0))
}

// The kernel's count covers every namespace, so a real one cannot be held still.
func TestACountThatNoPidExplainsCallsForAListing(t *testing.T) {
	last, was := &Snapshot{Processes: []Process{{ID: ID{PID: 1}}, {ID: ID{PID: 7}}}}, pidCounters{lastPID: 9, processes: 42}
	for processes, want := range map[int]bool{41: true, 42: true, 43: false} {
		r := pidLister{earlier: was, latest: pidCounters{lastPID: 9, processes: processes}, elsewhere: 40}
		if r.infer(last, was) != want {
			t.Errorf("with %d processes, whether the pids are inferred: %v", processes, !want)
		}
	}
}

func TestAnExecShowsAmongMoreWakersThanAreRead(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		s.Start(scene.Proc{Name: "crowd", Wakers: 20 * mostAwake})
		var shells []int
		for range 4 {
			shells = append(shells, cued(s, "exec sleep 99"))
		}
		f := focusOn(s, -1)
		for _, pid := range shells {
			s.Await("wakers to be passed over", func() bool {
				time.Sleep(300 * time.Millisecond) // so that each wakes between two checks
				f.refresh()
				return f.reader.scanner.awake > 3*mostAwake
			})
			s.Must(syscall.Kill(pid, syscall.SIGUSR1))
			f.wantInTwo("an exec", pid, func(p *Process) bool { return len(p.Argv) > 0 && p.Argv[0] == "sleep" })
		}
	})
}

func TestAnExecIsRuledOutOnlyByTheLeastThatWasUsed(t *testing.T) {
	h := checks{}.after(time.Second).after(40 * time.Microsecond).after(time.Second)
	for used, want := range map[time.Duration]bool{0: true, 100 * time.Microsecond: true, 400 * time.Microsecond: false, -1: false} {
		if h.rulesOutExec(used) != want {
			t.Errorf("whether it explains %s: %v", used, !want)
		}
	}
	if (checks{}).after(time.Second).rulesOutExec(2 * time.Millisecond) {
		t.Error("a busy process could hide an exec")
	}
}

func TestAThreadIsNeverTakenForANewProcess(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		f := focusOn(s, -1)
		s.Start(scene.Proc{Name: "threaded"})
		for range 3 {
			for _, p := range f.refresh().Processes {
				if ThreadOwner(p.PID) != 0 {
					s.Fatalf("thread %d is listed", p.PID)
				}
			}
		}
		if f.last.Find(s.PID("threaded")) == nil {
			s.Fatalf("its process is not")
		}
	})
}

func TestABurstIsPutOffForOneRefresh(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		parent := cued(s, "for i in $(seq 30); do MARK=1 sleep 99 & done; MARK=1 sleep 77 &")
		f := focusOn(s, parent)
		s.Must(syscall.Kill(parent, syscall.SIGUSR1))
		count := func(table *Snapshot, is func(*Process) bool) (n int) {
			for i := range table.Processes {
				if p := &table.Processes[i]; p.PPID == parent && len(p.Argv) == 2 && p.Argv[0] == "sleep" && is(p) {
					n++
				}
			}
			return n
		}
		isWhole := func(p *Process) bool { return p.Markers != "" && !p.IsPutOff() }
		s.Await("the burst", func() bool {
			table, _ := NewReader(Options{Markers: []string{"MARK"}}).Snapshot()
			return count(table, isWhole) == 31
		})
		if f.refresh(); count(f.last, (*Process).IsPutOff) != 30 || count(f.last, func(p *Process) bool { return isWhole(p) && p.Argv[1] == "77" }) != 1 {
			s.Fatalf("%d are put off, and %d whole", count(f.last, (*Process).IsPutOff), count(f.last, isWhole))
		}
		if whole := count(f.refresh(), isWhole); whole != 31 {
			s.Fatalf("then %d are whole", whole)
		}
	})
}

func TestAProcessThatLeavesItsPipeIsSeenTo(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		pid := cued(s, "exec </dev/zero; kill -STOP $$")
		f := focusOn(s, os.Getpid())
		before := f.last.Find(pid)
		s.Must(syscall.Kill(pid, syscall.SIGUSR1))
		f.wantInTwo("its new stdin", pid, func(p *Process) bool { return p.Stdin == "/dev/zero" })
		if !before.OnPipe() {
			s.Fatalf("an earlier snapshot now has %q", before.Stdin)
		}
	})
}

func TestAMomentCountsLittleInALoad(t *testing.T) {
	const ms = time.Millisecond
	refreshed, fresh := &Snapshot{Refreshed: true}, &Snapshot{}
	for _, c := range []struct{ got, least, most float32 }{
		{refreshed.load(0.01, 5*ms, 5*ms), 0.01, 0.03},
		{refreshed.load(0.3, 0, 5*ms), 0.29, 0.3},
		{refreshed.load(0.3, 0, 1000*ms), 0, 0},
		{fresh.load(0, 5*ms, 5*ms), 1, 1},
	} {
		if c.got < c.least || c.got > c.most {
			t.Errorf("%+v", c)
		}
	}
}

func TestAPortShowsThoughItsHolderWasWalkedBefore(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		reader, finder := NewReader(Options{}), NewPortFinder(NewDescriptors())
		ownPorts := func() []int {
			table, err := reader.Refresh(Focus{})
			s.Must(err)
			self := table.Find(os.Getpid())
			ports, err := finder.Ports(table, slices.Values([]*Process{self}))
			s.Must(err)
			return ports[self.ID]
		}
		s.Start(scene.Proc{Name: "other", Listen: "127.0.0.1:0"})
		for range 4 {
			ownPorts()
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.Must(err)
		if got := ownPorts(); !slices.Equal(got, []int{listener.Addr().(*net.TCPAddr).Port}) {
			s.Fatalf("once it listens: %v", got)
		}
		if s.Must(listener.Close()); len(ownPorts()) > 0 {
			s.Fatalf("its port still shows once it is closed")
		}
	})
}
