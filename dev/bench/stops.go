package main

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

func stops(s *stage.Stage) {
	fmt.Printf("%-46s %9s %22s\n", "", "whole ms", "after the last exit ms")
	for _, c := range []struct {
		name       string
		size, runs int
		onTerm     scene.Reaction
		files      uint64
	}{
		{"15 that obey SIGTERM, among 300 others", 15, 9, "", 0},
		{"1,000 that obey SIGTERM", 1000, 5, "", 0},
		{"10,000 that obey SIGTERM", 10000, 1, "", 0},
		{"10,000 that obey SIGTERM, ulimit -n 1024", 10000, 1, "", 1024},
		{"10,000 that ignore SIGTERM", 10000, 1, scene.Witness, 0},
		{"10,000 that ignore SIGTERM, ulimit -n 1024", 10000, 1, scene.Witness, 1024},
	} {
		var whole time.Duration
		_, lag := repeat(c.runs, func() time.Duration {
			tree := agent("agent")
			tree.OnTerm, tree.Children = c.onTerm, []scene.Proc{{Name: "tool", Session: true, OnTerm: c.onTerm, Sleepers: c.size - 2}}
			s.Start(tree, scene.Proc{Name: "others", Sleepers: 300})
			s.Under.Files = c.files
			took, lag := timeStop(s)
			s.Under.Files, whole = 0, max(whole, took)
			s.Empty()
			return lag
		})
		fmt.Printf("%-46s %9.0f %22.0f\n", c.name, ms(whole), ms(lag))
	}
	fmt.Println("Each is the worst of its runs.")
}

// timeStop learns of the last exit from the kernel: the lock that the tree shares comes free.
func timeStop(s *stage.Stage) (whole, lag time.Duration) {
	hold, err := os.Open(filepath.Join(s.Dir, "tool.hold"))
	s.Must(err)
	lastExit := make(chan time.Time)
	go func() {
		s.Must(syscall.Flock(int(hold.Fd()), syscall.LOCK_EX))
		at := time.Now()
		s.Must(hold.Close())
		lastExit <- at
	}()
	began := time.Now()
	s.Agtree("stop", "--yes", s.Arg("agent")).Want(0)
	ended := time.Now()
	return ended.Sub(began), ended.Sub(<-lastExit)
}

func overheads(s *stage.Stage) {
	const runs, rest = 201, 3 * time.Second
	s.Start(scene.Proc{Name: "others", Sleepers: 1000})
	bare, wrapped := timeCommand(s, runs, "true"), timeCommand(s, runs, "agtree", "run", "--", "true")
	fmt.Printf("true %.1f ms, agtree run -- true %.1f ms: %.1f ms added to start and exit together\n", ms(bare), ms(wrapped), ms(wrapped-bare))

	cmd := s.Command(s.Play(scene.Proc{Name: "command"}), "agtree", "run", "--", "actor")
	wait := s.Begin(cmd)
	keeper := stage.Stat(s.PID("command"), 4)
	wakeUps := func() (total int) {
		for _, pid := range []string{fmt.Sprint(cmd.Process.Pid), keeper} {
			threads, _ := filepath.Glob("/proc/" + pid + "/task/*/status")
			for _, path := range threads {
				total += statusNumber(path, `\nvoluntary_ctxt_switches:\s*(\d+)`)
			}
		}
		return total
	}
	time.Sleep(time.Second)
	before := wakeUps()
	time.Sleep(rest)
	fmt.Printf("with no limit set, its two processes woke %d times in %s\n", wakeUps()-before, rest)
	s.Kill("command")
	wait()
}
