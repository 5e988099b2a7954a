// Package recorder turns one listing after another into history: what each agent used, and what it did.
//
// Its one rule: what it keeps is bounded by what is running, and what it writes by the number of agents.
package recorder

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/engine/store/history"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const (
	// period is the most time that one record covers, and so the most that a crash loses.
	period = 50 * time.Second
	// eventDelay is the longest that an event waits to be written.
	eventDelay = 10 * time.Second
)

// Recorder is for one goroutine. Its zero value is ready, and knows nothing of how processes end.
type Recorder struct {
	// Exits, if set, tells that.
	Exits *Exits

	owners map[string]*owner
	// now is the time of the latest listing, and elapsed the time since the one before, or 0 after a gap.
	now     time.Time
	elapsed time.Duration
	// passed is the time of the latest repeat, and loadTime the part of elapsed since then, over which loads were measured.
	passed   time.Time
	loadTime time.Duration
	// periodBegan is when all records were last closed, and eventsWritten when those with events were.
	periodBegan, eventsWritten time.Time
	// running returns the processes and containers of the latest listing.
	running func() map[view.ID]bool
}

// Add counts a listing in, and returns the records that are complete. Interval is the usual time between listings.
func (r *Recorder) Add(l *view.Listing, interval time.Duration) (complete []history.Record) {
	elapsed := l.Time.Sub(r.now)
	if r.owners == nil {
		r.owners = map[string]*owner{}
	}
	if elapsed < 0 || elapsed > 2*max(period, interval) { // this is the first, the machine slept, or its clock was set
		complete, elapsed = r.closeRecords(isAny), 0
		r.periodBegan, r.eventsWritten = l.Time.Time, time.Time{}
	}
	r.now, r.elapsed = l.Time.Time, elapsed
	r.loadTime = max(min(elapsed, r.now.Sub(r.passed)), 0)
	r.running = sync.OnceValue(func() map[view.ID]bool { return runningIn(l) })
	r.Exits.countOOMKills()

	r.seeAgents(l)
	for _, g := range l.Leftovers {
		r.seeLeftovers(g)
	}
	r.seeProblems(l.Problems)
	for key, o := range r.owners {
		o.settle()
		if !o.isPresent() {
			o.end()
			complete = o.closeRecord(complete)
			delete(r.owners, key)
		}
	}
	return append(complete, r.closeWhatIsDue()...)
}

// Pass notes that the agents were at rest from the latest listing until a time.
func (r *Recorder) Pass(until time.Time) { r.passed = until }

// Flush returns all records, complete or not, and starts afresh.
func (r *Recorder) Flush() []history.Record {
	for _, o := range r.owners {
		o.abandon()
	}
	records := r.closeRecords(isAny)
	*r = Recorder{Exits: r.Exits}
	return records
}

func (r *Recorder) closeWhatIsDue() []history.Record {
	next := r.now.Add(r.elapsed)
	if next.Sub(r.periodBegan) > period {
		r.periodBegan = r.now
		for _, o := range r.owners {
			o.jobsInPeriod = 0
		}
		return r.closeRecords(isAny)
	}
	first := r.closeRecords(func(o *owner) bool { return o.isNew })
	if next.Sub(r.eventsWritten) <= eventDelay {
		return first
	}
	eventful := r.closeRecords((*owner).hasNews)
	if len(eventful) > 0 {
		r.eventsWritten = r.now
	}
	return append(first, eventful...)
}

func isAny(*owner) bool { return true }

func (r *Recorder) closeRecords(isDue func(*owner) bool) (records []history.Record) {
	for _, o := range r.owners {
		if isDue(o) {
			records = o.closeRecord(records)
		}
	}
	return records
}

func (r *Recorder) seeAgents(l *view.Listing) {
	owners := make(map[view.ID]*owner, len(l.Agents))
	for _, a := range l.Agents { // each of which comes after the one that it nests in
		if a.Nested {
			owners[a.ID] = owners[a.Parent]
		} else if !a.Core.Zombie() {
			owners[a.ID] = r.seeAgent(a)
		}
	}
	for _, a := range l.Agents {
		if owners[a.ID] == nil {
			continue
		}
		// What a daemon does for a console is told as that console's.
		ownerOfThread := map[string]*owner{}
		for _, t := range a.Threads {
			ownerOfThread[t.ID] = cmp.Or(owners[t.Console], owners[a.ID])
			owners[a.ID].seeTurn(t.ID, t.Turn, t.Saying, ownerOfThread[t.ID])
		}
		for top, below := range a.Rows().Tops() {
			cmp.Or(ownerOfThread[top.Thread], owners[a.ID]).seeJob(top, below)
		}
	}
}

func (r *Recorder) seeAgent(a *view.Agent) *owner {
	o := r.ownerOf(history.Record{Key: a.ID.String(), Kind: a.Kind, Title: a.Title, PID: a.PID, Cwd: a.Cwd, Branch: a.Branch})
	if o.agent != a.ID {
		o.agent, o.exit = a.ID, r.Exits.watchAgent(a.ID)
	}
	o.seeUse(append(a.Tree(), view.Rows(a.Containers)...))
	if len(a.Threads) == 0 && a.Daemon == (view.ID{}) { // or else its turn is only that of some thread
		o.seeTurn("", a.Turn, a.Saying, o)
	}
	o.seeStatus(a.Saying)
	return o
}

func (r *Recorder) seeLeftovers(g *view.Group) {
	rows := g.Rows()
	o := r.ownerOf(history.Record{
		Key: history.LeftoversKey(g.Key), Kind: g.Kind, Title: g.Title, PID: g.PID, Gone: true,
		Cwd: cmp.Or(g.Cwd, rows[0].Cwd), Branch: cmp.Or(g.Branch, rows[0].Branch),
	})
	o.seeUse(rows)
	for top, below := range rows.Tops() {
		o.seeJob(top, below)
	}
}

// seeProblems gives each to whoever has its job, or else to its agent. That something is a leftover shows anyway.
func (r *Recorder) seeProblems(problems []*view.Problem) {
	problems = slices.DeleteFunc(slices.Clone(problems), func(p *view.Problem) bool { return p.Kind == view.ProblemLeftover })
	if len(problems) == 0 {
		return
	}
	ownerOfJob := map[view.ID]*owner{}
	for _, o := range r.owners {
		for key, s := range o.spells {
			if key.kind == view.HistoryJob && s.seen.Equal(r.now) {
				ownerOfJob[key.id] = o
			}
		}
	}
	for _, p := range problems {
		top := p.TopRows()[0]
		if o := cmp.Or(ownerOfJob[top], r.owners[p.Agent.String()]); o != nil {
			o.seeProblem(top, p)
		}
	}
}

func (r *Recorder) ownerOf(about history.Record) *owner {
	o := r.owners[about.Key]
	if o == nil {
		o = &owner{recorder: r, isNew: true, spells: map[spellKey]*spell{}, prompts: map[string]prompt{}}
		r.owners[about.Key] = o
	}
	o.about, o.seen = about, r.now
	return o
}

func runningIn(l *view.Listing) map[view.ID]bool {
	running := map[view.ID]bool{}
	for s := range filter.Subjects(l) {
		running[s.ID] = !s.Zombie()
	}
	return running
}
