package remote

import (
	"context"
	"encoding/json"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/view"
)

// preview is a far host's plan for one request. It is kept current for as long as somebody asks for it.
type preview struct {
	request  view.Request
	wanted   time.Time
	fetching bool
	plan     *view.Plan
	digest   string
	err      error
}

// Preview never waits. Until the host has answered, its error is view.ErrPending, and the fleet's Planned then tells.
func (h *far) Preview(_ context.Context, request view.Request) (*view.Plan, error) {
	if err := h.check(); err != nil {
		return nil, err
	}
	key, _ := json.Marshal(request)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	p := h.previews[string(key)]
	if p == nil {
		p = &preview{request: request, err: view.ErrPending}
		h.previews[string(key)] = p
		h.fetch(p)
	}
	p.wanted = time.Now()
	return p.plan, p.err
}

// refreshPreviews drops those that no frame has asked for since the last refresh but one.
func (h *far) refreshPreviews() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for key, p := range h.previews {
		if time.Since(p.wanted) > h.fleet.Interval*3/2 {
			delete(h.previews, key)
		} else if !p.fetching {
			h.fetch(p)
		}
	}
}

// fetch is called with the mutex held.
func (h *far) fetch(p *preview) {
	call := wire.Call{Op: wire.Preview, Request: p.request, Text: p.digest}
	p.fetching = true
	go func() {
		answer, err := h.ask(h.fleet.ctx, call)
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if err == nil && answer.Plan == nil && p.plan != nil {
			answer.Plan = new(*p.plan)
			answer.Plan.Made = answer.Made
		}
		if err == nil && !isSound(answer.Plan) {
			answer, err = wire.Answer{}, h.malformed()
		}
		if p.digest != answer.Digest || p.err == view.ErrPending { //nolint:errorlint // it is never wrapped
			nudge(h.fleet.Planned)
		}
		p.plan, p.digest = answer.Plan, answer.Digest
		p.err, p.fetching = err, false
	}()
}

func isSound(p *view.Plan) bool { return p != nil && p.Report != nil && len(p.Parts) == 0 }
