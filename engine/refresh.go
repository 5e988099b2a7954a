package engine

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/internal/recorder"
	"github.com/agtree/agtree/engine/tmux"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// previewEntries is the most that a preview lists of each fate.
const previewEntries = 200

var errNoRefresh = errors.New("nothing has been seen yet")

// refresh is a Refresh, with what it was made from.
type refresh struct {
	look
	listing *view.Listing
	// query is nil for a watcher's.
	query *view.Query
}

// Preview is Plan on the latest Refresh. It reads no process, so a display can ask on every key.
func (e *Engine) Preview(_ context.Context, written view.Request) (*view.Plan, error) {
	s := e.latest.Load()
	if s == nil {
		return nil, errNoRefresh
	}
	r, err := e.parse(written)
	if err != nil {
		return nil, err
	}
	r.Use = s.knownUse()
	if r, err = narrow(r, written, "", s.Look, func() *view.Listing { return s.listing }); err != nil {
		return nil, err
	}
	return plan(s.Look, r, previewEntries)
}

// refreshed finds a process that was running at the latest Refresh.
func (e *Engine) refreshed(id view.ID) (*model.Node, error) {
	s := e.latest.Load()
	if s == nil {
		return nil, errNoRefresh
	}
	if n := s.Lookup(id); n != nil && !n.Zombie() {
		return n, nil
	}
	return nil, view.NotFound("pid %d has exited", id.PID)
}

// ToggleMark makes now the turn start of an agent in each later Refresh, and
// returns that time. If it had such a mark, it loses it, and the time is zero.
func (e *Engine) ToggleMark(_ context.Context, agent view.ID) (time.Time, error) {
	if _, err := e.refreshed(agent); err != nil {
		return time.Time{}, err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	defer e.isOutdated.Store(true)
	maps.DeleteFunc(e.marks, func(id view.ID, _ time.Duration) bool { return e.latest.Load().Lookup(id) == nil })
	if _, marked := e.marks[agent]; marked {
		delete(e.marks, agent)
		return time.Time{}, nil
	}
	clock := proctable.Now()
	e.marks[agent] = clock.Now
	return clock.Wall, nil
}

// Jump shows the tmux pane that an agent was started in, and says what it did.
func (e *Engine) Jump(ctx context.Context, agent view.ID) (string, error) {
	n, err := e.refreshed(agent)
	if err != nil {
		return "", err
	}
	if n.Agent != nil && n.Console() == nil {
		return "", errors.New("it runs under a shared daemon, and which console shows it is not known")
	}
	return tmux.Jump(ctx, n.Process)
}

// Refresh is Look for a display that asks again and again. It rereads only the
// processes that have run since, and its verdicts go by the marks of ToggleMark too.
func (e *Engine) Refresh(ctx context.Context, q view.Query) (*view.Listing, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	display, latest := observe.Display{Everyone: q.All, Hurried: true}, e.latest.Load()
	if isOutdated := e.isOutdated.Swap(false); !isOutdated && latest.answers(q) {
		display.Shown = latest.Forest
	}
	e.mutex.Lock()
	display.Marks = maps.Clone(e.marks)
	e.mutex.Unlock()
	f, err := e.observer().Refresh(display)
	if err != nil {
		return nil, err
	}
	if f == display.Shown {
		return e.repeat(latest), nil
	}
	s := e.completeLook(e.observer(), f, q.All)
	l := e.list(s, q)
	e.latest.Store(&refresh{s, l, &q})
	e.record(recorder.Look{Listing: l})
	return l, nil
}

// answers reports whether a refresh would do for a query, if the agents were at rest. That says nothing of strangers or of memory.
func (r *refresh) answers(q view.Query) bool {
	if r == nil || r.query == nil || *r.query != q {
		return false
	}
	return !q.All && r.listing.Shortage == nil
}

// repeat returns the listing of a refresh, with the time and the machine's figures of now.
func (e *Engine) repeat(r *refresh) *view.Listing {
	l := new(*r.listing)
	l.Time = view.At(proctable.Now().Wall)
	l.Machine = view.Machine{HighestPID: l.Machine.HighestPID}
	addMachine(l, *r.query)
	e.record(recorder.Look{Listing: l, IsRepeat: true})
	return l
}
