package main

import (
	"fmt"
	"strconv"
	"syscall"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

// These take a size, and return once it is in place. Each agent marks its children as Claude Code does.
const (
	marks      = `export CLAUDECODE=1 CLAUDE_PID=$agent CLAUDE_CODE_SESSION_ID=session-$agent`
	manyAgents = `for ((i = 0; i < $1; i++)); do
  (agent=$BASHPID; (` + marks + `; exec sleep 3600) & (` + marks + `; setsid sleep 3600 &); exec -a claude sleep 3600) &
done; sleep 2`
	goneAgents = `for ((i = 0; i < $1; i++)); do (agent=$BASHPID; ` + marks + `; setsid sleep 3600 &); done; sleep 1`
	// nestedAgents is its own agent, and the innermost ends the wait.
	nestedAgents = `if [ $# = 1 ]; then mkfifo in-place; (exec -a claude bash "$0" "$1" inner) & read -r <in-place; rm in-place; exit; fi
agent=$$; ` + marks + `
if (($1 > 1)); then (exec -a claude bash "$0" $(($1 - 1)) inner) & else echo >in-place; sleep 3600 & fi; wait`
)

// growth measures each shape at two sizes, a factor of ten apart.
func growth(s *stage.Stage) {
	s.Need("bash")
	fmt.Printf("%-20s %12s %9s %7s %12s %9s\n", "", "CPU ms per s", "peak MB", "ls ms", "ls --json ms", "peak MB")
	for _, shape := range []struct {
		name, script string
		size         int
	}{{"agents", manyAgents, 3000}, {"gone agents", goneAgents, 2000}, {"nested agents", nestedAgents, 500}} {
		for _, size := range []int{shape.size / 10, shape.size} {
			s.Must(s.Command("bash", s.Write("populate", shape.script), strconv.Itoa(size)).Run())
			t, _ := monitor{[]string{"agtree"}, "STATUS"}.start(s)
			cpu, peak := cpuPerSecond(t.Process.Pid), peakMB(t.Process.Pid)
			end(s, t)
			ls, asJSON, began := timeCommand(s, 3, "agtree", "ls"), s.Command("agtree", "ls", "--json"), time.Now()
			refused := map[bool]string{true: "  refused"}[asJSON.Run() != nil]
			fmt.Printf("%-20s %12.1f %9.1f %7.0f %12.0f %9.1f%s\n", fmt.Sprint(size, " ", shape.name), ms(cpu), peak, ms(ls),
				ms(time.Since(began)), float64(asJSON.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, refused)
			s.Empty()
		}
	}
}
