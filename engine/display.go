package engine

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/agtree/agtree/engine/tmux"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// previewEntries is the most that a preview lists of each fate.
const previewEntries = 200

var errNoGlance = errors.New("nothing has been seen yet")

// glance is a Glance, with what it was made from.
type glance struct {
	sight
	listing *view.Listing
}

// Preview is Plan on the latest Glance. It reads no process, so a display can ask on every key.
func (e *Engine) Preview(_ context.Context, written view.Request) (*view.Plan, error) {
	s := e.glance.Load()
	if s == nil {
		return nil, errNoGlance
	}
	r, err := e.parse(written)
	if err != nil {
		return nil, err
	}
	r.Use = s.knownUse()
	if r, err = narrow(r, written, "", s.Sight, func() *view.Listing { return s.listing }); err != nil {
		return nil, err
	}
	return plan(s.Sight, r, previewEntries)
}

// glanced finds a process that was running at the latest Glance.
func (e *Engine) glanced(id view.ID) (*model.Node, error) {
	s := e.glance.Load()
	if s == nil {
		return nil, errNoGlance
	}
	if n := s.Lookup(id); n != nil && !n.Zombie() {
		return n, nil
	}
	return nil, view.NotFound("pid %d has exited", id.PID)
}

// ToggleMark makes now the turn start of an agent in each later Glance, and
// returns that time. If it had such a mark, it loses it, and the time is zero.
func (e *Engine) ToggleMark(_ context.Context, agent view.ID) (time.Time, error) {
	if _, err := e.glanced(agent); err != nil {
		return time.Time{}, err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	maps.DeleteFunc(e.marks, func(id view.ID, _ time.Duration) bool { return e.glance.Load().Lookup(id) == nil })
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
	n, err := e.glanced(agent)
	if err != nil {
		return "", err
	}
	if n.Agent != nil && n.Console() == nil {
		return "", errors.New("it runs under a shared daemon, and which console shows it is not known")
	}
	return tmux.Jump(ctx, n.Process)
}
