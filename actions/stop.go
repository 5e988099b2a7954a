package actions

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const (
	// pollEvery is how often exits are polled for; lookEvery how often the table is, at most.
	pollEvery = 2 * time.Millisecond
	lookEvery = 40 * time.Millisecond
)

// Options says how to carry a plan out.
type Options struct {
	view.Timing
	Observer Observer
	// Kernel is this machine's, unless a test sets it.
	Kernel Kernel
	// Record, if set, gets the report before the first signal, and again when it is complete.
	Record func(*view.Report)
	// Inform, if set, hears what is about to get its first signal, so that its agents can be told.
	Inform func(*model.Forest, Change)
	// Notify, if set, hears where the stop stands before the first signal and after each look.
	Notify func(view.Progress)
	Force  bool
	// Cause goes into the report, to say who asked, and Reason to say why.
	Cause, Reason string
	// Interrupt, if set, asks a shared daemon to end a thread's turn, and reports whether there was one.
	Interrupt func(daemon *model.Agent, thread string) (bool, error)
	// RestoreTerminal, if set, undoes a dead agent's screen modes if this shell has its terminal back, and reports whether it did.
	RestoreTerminal func(shell view.ID) bool
	// HasProved, if set, reports whether a keeper of `agtree run` has ended with nothing left below it.
	HasProved func(keeper view.ID) bool
	// Folder, if set, returns a process's working directory. UnfinishedInGit then says what git has left half done there, or "".
	Folder          func(pid int) string
	UnfinishedInGit func(folder string) string
	// FreedOnDisk, if set, is given the targets before the first signal. What it returns, if anything, later says how much room is free.
	FreedOnDisk func(*model.Forest, []*model.Node) func() int64
	// StopContainer, if set, reaches the plan's containers.
	StopContainer ContainerStopper
	// Execs, if set, asks the engines what `docker exec` has left running.
	Execs func() []model.Exec
	// OpenLimiter connects to a manager that can set these ceilings. Only a limit needs it.
	OpenLimiter func(context.Context, *proctable.Snapshot, view.Ceilings) (Limiter, error)

	// leader and proof are those of a supervisor.Ending.
	leader *kernel.Handle
	proof  func() bool
}

// Change is what a stop or another action takes.
type Change struct {
	// Action is empty for a stop, and Signal is set for view.Signal.
	Action     view.Action
	Signal     string
	Processes  []*model.Node
	Containers []*model.Container
}

func (o Options) inform(f *model.Forest, c Change) {
	if o.Inform != nil {
		o.Inform(f, c)
	}
}

// Stop is a plan being carried out: the thin driver of a ladder.
type Stop struct {
	Options
	plan    *Plan
	scope   *scope
	began   time.Time
	ladder  ladder
	members memberList
	latest  latestLook
	// lookInterval keeps looks to a quarter of the time.
	lookInterval time.Duration
	holds        []*hold
	delicates    []*delicate
	saving       saving
	// left is all that the stop has left running, as it was first met.
	left     []*model.Node
	leftByID map[view.ID]bool
	// exitedOfLeft are those of left that were seen to have exited. The report omits them.
	exitedOfLeft map[view.ID]bool
	// notes are what the stop has to add to those of its plan.
	notes []string
	// relooks counts the looks that were made only to settle what could not be read.
	relooks int
	// failure, if set, is why it cannot be known that nothing is left.
	failure *view.Doubt

	// freedOnDisk is what Options.FreedOnDisk returned.
	freedOnDisk func() int64
	// containers have their fates once the ladder is done.
	containers []*view.Container

	forced atomic.Bool
	// hurry is closed when forced is set.
	hurry    chan struct{}
	progress atomic.Pointer[view.Progress]
	done     chan struct{}
	report   *view.Report
}

// Begin looks afresh, plans on what it sees, and carries that plan out in the background.
func Begin(plan func(*model.Forest) (*Plan, error), o Options) (*Stop, error) {
	s := newStop(o) // the budget covers the look too
	const measureTime = 20 * time.Millisecond
	f, err := s.Observer.LookAndMeasure(min(measureTime, s.ladder.Budget/32))
	if err != nil {
		return nil, err
	}
	p, err := plan(f)
	if err != nil {
		return nil, err
	}
	s.start(p, f)
	return s, nil
}

// Start carries out a plan in the background. The caller must not exit before
// Done: a frozen process cannot be thawed into what it was.
func Start(p *Plan, o Options) *Stop {
	s := newStop(o)
	s.start(p, nil)
	return s
}

func newStop(o Options) *Stop {
	if o.Kernel == nil {
		o.Kernel = kernel.Real
	}
	return &Stop{
		Options: o, began: o.Kernel.Now(), ladder: newLadder(o.Timing),
		leftByID: map[view.ID]bool{}, exitedOfLeft: map[view.ID]bool{},
		hurry: make(chan struct{}), done: make(chan struct{}),
	}
}

// start takes fresh, if there is one, for the first look's forest.
func (s *Stop) start(p *Plan, fresh *model.Forest) {
	s.plan = p
	s.scope = p.scope.clone()
	s.latest.forest = p.forest
	s.noteLeft(slices.Concat(p.Spared, p.Suspects)...)
	if s.Options.Force {
		s.Force()
	}
	s.publish(view.Progress{Rung: view.Cancel, Entered: s.began, Allowed: s.ladder.Grace, Left: p.Running})
	go s.run(fresh)
}

