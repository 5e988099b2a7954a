// Package problems says what is wrong with agents and their jobs. Each kind of problem is one entry of Kinds.
//
// Its one rule: a problem claims only what was seen. A list that cries wolf is worse than none.
package problems

import (
	"cmp"
	"slices"
	"time"

	"github.com/agtree/agtree/view"
)

// LeastSeen is the shortest quiet time that counts for anything.
const LeastSeen = time.Second

// safeQuiet is how long a job must have been seen quiet before it may be stopped unasked.
const safeQuiet = 5 * time.Minute

// Limits are the times after which a job is a problem.
type Limits struct{ StaleAfter, StuckAfter time.Duration }

// DefaultLimits hold unless the config says otherwise.
var DefaultLimits = Limits{StaleAfter: 30 * time.Minute, StuckAfter: 2 * time.Minute}

// Role is what a job is to its agent.
type Role uint8

// The roles.
const (
	ThisTurn Role = iota
	EarlierTurn
	Service
	Leftover
	// Agent is that of a running agent's own process, which is a job by itself.
	Agent
	// Runaway is that of the processes that make memory short. They may be only a part of a job, or several jobs of one command.
	Runaway
)

// Job is what is known of one command that an agent ran, with everything below it.
type Job struct {
	Role Role
	// IsKept means that the user wants it. IsSuspect means that it may be the user's own.
	IsKept, IsSuspect bool
	// Age is that of its youngest process, and Seen how long ago agtree first saw it.
	Age, Seen time.Duration
	// Quiet is how long it has been seen to be. WasAlwaysQuiet means that it has never been seen to work.
	Quiet          time.Duration
	WasAlwaysQuiet bool
	// Listens means that it waits for clients on a socket. ServesNobody means that it is a stdio server whose stdin has hung up.
	Listens, ServesNobody bool
	// HasMoreToDo means that a script of its is in a sleep, after which it goes on.
	HasMoreToDo bool
	// Polling is how long it has only checked and slept, each time for PollEvery.
	Polling, PollEvery time.Duration
	// Spinning is how long it has wanted a whole core, and written nothing.
	Spinning time.Duration
	// RemovedFolder is the path of its working directory, if that has been removed. IsFolderBack means that there is a new one.
	RemovedFolder string
	IsFolderBack  bool
	Hoards        []Hoard
	// Abandoned says why an agent is, and IsOutdated means that its program has been replaced.
	Abandoned  string
	IsOutdated bool
	// IsOlderCopy is for a service of which its agent has enough newer copies. Those with the same CopyOf are alike.
	IsOlderCopy bool
	CopyOf      view.ID
	// Shortage is what a Runaway causes.
	Shortage *view.Shortage

	Details
}

// Details are the facts about a job that take time to find. They are asked for only if it may be a problem.
type Details interface {
	// Name is its command. Owner names its agent, with the folder, and is also the Name of an agent's own process.
	Name() string
	Owner() string
	// HasClient reports whether anything outside it is connected to it.
	HasClient() bool
	// Waiting says how a quiet job waits.
	Waiting() Waiting
	// Cause says what it waits for in the end, or "".
	Cause() string
	// Describe adds its processes and its size to a problem.
	Describe(*view.Problem)
}

// Waiting is why a quiet job may be doing nothing.
type Waiting uint8

// The ways to wait.
const (
	// Blocked is any wait that is not known to be meant.
	Blocked Waiting = iota
	// OnPurpose is that of a bare sleep, or of a program that watches files.
	OnPurpose
	// ForOrders is that of a shell or a server that takes them on stdin.
	ForOrders
)

// Hoard is an amount of something that others could run short of.
type Hoard struct {
	Of Hoarded
	// Most is all that the machine has, if it has a fixed number.
	Amount, Most int64
	// File is the path of an Output.
	File string
}

// Hoarded is a thing that can be hoarded.
type Hoarded uint8

// The things.
const (
	DeletedFiles Hoarded = iota
	Output
	PTYs
	Inotifies
	Watches
	Zombies
)

// Found is a problem, with whether it is safe as far as its job alone can tell. What else depends on the job is for a rule to say.
type Found struct {
	*view.Problem
	MayBeSafe bool
}

// Find returns the problems of some jobs, in the order of Compare.
func Find(jobs []Job, limits Limits) (all []Found) {
	copies := map[view.ID][]*Job{}
	for i := range jobs {
		j := &jobs[i]
		for _, kind := range Kinds {
			if !kind.appliesTo(j) || !kind.holds(j, limits) {
				continue
			}
			if kind.isOfCopies {
				copies[j.CopyOf] = append(copies[j.CopyOf], j)
			} else {
				all = append(all, Found{kind.problemOf(j), kind.mayBeSafe && j.mayBeSafe()})
			}
		}
	}
	for _, alike := range copies {
		all = append(all, Found{Problem: duplicate.problemOf(alike...)})
	}
	slices.SortStableFunc(all, func(a, b Found) int { return Compare(a.Problem, b.Problem) })
	return all
}

// Compare puts a runaway first, and then the largest.
func Compare(a, b *view.Problem) int {
	if isRunaway := a.Kind == view.ProblemRunaway; isRunaway != (b.Kind == view.ProblemRunaway) {
		if isRunaway {
			return -1
		}
		return 1
	}
	bySize := cmp.Compare(b.Memory+b.Disk, a.Memory+a.Disk)
	if bySize != 0 || len(a.Rows()) == 0 || len(b.Rows()) == 0 {
		return bySize
	}
	return a.Rows()[0].Compare(b.Rows()[0])
}

// mayBeSafe asks for five quiet minutes. Of a job that has not been known for so long, only a server can be safe.
func (j *Job) mayBeSafe() bool {
	switch {
	case j.Role == EarlierTurn && j.IsFolderBack:
		return false // it may serve from there by name, as after a rebuild
	case j.Role != Leftover && j.Role != EarlierTurn:
		return false
	case j.ServesNobody || j.Quiet >= safeQuiet:
		return true
	}
	return j.Seen < safeQuiet && j.isIdleServer()
}

// isIdleServer is false between two bouts of work: the job must have been quiet for most of the time that it has been seen.
func (j *Job) isIdleServer() bool {
	return j.Listens && !j.HasMoreToDo && j.isQuietFor(max(j.Seen/2, LeastSeen)) && !j.HasClient()
}

// isQuietFor is also true of a job that has been quiet for all of a shorter time that it has been seen.
func (j *Job) isQuietFor(long time.Duration) bool {
	return j.Quiet >= long || (j.WasAlwaysQuiet && j.Quiet >= LeastSeen)
}
