package remote

import (
	"context"
	"errors"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/view"
)

// detail is the latest call for one, and the answer before it.
type detail struct {
	id    view.ID
	full  bool
	done  chan struct{}
	value *view.Detail
	err   error
}

// check says why a followed host cannot be acted on now.
func (h *host) check() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err := h.trouble(); err != nil {
		return &Silence{h.name, err}
	}
	return nil
}

func (f *Fleet) reach(id view.ID) (*host, error) {
	h, err := f.hostOf(id)
	if err != nil {
		return nil, err
	}
	return h, h.check()
}

// Detail waits only a moment for a far host once it has an earlier answer, since a refresh of all hosts waits with it.
func (f *Fleet) Detail(ctx context.Context, id view.ID, full bool) (*view.Detail, error) {
	h, err := f.reach(id)
	if err != nil {
		return nil, err
	} else if h.local != nil {
		return h.local.Detail(ctx, id, full)
	}
	h.mutex.Lock()
	d, patience := h.detail, 50*time.Millisecond
	if d == nil || d.id != id || d.full != full {
		d, patience = &detail{id: id, full: full, err: errors.New("it has not answered yet")}, time.Second
	}
	if h.detail = d; d.done == nil {
		d.done = make(chan struct{})
		go func() {
			answer, err := h.ask(f.ctx, wire.Call{Op: wire.Detail, ID: bare(id), Flag: full})
			if err == nil && answer.Detail == nil {
				err = h.malformed()
			}
			_ = wire.Rewrite(&answer, wire.Rewriting{ID: h.own})
			h.mutex.Lock()
			defer h.mutex.Unlock()
			close(d.done)
			d.value, d.err, d.done = answer.Detail, err, nil
		}()
	}
	done := d.done
	h.mutex.Unlock()
	select {
	case <-done:
	case <-time.After(patience):
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return d.value, d.err
}

// Variable returns one value of a process's environment.
func (f *Fleet) Variable(ctx context.Context, id view.ID, name string) (string, error) {
	h, err := f.reach(id)
	if err != nil {
		return "", err
	}
	answer, err := h.ask(ctx, wire.Call{Op: wire.Variable, ID: bare(id), Text: name})
	return answer.Text, err
}

// Keep takes only an identity from a listing.
func (f *Fleet) Keep(ctx context.Context, target string, keep bool) (id view.ID, err error) {
	if id.UnmarshalText([]byte(target)) != nil {
		return id, view.Refuse("only a process can be kept")
	}
	h, err := f.reach(id)
	if err != nil {
		return id, err
	}
	defer nudge(h.wake)
	_, err = h.ask(ctx, wire.Call{Op: wire.Keep, Text: bare(id).String(), Flag: keep})
	return id, err
}

// ToggleMark marks the start of a turn, for this link's glances.
func (f *Fleet) ToggleMark(ctx context.Context, agent view.ID) (time.Time, error) {
	h, err := f.reach(agent)
	if err != nil {
		return time.Time{}, err
	}
	defer nudge(h.wake)
	answer, err := h.ask(ctx, wire.Call{Op: wire.Mark, ID: bare(agent)})
	return answer.At, err
}

// Jump is only for this machine.
func (f *Fleet) Jump(ctx context.Context, agent view.ID) (string, error) {
	h, err := f.reach(agent)
	if err != nil {
		return "", err
	} else if h.local == nil {
		return "", errors.New("its pane is on " + h.name)
	}
	return h.local.Jump(ctx, agent)
}
