package watch

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/agtree/agtree/filter"
	"github.com/agtree/agtree/internal/config"
	"github.com/agtree/agtree/view"
)

// ruleBacklog is how many firings of one rule wait for its worker. The rest are offered again at the next look.
const ruleBacklog = 64

// rule is one of the config's, with what it has matched. Its worker is a goroutine of its own.
type rule struct {
	*config.Rule
	watcher Options
	retire  context.CancelFunc
	due     chan job

	mutex   sync.Mutex
	matches map[view.ID]*match
	// firedFor are the targets of a pause, which fires only once even if they match anew: the user's resume wins.
	firedFor map[view.ID]bool
}

type match struct {
	// since is on the clock of proctable.Awake.
	since time.Duration
	fired bool
}

// job is a firing that is due, on some processes of one owner.
type job struct {
	owner view.Event
	tops  []*view.Process
}

func newRule(written *config.Rule, watcher Options, retire context.CancelFunc) *rule {
	return &rule{Rule: written, watcher: watcher, retire: retire, due: make(chan job, ruleBacklog), firedFor: map[view.ID]bool{}}
}

// consider hands the worker whatever has now matched for long enough.
func (r *rule) consider(l *view.Listing, now time.Duration) {
	taken := r.Filter.Select(l, filter.Limits{Proven: r.ChangesProcesses()}).Take
	r.mutex.Lock()
	defer r.mutex.Unlock()
	matches := make(map[view.ID]*match, len(taken))
	var jobs []job
	for _, s := range taken {
		m := cmp.Or(r.matches[s.ID], &match{since: now})
		if matches[s.ID] = m; m.fired || r.firedFor[s.ID] || now-m.since < r.For {
			continue
		}
		owner := view.Event{Agent: s.Agent, Leftover: s.Group}
		if len(jobs) == 0 || jobs[len(jobs)-1].owner != owner {
			jobs = append(jobs, job{owner: owner})
		}
		jobs[len(jobs)-1].tops = append(jobs[len(jobs)-1].tops, s.Process)
	}
	r.matches = matches
	for _, j := range jobs[:min(len(jobs), cap(r.due)-len(r.due))] {
		for _, top := range j.tops {
			matches[top.ID].fired = true
		}
		r.due <- j
	}
	if len(r.firedFor) > 0 {
		running := map[view.ID]bool{}
		for p := range l.Processes() {
			running[p.ID] = r.firedFor[p.ID]
		}
		maps.DeleteFunc(r.firedFor, func(id view.ID, _ bool) bool { return !running[id] })
	}
}

func (r *rule) work(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case j := <-r.due:
			if ctx.Err() == nil {
				r.fire(ctx, j)
			}
		}
	}
}

// noteOutcome makes a job that the fresh look did not bear out wait all over again.
func (r *rule) noteOutcome(j job, fired bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, top := range j.tops {
		if !fired {
			delete(r.matches, top.ID)
		} else if r.Do == config.DoPause {
			r.firedFor[top.ID] = true
		}
	}
}
