package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/view"
)

// askFollowed is ask for a display, which does not wait for a host that is known to be in trouble.
func (h *far) askFollowed(ctx context.Context, call wire.Call) (wire.Answer, error) {
	if err := h.check(); err != nil {
		return wire.Answer{}, err
	}
	return h.ask(ctx, call)
}

func (h *far) LookWhere(ctx context.Context, q view.Query, where string) (*view.Listing, error) {
	answer, err := h.ask(ctx, wire.Call{Op: wire.Look, Query: q, Text: where})
	if err != nil {
		return nil, err
	}
	l, err := new(wire.Decoder).Decode(answer.Delta)
	if err != nil {
		return nil, &Silence{h.name, err}
	}
	return l, nil
}

func (h *far) Problems(ctx context.Context, where string) (*view.Findings, error) {
	answer, err := h.ask(ctx, wire.Call{Op: wire.Problems, Text: where})
	if err == nil && answer.Findings == nil {
		return nil, h.malformed()
	}
	return answer.Findings, err
}

func (h *far) Why(ctx context.Context, target string) (*view.Why, error) {
	answer, err := h.ask(ctx, wire.Call{Op: wire.Why, Text: target})
	if err == nil && (answer.Why == nil || answer.Why.Process == nil) {
		return nil, h.malformed()
	}
	return answer.Why, err
}

func (h *far) Plan(ctx context.Context, request view.Request) (*view.Plan, error) {
	answer, err := h.ask(ctx, wire.Call{Op: wire.Plan, Request: request})
	if err == nil && !isSound(answer.Plan) {
		return nil, h.malformed()
	}
	return answer.Plan, err
}

// Stop waits for as long as the link lasts, or until a host that says nothing has had far more than any look takes.
func (h *far) Stop(_ context.Context, plan *view.Plan, o view.StopOptions) (*view.Report, error) {
	defer nudge(h.wake)
	l, err := h.connect()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(h.fleet.ctx)
	defer cancel()
	giveUp := time.AfterFunc(answerTime, cancel)
	defer giveUp.Stop()
	if o.Progress != nil {
		o.Progress(view.Progress{Entered: time.Now(), Left: plan.Running})
	}
	answer, err := l.call(ctx, wire.Call{Op: wire.Stop, Plan: plan, Options: &o}, func(a wire.Answer) {
		giveUp.Reset(2 * answerTime)
		if o.Progress != nil {
			p := *a.Progress
			p.Entered = time.Now().Add(p.Entered.Sub(a.At))
			o.Progress(p)
		}
	}, o.Hurry)
	if isSilence(err) {
		return nil, fmt.Errorf("%w; a stop goes on without its link, and `agtree log` there has the result", err)
	}
	return h.reportIn(answer, err)
}

func (h *far) Control(ctx context.Context, c view.Control, dryRun bool) (*view.Report, error) {
	defer nudge(h.wake)
	return h.reportIn(h.askFollowed(ctx, wire.Call{Op: wire.Control, Control: &c, Flag: dryRun}))
}

func (h *far) reportIn(answer wire.Answer, err error) (*view.Report, error) {
	if err == nil && len(answer.Reports) != 1 {
		err = h.malformed()
	}
	if err != nil {
		return nil, err
	}
	return answer.Reports[0], nil
}

// Keep returns no identity, since the host does not tell it.
func (h *far) Keep(ctx context.Context, target string, keep bool) (view.ID, error) {
	defer nudge(h.wake)
	_, err := h.askFollowed(ctx, wire.Call{Op: wire.Keep, Text: target, Flag: keep})
	return view.ID{}, err
}

func (h *far) Log(ctx context.Context) ([]*view.Report, error) {
	answer, err := h.askFollowed(ctx, wire.Call{Op: wire.Log})
	return answer.Reports, err
}

func (h *far) History(ctx context.Context, from, to time.Time) ([]*view.Span, error) {
	answer, err := h.askFollowed(ctx, wire.Call{Op: wire.History, From: from, To: to})
	return answer.Spans, err
}

func (h *far) Variable(ctx context.Context, id view.ID, name string) (string, error) {
	answer, err := h.askFollowed(ctx, wire.Call{Op: wire.Variable, ID: bare(id), Text: name})
	return answer.Text, err
}

func (h *far) ToggleMark(ctx context.Context, agent view.ID) (time.Time, error) {
	defer nudge(h.wake)
	answer, err := h.askFollowed(ctx, wire.Call{Op: wire.Mark, ID: bare(agent)})
	return answer.At, err
}

func (h *far) Jump(context.Context, view.ID) (string, error) {
	return "", errors.New("its pane is on " + h.name)
}

// detail is the latest call for one, and the answer before it.
type detail struct {
	id    view.ID
	full  bool
	done  chan struct{}
	value *view.Detail
	err   error
}

// Detail waits only a moment once it has an earlier answer, since a refresh of all hosts waits with it.
func (h *far) Detail(_ context.Context, id view.ID, full bool) (*view.Detail, error) {
	if err := h.check(); err != nil {
		return nil, err
	}
	h.mutex.Lock()
	patience := 50 * time.Millisecond
	if h.detail == nil || h.detail.id != id || h.detail.full != full {
		h.detail = &detail{id: id, full: full, err: errors.New("it has not answered yet")}
		patience = time.Second
	}
	d := h.detail
	if d.done == nil {
		d.done = make(chan struct{})
		go h.fetchDetail(d)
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

func (h *far) fetchDetail(d *detail) {
	answer, err := h.ask(h.fleet.ctx, wire.Call{Op: wire.Detail, ID: bare(d.id), Flag: d.full})
	if err == nil && answer.Detail == nil {
		err = h.malformed()
	}
	_ = wire.Rewrite(&answer, wire.Rewriting{ID: h.number.qualify})
	h.mutex.Lock()
	defer h.mutex.Unlock()
	d.value, d.err = answer.Detail, err
	close(d.done)
	d.done = nil
}
