package problems

import (
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Kind is one kind of problem.
type Kind struct {
	// Name is what follows is: in a filter.
	Name, Help string

	// roles are those of the jobs that can have it.
	roles []Role
	holds func(*Job, Limits) bool
	// say returns the sentence about a job that has it, and the few words for its row.
	say func(*Job) (summary, brief string)
	// Most kinds are not said of a job that is kept, or is only a suspect.
	isOfKept, isOfSuspects bool
	// isOfCopies makes one problem of all the jobs that are alike.
	isOfCopies bool
	// mayBeSafe lets `agtree clean` take it unasked.
	mayBeSafe bool
}

var (
	work  = []Role{ThisTurn, EarlierTurn, Leftover}
	every = []Role{ThisTurn, EarlierTurn, Leftover, Service, Agent}
)

// Kinds is the one table of them. Filters, the help and the finder all go by it.
var Kinds = []*Kind{
	{
		Name: view.ProblemLeftover, Help: "its agent has gone", roles: []Role{Leftover}, isOfSuspects: true, mayBeSafe: true,
		holds: func(*Job, Limits) bool { return true }, say: sayLeftover,
	},
	{
		Name: view.ProblemAbandoned, Help: "an agent that nobody attends to", roles: []Role{Agent},
		holds: func(j *Job, _ Limits) bool { return j.Abandoned != "" }, say: sayAbandoned,
	},
	{
		Name: "stale", Help: "an old job of an earlier turn that nobody uses", roles: []Role{EarlierTurn},
		holds: isStale, say: sayStale,
	},
	duplicate,
	{
		Name: "stuck", Help: "a job of this turn that has stopped working", roles: []Role{ThisTurn},
		holds: isStuck, say: sayStuck,
	},
	{
		Name: "polling", Help: "a shell loop that only checks and sleeps", roles: work,
		holds: func(j *Job, l Limits) bool { return j.Polling >= l.StuckAfter }, say: sayPolling,
	},
	{
		Name: "spinning", Help: "an old job that burns a core and writes nothing", roles: []Role{EarlierTurn, Leftover},
		holds: func(j *Job, l Limits) bool { return j.Spinning >= l.StuckAfter }, say: saySpinning,
	},
	{
		Name: "deleted", Help: "its folder has been removed", roles: every, mayBeSafe: true,
		holds: func(j *Job, _ Limits) bool { return j.RemovedFolder != "" }, say: sayDeleted,
	},
	{
		Name: "outdated", Help: "an agent whose program has been replaced", roles: []Role{Agent},
		holds: func(j *Job, _ Limits) bool { return j.IsOutdated }, say: sayOutdated,
	},
	{
		Name: "hoarding", Help: "it fills a disk, or uses up ptys, watches or pids", roles: every, isOfKept: true,
		holds: func(j *Job, _ Limits) bool { return slices.ContainsFunc(j.Hoards, Hoard.isTooMuch) }, say: sayHoarding,
	},
	{
		Name: view.ProblemRunaway, Help: "it grows so fast that memory is about to run out", roles: []Role{Runaway},
		holds: func(*Job, Limits) bool { return true }, say: sayRunaway,
	},
}

var duplicate = &Kind{
	Name: "duplicate", Help: "an older, quiet copy of a service", roles: []Role{Service}, isOfCopies: true,
	holds: func(j *Job, l Limits) bool { return j.IsOlderCopy && j.isQuietFor(l.StuckAfter) },
	say:   func(j *Job) (string, string) { return j.Name(), "duplicate" },
}

func (k *Kind) appliesTo(j *Job) bool {
	if (j.IsKept && !k.isOfKept) || (j.IsSuspect && !k.isOfSuspects) {
		return false
	}
	return slices.Contains(k.roles, j.Role)
}

func (k *Kind) problemOf(jobs ...*Job) *view.Problem {
	p := &view.Problem{Kind: k.Name, Processes: []view.ID{}, Tops: []view.ID{}, Shortage: jobs[0].Shortage}
	p.Summary, p.Brief = k.say(jobs[0])
	if k.isOfCopies {
		p.Summary = countCopies(len(jobs)) + " of " + p.Summary
	}
	if role := jobs[0].Role; role != Leftover && role != Agent {
		p.Summary += " (" + jobs[0].Owner() + ")"
	}
	for _, j := range jobs {
		j.Describe(p)
		p.Disk += j.hoardedOnDisk()
	}
	return p
}

func countCopies(count int) string {
	if count == 1 {
		return "1 older copy"
	}
	return fmt.Sprintf("%d older copies", count)
}

func sayLeftover(j *Job) (summary, brief string) {
	summary = j.Name() + " was left by " + j.Owner()
	if j.IsSuspect {
		summary = j.Name() + " may have been left by " + j.Owner() + ", or may be your own"
	}
	if j.HasClient() {
		summary += ", and has a client"
	}
	return summary, view.ProblemLeftover
}

func sayAbandoned(j *Job) (summary, brief string) {
	return j.Name() + " is abandoned: " + j.Abandoned, view.ProblemAbandoned
}

func isStale(j *Job, l Limits) bool {
	return j.Age >= l.StaleAfter && j.isQuietFor(l.StaleAfter) && !j.HasClient() && j.Waiting() != ForOrders
}

func sayStale(j *Job) (summary, brief string) {
	quiet := "has been quiet for " + text.Age(j.Quiet)
	if j.WasAlwaysQuiet {
		quiet += " at least"
	}
	if j.Listens {
		quiet = "has no client, and " + quiet
	} else {
		quiet = "and " + quiet
	}
	return fmt.Sprintf("%s started %s ago, %s", j.Name(), text.Age(j.Age), quiet), "stale"
}

// isStuck gives a job that waits on purpose as long as a stale one gets.
func isStuck(j *Job, l Limits) bool {
	if j.Listens || j.Quiet < l.StuckAfter {
		return false
	}
	waiting := j.Waiting()
	return waiting == Blocked || (waiting == OnPurpose && j.Quiet >= l.StaleAfter)
}

func sayStuck(j *Job) (summary, brief string) {
	quiet := text.Age(j.Quiet)
	if cause := j.Cause(); cause != "" {
		return j.Name() + " has waited " + quiet + " for " + cause, "stuck " + quiet
	}
	return j.Name() + " has done nothing for " + quiet, "stuck " + quiet
}

func sayPolling(j *Job) (summary, brief string) {
	pause := text.Age(j.PollEvery)
	if j.PollEvery < time.Minute {
		pause = j.PollEvery.String()
	}
	return j.Name() + " has checked every " + pause + " for " + text.Age(j.Polling), "polling " + text.Age(j.Polling)
}

func saySpinning(j *Job) (summary, brief string) {
	spinning := text.Age(j.Spinning)
	return j.Name() + " has wanted a whole core for " + spinning + ", and written nothing", "spinning " + spinning
}

func sayDeleted(j *Job) (summary, brief string) {
	summary = j.Name() + " has lost its folder: " + j.RemovedFolder + " has been removed"
	if j.IsFolderBack {
		summary += " and made anew"
	}
	return summary, "folder deleted"
}

func sayOutdated(j *Job) (summary, brief string) {
	return j.Name() + " runs a program that has since been replaced or removed", "outdated"
}

func sayHoarding(j *Job) (summary, brief string) {
	var all []string
	for _, h := range j.Hoards {
		if h.isTooMuch() {
			all = append(all, h.words())
		}
	}
	return j.Name() + " holds " + text.Join(" and ", all...), "hoarding"
}

func sayRunaway(j *Job) (summary, brief string) {
	return j.Name() + " " + j.Shortage.Growth(), "runaway +" + text.Size(j.Shortage.PerSecond) + "/s"
}

func (h Hoard) isOnDisk() bool { return h.Of == DeletedFiles || h.Of == Output }

func (h Hoard) isTooMuch() bool {
	const mostBytes, mostZombies = 1_000_000_000, 100
	switch {
	case h.isOnDisk():
		return h.Amount > mostBytes
	case h.Of == Zombies:
		return h.Amount >= mostZombies
	}
	return h.Most > 0 && h.Amount*4 >= h.Most
}

func (h Hoard) words() string {
	switch h.Of {
	case DeletedFiles:
		return text.Size(h.Amount) + " in deleted files"
	case Output:
		return text.Size(h.Amount) + " of output in " + h.File
	case Zombies:
		return fmt.Sprintf("%d zombies", h.Amount)
	}
	noun := map[Hoarded]string{PTYs: "ptys", Inotifies: "inotify instances", Watches: "inotify watches"}[h.Of]
	return fmt.Sprintf("%d of %d %s", h.Amount, h.Most, noun)
}

func (j *Job) hoardedOnDisk() (bytes int64) {
	for _, h := range j.Hoards {
		if h.isOnDisk() && h.isTooMuch() {
			bytes += h.Amount
		}
	}
	return bytes
}