// Force skips to the Kill rung.
func (s *Stop) Force() {
	if !s.forced.Swap(true) {
		close(s.hurry)
	}
}

// Progress returns where the stop stands. It never blocks.
func (s *Stop) Progress() view.Progress { return *s.progress.Load() }

// Done is closed when the stop has ended.
func (s *Stop) Done() <-chan struct{} { return s.done }

// Wait returns the report, once the stop has ended.
func (s *Stop) Wait() *view.Report {
	<-s.done
	return s.report
}

func (s *Stop) run(fresh *model.Forest) {
	defer close(s.done)
	defer s.members.unpin()
	s.members.begin(s.Kernel, s.leader, s.plan.heads, s.plan.Targets)
	if s.FreedOnDisk != nil {
		s.freedOnDisk = s.FreedOnDisk(s.plan.forest, s.plan.Targets)
	}
	s.record(s.intent)
	s.inform(s.plan.forest, Change{Processes: s.plan.Targets, Containers: s.plan.containersToStop})
	stopContainers := sync.OnceValue(s.stopContainers)
	s.climb(fresh, func() { stopContainers() })
	s.killOverdue()
	s.containers = stopContainers()()
	s.report = s.conclude()
	s.record(func() *view.Report { return s.report })
}

// climb returns when the ladder is done. A panic ends it too, and not the
// program, since that would leave frozen whatever had not been killed yet.
func (s *Stop) climb(fresh *model.Forest, stopContainers func()) {
	defer func() {
		if cause := recover(); cause != nil {
			reason := fmt.Sprintf("some processes may remain, because agtree failed during the stop: %v", cause)
			s.failure = &view.Doubt{Kind: view.DoubtUnfinished, Reason: reason}
		}
	}()
	s.update(fresh)
	stopContainers() // only now, since compose may answer the end of one container by stopping the rest
	s.unwind()
	s.interrupt()
	s.passOverWrappers()
	for {
		before := s.ladder.rung
		s.endHolds()
		s.failure = s.confirmNoneLeft()
		l := s.ladder.next(observation{
			headExited: s.headExited(), allExited: s.failure == nil, force: s.forced.Load(), elapsed: s.elapsed(),
		})
		s.ladder = l
		s.publish(view.Progress{
			Rung: l.rung, Entered: s.began.Add(l.entered), Allowed: l.deadline() - l.entered, Left: len(s.members.living()),
		})
		switch l.rung {
		case view.Cancel:
			s.cancel(before != view.Cancel)
		case view.Term:
			s.term(before != view.Term)
		case view.Kill:
			s.kill()
		case view.Done:
			return
		}
		s.wait(s.lookInterval)
		s.update(nil)
	}
}

// killOverdue is the last try for those that a failure left between SIGSTOP and SIGKILL, or that waited for a save until the budget ended.
func (s *Stop) killOverdue() {
	s.ladder.rung = view.Done
	s.findWhatIsSaving()
	isOverdue := func(m *member) bool {
		isWaiting := m.frozen || m.halted || m.deferred
		return isWaiting && m.rung != view.Kill && !s.saving.lives[m]
	}
	if !slices.ContainsFunc(s.members.living(), isOverdue) {
		return
	}
	s.killAll()
	s.Kernel.Sleep(lookEvery)
	if s.failure == budgetEnded {
		s.update(nil)
		s.failure = s.confirmNoneLeft()
	}
}

func (s *Stop) elapsed() time.Duration { return s.Kernel.Now().Sub(s.began) }

func (s *Stop) record(report func() *view.Report) {
	if s.Record == nil || s.isRunThatLeftNothing() {
		return
	}
	if r := report(); len(r.Processes)+len(r.Containers) > 0 {
		s.Record(r)
	}
}

// isRunThatLeftNothing is for the usual ending of `agtree run`, which is not worth logging.
func (s *Stop) isRunThatLeftNothing() bool {
	if s.scope.inside.PID == 0 || len(s.members.all) > 1 {
		return false
	}
	return s.plan.Running+len(s.left)+len(s.plan.Containers) == 0
}

func (s *Stop) note(note string) { s.notes = appendNew(s.notes, note) }

func (s *Stop) publish(p view.Progress) {
	s.progress.Store(&p)
	if s.Notify != nil {
		s.Notify(p)
	}
}

// wait returns after a while, or as soon as the ladder might move.
func (s *Stop) wait(most time.Duration) {
	until := s.Kernel.Now().Add(min(most, s.ladder.deadline()-s.elapsed()))
	awaited := s.members.living()
	if s.ladder.rung == view.Cancel {
		awaited = s.members.heads
	}
	for {
		s.Kernel.Sleep(pollEvery)
		for len(awaited) > 0 && !awaited[0].isAwaited() {
			awaited = awaited[1:]
		}
		isHurried := s.forced.Load() && s.ladder.rung != view.Kill
		if len(awaited) == 0 || !s.Kernel.Now().Before(until) || isHurried || s.hasHoldThatIsOver() {
			return
		}
	}
}

// headExited counts a head that we may not signal too, and one that has to wait for a save below it.
func (s *Stop) headExited() bool {
	return !slices.ContainsFunc(s.members.heads, func(head *member) bool {
		return head.isAwaited() && (!s.saving.waits[head] || head.delicate != nil)
	})
}
