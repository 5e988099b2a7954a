// Package kills works out which processes a shell command would signal. It follows the command's text as far as
// it knows the programs in it: kill, pkill, killall, fuser and kill-port, and those that find pids for them.
//
// Its one rule: it runs nothing, and whatever it cannot resolve has no victim.
package kills

import (
	"maps"
	"slices"
	"strings"

	"github.com/agtree/agtree/proctable"
)

// A command that is past one of these limits has no victim.
const (
	// MostBytes is the length of the longest command.
	MostBytes = 64 << 10
	// MostDepth is how deeply it may nest.
	MostDepth = 32
	// mostWork bounds its loops and its variables. A byte of text is one unit.
	mostWork = 64 << 20
)

// These are about what each thing costs, in units of work.
const workPerStatement, workPerProcess, workPerVariable, workPerScriptByte = 1000, 500, 100, 100

// Facts are what is known of the machine. The zero value knows nothing, and Result.Needs says what to read.
type Facts struct {
	// Processes are in pid order, without those that will have exited when the command runs.
	Processes []*proctable.Process
	// Sockets is nil if they have not been read.
	Sockets []proctable.InetSocket
	// Holders has the pids that have each path of Needs.Files open.
	Holders map[string][]int
	// UID is the user that runs the command, and Users has the name of each.
	UID   int
	Users map[int]string
	Home  string
	// Ancestors are the pids above the command's shell, its parent first.
	Ancestors []int
	// IsMac means the programs of macOS, whose pkill leaves its ancestors alone.
	IsMac bool
}

// Needs are the facts that a command's victims depend on.
type Needs struct {
	Processes, Sockets bool
	// Files are paths as the command has them, which may be relative to its folder.
	Files []string
}

// Result is what a command would do.
type Result struct {
	// Victims are the pids that it would signal, in order.
	Victims []int
	// GentleSignal is set if it sends only one signal, which is not meant to end a process.
	GentleSignal string
	// Needs is zero for a command that kills nothing, whatever the facts.
	Needs Needs
}

// Find follows a command.
func Find(command string, facts Facts) Result {
	if !MayKill(command) {
		return Result{}
	}
	w := &world{Facts: facts, victims: map[int]bool{}, signals: map[string]bool{}, examined: map[int]bool{}}
	s := &shell{world: w, variables: facts.variables()}
	s.runScript(command, unknownOutput)
	if !s.reachesKill || s.isPastLimit {
		return Result{}
	}
	result := Result{Victims: slices.Sorted(maps.Keys(s.victims)), Needs: s.needs}
	if signals := slices.Collect(maps.Keys(s.signals)); len(signals) == 1 {
		result.GentleSignal = signals[0]
	}
	return result
}

// MayKill is false for most commands, and takes no time.
func MayKill(command string) bool {
	return len(command) <= MostBytes && (strings.Contains(command, "kill") || strings.Contains(command, "fuser"))
}

// world is what all the shells of one command have in common.
type world struct {
	Facts
	needs   Needs
	victims map[int]bool
	// signals has the gentle ones that victims get, and "" for any other.
	signals map[string]bool
	// examined are the numbers that were given to a test which cannot be followed. As pids, they may or may not be killed after it.
	examined map[int]bool
	// reachesKill means that the command runs a program which sends signals.
	reachesKill bool
	// hasMoved means that it has changed its folder, and hasStartedJob that it has left something in the background.
	hasMoved, hasStartedJob bool

	depth, work int
	isPastLimit bool
}

// spend reports whether there is any work left.
func (w *world) spend(work int) bool {
	w.work += work
	w.isPastLimit = w.isPastLimit || w.work > mostWork
	return !w.isPastLimit
}

// processes returns the table, if it has been read.
func (w *world) processes() (_ []*proctable.Process, isKnown bool) {
	w.needs.Processes = true
	return w.Processes, w.Processes != nil && w.spend(len(w.Processes)*workPerProcess)
}

func (w *world) process(pid int) *proctable.Process {
	i, found := slices.BinarySearchFunc(w.Processes, pid, func(p *proctable.Process, pid int) int { return p.PID - pid })
	if !found {
		return nil
	}
	return w.Processes[i]
}

// signal notes the processes that a call has the right to signal.
func (w *world) signal(c call, processes ...*proctable.Process) {
	for _, p := range processes {
		mayBeSignalled := c.asRoot || w.UID == 0 || p.UID == w.UID
		if mayBeSignalled && !p.Kernel && !p.Zombie() {
			w.victims[p.PID], w.signals[gentleSignalIn(c.args)] = true, true
		}
	}
}
