// Package turns finds when each agent's turn began, and what it says of itself,
// from its own files and from what hooks recorded.
//
// Its one rule: those files may be huge, or on a mount that has died, and no look waits for them.
package turns

import (
	"cmp"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// patience is how long an agent's files may take to read.
const patience = 500 * time.Millisecond

// Reader reads agents' statuses, and keeps its place in their logs.
type Reader struct {
	store *store.Store
	// wait is patience, unless a test is of what is read and not of how soon.
	wait time.Duration
	// Cwd and OpenFiles are proctable's, unless a recorded table is replayed.
	Cwd       func(pid int) string
	OpenFiles func(pid int) []string
	// Title, if set, returns the title of a process's terminal.
	Title   func(*proctable.Process) string
	agents  map[proctable.ID]*running
	listing atomic.Bool
}

// NewReader returns a Reader; store holds what hooks recorded.
func NewReader(store *store.Store) *Reader {
	return &Reader{store: store, wait: patience, Cwd: proctable.Cwd, OpenFiles: proctable.OpenFiles, agents: map[proctable.ID]*running{}}
}

// For returns the model.Facts.Status for one snapshot.
func (r *Reader) For(s *proctable.Snapshot) func(*catalog.Kind, *proctable.Process) model.Status {
	maps.DeleteFunc(r.agents, func(id proctable.ID, _ *running) bool {
		p := s.Find(id.PID)
		return p == nil || p.ID != id
	})
	marked := sync.OnceValue(func() markedTools { return indexTools(s) })
	return func(kind *catalog.Kind, core *proctable.Process) model.Status {
		if r.agents[core.ID] == nil {
			r.agents[core.ID] = &running{
				reader: r, logs: map[string]*eventLog{}, converted: map[int64]time.Duration{}, searches: map[string]search{},
			}
		}
		a, titled := r.agents[core.ID], ""
		if read := agents.Find(kind.Name).Title; read != nil && r.Title != nil && !kind.IsDaemon(core.Argv) {
			titled = read(r.Title(core))
		}
		status, _ := reserve.Alone(&a.reading, r.wait, func() model.Status {
			a.core, a.clock = new(*core), s.Clock // a copy, which keeps no old table alive
			a.marked = func() []string { return marked().sessionsOf(kind, core) }
			defer func() { a.marked = nil }()
			return r.read(kind, a, titled)
		})
		return status
	}
}

// read is given what the agent's title says, which is the freshest word.
func (r *Reader) read(kind *catalog.Kind, a *running, titled string) (status model.Status) {
	if source := agents.Find(kind.TurnSource); source.Status != nil {
		a.home = source.Home
		status = fromFiles(source.Status(a))
		maps.DeleteFunc(a.logs, func(_ string, log *eventLog) bool { return log.read != a.clock.Now })
	}
	if status.Threads == nil && kind.IsDaemon(a.core.Argv) {
		status.Threads = map[string]model.Activity{}
	}
	a.addHooks(&status, agents.Find(kind.Name), r.store.Turns(a.core.ID))
	if len(status.Threads) > 0 {
		status.Activity = overall(status.Threads)
	}
	if titled != "" && titled != status.Says {
		status.Says = titled
		status.Since = 0
		status.For = ""
		status.Hooked = false
	}
	status.Hooked = status.Hooked && titled == ""
	switch {
	case a.said == "": // its title may only just have been read, and have said this for long
		a.saidSince = 0
	case status.Says != a.said:
		a.saidSince = a.clock.Now
	}
	a.said = status.Says
	status.Since, status.Cwd = cmp.Or(status.Since, a.saidSince), r.Cwd(a.core.PID)
	return status
}

func fromFiles(s agents.Status) model.Status {
	turn := func(prompted time.Duration) model.Turn {
		if prompted == 0 {
			return model.Turn{}
		}
		return model.Turn{Start: prompted, Source: model.SourceStatus}
	}
	activity := func(a agents.Activity) model.Activity {
		return model.Activity{
			Turn: turn(a.Prompted), Says: a.Says, Since: a.Since, For: a.For,
			Name: a.Name, Cwd: a.Cwd, Parent: a.Parent,
		}
	}
	status := model.Status{Activity: activity(s.Activity), Sessions: s.Sessions, FolderTurn: turn(s.FolderPrompted), StopWith: s.StopWith}
	if s.Threads != nil {
		status.Threads = make(map[string]model.Activity, len(s.Threads))
	}
	for id, thread := range s.Threads {
		status.Threads[id] = activity(thread)
	}
	return status
}

// overall is the activity for a process that names no thread, and so could be
// of any: the earliest turn.
func overall(threads map[string]model.Activity) (all model.Activity) {
	first := true
	for _, t := range threads {
		if first || t.Turn.Start < all.Turn.Start {
			all.Turn, first = t.Turn, false
		}
		if all.Name == "" || t.Name > all.Name { // any, but always the same
			all.Name = t.Name
		}
		all.TakeIfMorePressing(t)
	}
	return all
}
