package observe

import (
	"maps"
	"sync"
	"time"

	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/internal/roundrobin"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const (
	// A process may use one part in idleShare of a core and still be quiet, since an idle event loop wakes and collects garbage.
	idleShare = 200
	// idleWindow is the time over which it may save that up. Time between two looks that are further apart earns no more.
	idleWindow = 30 * time.Second
	// readEvery is in how many refreshes a display has one round of reading counters.
	readEvery = 2
)

// Why a process is not quiet, although it may be doing nothing.
const (
	becausePaused = "it is paused"
	becauseBusy   = "it says that it is busy"
	becauseTimer  = "it sleeps on a timer, and may have more to do afterwards"
)

// activities follows what each member does from look to look, and from run to run.
type activities struct {
	mutex   sync.Mutex
	members map[proctable.ID]store.Activity
	// containers are by the identities of their rows.
	containers map[proctable.ID]store.ContainerActivity
	// seen is the time of the latest look, on the clock of proctable.Awake.
	seen time.Duration
	// A display reads the counters of many members in turns.
	turns   roundrobin.Turns
	round   int
	scripts scripts
}

// Activity returns what each member, or the row of a container, was last seen to do. It is valid only until done is called.
// A display samples a process that may be spinning or polling only once in sampleEvery.
func (o *Observer) Activity(f *model.Forest, sampleEvery time.Duration) (of func(proctable.ID) present.Activity, done func()) {
	all := &o.activities
	all.mutex.Lock()
	if all.members == nil {
		stored := o.Store.Activities()
		all.members, all.containers = stored.Members, stored.Containers
		all.seen = stored.Seen
	}
	if !f.Foreign {
		all.update(f, o.descriptors, sampleEvery)
	}
	return func(id proctable.ID) present.Activity {
		if c, isContainer := all.containers[id]; isContainer {
			return present.Activity{First: c.First, Last: c.Active, Because: c.Because}
		}
		return shown(all.members[id], all.seen)
	}, all.mutex.Unlock
}

func shown(a store.Activity, now time.Duration) present.Activity {
	shown := present.Activity{First: a.First, Last: a.Active, Because: a.Because}
	if a.Typed > 0 {
		shown.Typed = time.Unix(a.Typed, 0)
	}
	if a.Reading != nil {
		shown.Listens, shown.Watches = a.Reading.Listens, a.Reading.Watches
	}
	if a.Spin != nil {
		shown.Spinning = a.Spin.Sampled - a.Spin.Since
	}
	if a.Poll != nil {
		shown.Polling, shown.PollEvery = now-a.Poll.Since, a.Poll.Every
	}
	return shown
}

// activityLook is one update of all activities.
type activityLook struct {
	forest      *model.Forest
	descriptors *proctable.Descriptors
	// now and previous are the times of this look and of the one before.
	now, previous time.Duration
	// mayRead reports whether it is the turn of the next member whose counters are due.
	mayRead     func() bool
	sampleEvery time.Duration
	scripts     *scripts
}

func (all *activities) update(f *model.Forest, descriptors *proctable.Descriptors, sampleEvery time.Duration) {
	look := activityLook{
		forest: f, descriptors: descriptors, now: proctable.Awake(), previous: all.seen,
		mayRead: all.beginRound(f), sampleEvery: sampleEvery, scripts: &all.scripts,
	}
	members := 0
	var sleepers []*model.Node
	listeningJobs := map[*model.Node]bool{}
	for n := range f.All() {
		if n.Agent == nil || n.Zombie() {
			continue
		}
		members++
		a := look.next(n, all.members[n.ID])
		all.members[n.ID] = a
		if a.Reading != nil && a.Reading.Listens {
			listeningJobs[n.Job()] = true
		}
		isOnTimer := a.Reading != nil && a.Reading.OnTimer && !n.OnlyPolls()
		if isOnTimer || n.SleepsWithMoreToDo() {
			sleepers = append(sleepers, n)
		}
	}
	for _, c := range f.Containers {
		if client := c.AttachedClient(); client != nil { // which waits for its container, whatever timers it has
			listeningJobs[client.Job()] = true
		}
	}
	for _, n := range sleepers {
		if job := n.Job(); !listeningJobs[job] && !servesOnStdio(job) {
			a := all.members[n.ID]
			a.Active, a.Because = look.now, becauseTimer
			all.members[n.ID] = a
		}
	}
	all.followContainers(f, look.now)
	all.seen = look.now
	if len(all.members) > members {
		maps.DeleteFunc(all.members, func(id proctable.ID, _ store.Activity) bool { return f.Lookup(id) == nil })
	}
}

