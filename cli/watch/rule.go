package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// ruleBacklog is how many firings of one rule wait for its worker. The rest are offered again at the next look.
const ruleBacklog = 64

// rule is one of the config's, with what it has matched. Its worker is a goroutine of its own.
type rule struct {
	*config.Rule
	watcher Options
	// working ends when retire is called.
	working context.Context
	retire  context.CancelFunc
	due     chan firing
	// standDown is set while the engine takes runaways for it.
	standDown context.CancelFunc
	// told are the jobs of which it has said that it leaves them alone.
	told map[view.ID]bool

	mutex   sync.Mutex
	matches map[view.ID]*match
	paused  *pauses
}

// pauses are the processes that a rule has paused. It does so only once, even if they match anew: the user's resume wins.
type pauses struct{ sync.Map }

func (p *pauses) has(id view.ID) bool {
	_, has := p.Load(id)
	return has
}

type match struct {
	// since is on the clock of proctable.Awake.
	since time.Duration
	fired bool
}

// firing is what a rule does in one go.
type firing []share

// share is the part of a firing that is on one agent's processes, or one gone agent's.
type share struct {
	owner view.Event
	tops  []*view.Process
	// problems are those of the tops, if the rule asks about problems.
	problems []*view.Problem
}

func newRule(ctx context.Context, written *config.Rule, watcher Options, paused *pauses) *rule {
	r := &rule{Rule: written, watcher: watcher, due: make(chan firing, ruleBacklog), told: map[view.ID]bool{}, paused: paused}
	r.working, r.retire = context.WithCancel(ctx)
	return r
}

// consider hands the worker whatever has now matched for long enough.
func (r *rule) consider(ctx context.Context, l *view.Listing, now time.Duration) {
	taken := r.take(ctx, l)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, f := range r.firings(r.withProblems(r.advance(taken, now), l)) {
		if len(r.due) == cap(r.due) {
			break
		}
		for _, s := range f {
			for _, top := range s.tops {
				r.matches[top.ID].fired = true
			}
		}
		r.due <- f
	}
	r.forgetExited(l)
}

// take returns the tops of what the rule takes, and says once why it leaves any other match alone.
func (r *rule) take(ctx context.Context, l *view.Listing) []*filter.Subject {
	if !r.ChangesProcesses() {
		return r.Filter.Select(l, filter.Limits{}).Take
	}
	ruling, _ := r.watcher.Engine.Ruling(ctx, r.Filter, view.Action(r.Do)) // it fails only as the watcher ends
	news := slices.DeleteFunc(ruling.LeftAlone, func(left actions.LeftAlone) bool { return r.told[left.Job] })
	if len(news) > 0 {
		r.watcher.Engine.Remember() // `why` needs to know how long each has been quiet, to say the same
	}
	for _, left := range news {
		r.told[left.Job] = true
		r.tellLeftAlone(left)
	}
	return ruling.Take
}

func (r *rule) tellLeftAlone(left actions.LeftAlone) {
	e := r.event(share{owner: ownerOf(left.Subject), tops: []*view.Process{left.Process}})
	e.Kind, e.Rule.Reason = view.RuleLeftAlone, left.Reason
	r.watcher.announce(e)
}

func ownerOf(s *filter.Subject) view.Event { return view.Event{Agent: s.Agent, Leftover: s.Group} }

// advance notes what matches now, and returns those that are due, by their owners.
func (r *rule) advance(taken []*filter.Subject, now time.Duration) (due []share) {
	matches := make(map[view.ID]*match, len(taken))
	for _, s := range taken {
		m := cmp.Or(r.matches[s.ID], &match{since: now})
		matches[s.ID] = m
		if m.fired || (r.Do == config.DoPause && r.paused.has(s.ID)) || now-m.since < r.For {
			continue
		}
		if len(due) == 0 || due[len(due)-1].owner != ownerOf(s) {
			due = append(due, share{owner: ownerOf(s)})
		}
		last := &due[len(due)-1]
		last.tops = append(last.tops, s.Process)
	}
	r.matches = matches
	return due
}

func (r *rule) withProblems(due []share, l *view.Listing) []share {
	if len(due) == 0 || !r.Filter.NeedsProblems() {
		return due
	}
	index := view.IndexProblems(l)
	for i, s := range due {
		for _, top := range s.tops {
			due[i].problems = append(due[i].problems, index.OfJob(top.ID)...)
		}
	}
	return due
}

// firings stops or pauses all that is due together. That takes one look, and idle
// processes that are tied to each other then go at once, whoever started each.
func (r *rule) firings(due []share) (all []firing) {
	if len(due) > 0 && (r.Do == config.DoStop || r.Do == config.DoPause) {
		return []firing{due}
	}
	for _, s := range due {
		all = append(all, firing{s})
	}
	return all
}

func (r *rule) forgetExited(l *view.Listing) {
	if len(r.told) == 0 && r.Do != config.DoPause {
		return
	}
	running := map[view.ID]bool{}
	for s := range filter.Subjects(l) {
		if r.paused.has(s.ID) || r.told[s.ID] {
			running[s.ID] = true
		}
	}
	maps.DeleteFunc(r.told, func(id view.ID, _ bool) bool { return !running[id] })
	for id := range r.paused.Range {
		if !running[id.(view.ID)] {
			r.paused.Delete(id)
		}
	}
}

// restartClocks makes each match wait for all of the rule's time again, since nothing shows that it held while nobody looked.
func (r *rule) restartClocks(now time.Duration) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, m := range r.matches {
		m.since = now
	}
}

func (r *rule) work(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case f := <-r.due:
			if ctx.Err() == nil {
				r.fire(ctx, f)
			}
		}
	}
}

// noteFired keeps a pause from firing again.
func (r *rule) noteFired(f firing) {
	for _, top := range f.tops() {
		if r.Do == config.DoPause {
			r.paused.Store(top.ID, true)
		}
	}
}

// startOver makes matches that a fresh look did not bear out wait all over again.
func (r *rule) startOver(tops ...*view.Process) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, top := range tops {
		delete(r.matches, top.ID)
	}
}

func (f firing) tops() (tops []*view.Process) {
	for _, s := range f {
		tops = append(tops, s.tops...)
	}
	return tops
}