// servesOnStdio is for a job that takes its orders on stdin, so that a timer of its own is only housekeeping.
func servesOnStdio(job *model.Node) bool {
	return job.AsAgent() != nil || job.Mark == model.MarkService || job.ServesNobody
}

func (all *activities) beginRound(f *model.Forest) (mayRead func() bool) {
	if !f.Refreshed {
		return func() bool { return true }
	}
	all.round++
	if all.round%readEvery != 0 {
		return func() bool { return false }
	}
	all.turns.Begin(false)
	return all.turns.Next
}

// next returns a member's activity as of this look.
func (l activityLook) next(n *model.Node, was store.Activity) store.Activity {
	isNew := was.Active == 0
	if isNew {
		was = store.Activity{First: l.now, Active: l.now, CPU: n.CPUClock(), Reaped: n.Reaped}
	}
	a := was
	a.CPU = max(n.CPUClock(), was.CPU)
	a.RanUnread = was.RanUnread || a.CPU > was.CPU
	a.Reaped = n.Reaped
	a.Runnable = n.State == 'R' || n.State == 'D'
	a.Because = ""

	isBusy, hasSaid := saysBusy(n)
	switch {
	case n.State == 'T' || n.State == 't':
		a.Because = becausePaused
	case isBusy:
		a.Because = becauseBusy
	case hasSaid:
		l.followIdleAgent(n, &a, was)
	case l.hasWorked(n, &a, was):
		a.Active = l.now
	}
	if a.Because != "" || was.Because != "" { // nobody saw when the earlier cause ended
		a.Active = l.now
	}
	a.Spin, a.Poll = l.nextSpin(n, a), l.nextPoll(n, a.Poll)
	return a
}

func saysBusy(n *model.Node) (isBusy, hasSaid bool) {
	if a := n.AsAgent(); a != nil && a.Core == n {
		return a.SaysBusy()
	}
	return false, false
}

// followIdleAgent takes an agent's word that it is idle, whatever it does, unless somebody types at it.
func (l activityLook) followIdleAgent(core *model.Node, a *store.Activity, was store.Activity) {
	saidSince := max(core.Agent.Activity.Since, core.Agent.Turn.Start) // a whole turn may have passed unseen
	a.Active = max(a.Active, l.now-(l.forest.Now-saidSince))

	hasRun := a.CPU > was.CPU
	if !hasRun && was.Typed != 0 {
		return
	}
	from, until, isTold := proctable.LastTyped(core.Process)
	a.Typed = from.Unix()
	if !isTold || a.Typed != was.Typed || l.forest.Wall.Before(until) {
		a.Active = l.now
	}
}

// hasWorked reports whether anything that a process has done since the previous look may have reached the outside.
func (l activityLook) hasWorked(n *model.Node, a *store.Activity, was store.Activity) bool {
	earned := min(l.now-l.previous, idleWindow) / idleShare
	if was.Active == l.now { // it is new, so no time has been seen yet
		earned = 0
	}
	left := min(was.Allowance+earned, idleWindow/idleShare) - (a.CPU - was.CPU)
	a.Allowance = max(left, 0)

	isStarved := a.Runnable && was.Runnable
	hasLostChild := a.Reaped != was.Reaped // what that did is not counted whole
	hasWorked := left < 0 || isStarved || hasLostChild
	if hasWorked && l.forest.Refreshed {
		return true // a display need not read the counters to know
	}
	return l.countersMoved(n, a, was) || hasWorked
}

// isFleeting is for a process so young that a display does not read its descriptors yet. Most such are gone by the next refresh.
func isFleeting(f *model.Forest, n *model.Node) bool {
	return f.Refreshed && f.Now-n.Started < time.Second
}

// countersMoved reads the counters of a process, if they are due.
func (l activityLook) countersMoved(n *model.Node, a *store.Activity, was store.Activity) bool {
	if n.IsSleep() {
		a.Reading = nil // any earlier one was of the shell that has become this sleep
		return false
	}
	if a.Reading != nil && !a.RanUnread {
		return false
	}
	if a.Reading == nil && was.Active <= was.First {
		a.First = l.now // what it did before its first reading is unknown
	}
	if isFleeting(l.forest, n) || !l.mayRead() {
		return a.RanUnread && was.Active >= l.previous // until its turn it stays as active as it was
	}
	now := l.descriptors.Activity(l.forest.Snapshot, n.Process, len(n.Children) > 0)
	hasMoved := a.RanUnread && (was.Reading == nil || now.WorkedSince(was.Reading.Counters))
	a.Reading = &store.Reading{Counters: now.Counters, Listens: now.Listens, OnTimer: now.OnTimer, Watches: now.Watches}
	a.RanUnread = false
	return hasMoved
}
