package remote

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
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

// Preview never waits. Until a far host has answered, its error is view.ErrPending, and Planned then tells.
func (f *Fleet) Preview(ctx context.Context, request view.Request) (*view.Plan, error) {
	hosts, requests, err := f.split(request)
	if err != nil {
		return nil, err
	}
	plans := make([]*view.Plan, len(hosts))
	for i, h := range hosts {
		var failure error
		if failure = h.check(); failure != nil {
			return nil, failure
		} else if h.local != nil {
			plans[i], failure = h.local.Preview(ctx, requests[h])
		} else {
			plans[i], failure = h.preview(requests[h])
		}
		if err == nil {
			err = failure
		}
	}
	if err != nil {
		return nil, err
	}
	return merge(hosts, plans), nil
}

func (h *host) preview(request view.Request) (*view.Plan, error) {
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

// refreshPreviews drops those that no frame has asked for since the last glance but one.
func (h *host) refreshPreviews() {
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
func (h *host) fetch(p *preview) {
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
		p.plan, p.digest, p.err, p.fetching = answer.Plan, answer.Digest, err, false
	}()
}

func isSound(p *view.Plan) bool { return p != nil && p.Report != nil && len(p.Parts) == 0 }

// split gives each host the targets of a console's request that are its own, in its own terms.
func (f *Fleet) split(request view.Request) (hosts []*host, requests map[*host]view.Request, err error) {
	requests = map[*host]view.Request{}
	for _, target := range request.Targets {
		var id view.ID
		var h *host
		if id.UnmarshalText([]byte(target)) == nil {
			h, err = f.hostOf(id)
			target = bare(id).String()
		} else {
			h, err = f.hostNaming(target)
		}
		if err != nil {
			return nil, nil, err
		}
		own, met := requests[h]
		if !met {
			own, hosts = request, append(hosts, h)
			own.Targets, own.Leave = nil, nil
			for _, left := range request.Leave {
				if left.PID == 0 || left.Start>>hostShift == h.number {
					own.Leave = append(own.Leave, bare(left))
				}
			}
		}
		own.Targets = append(own.Targets, target)
		requests[h] = own
	}
	if len(hosts) == 0 {
		return nil, nil, view.Refuse("nothing is selected")
	}
	return hosts, requests, nil
}

// hostNaming finds the one host that has a thread or a container.
func (f *Fleet) hostNaming(target string) (found *host, _ error) {
	_, id, _ := strings.Cut(target, ":")
	isIt := func(c *view.Container) bool { return c.ID == id }
	inAgent := func(a *view.Agent) bool {
		return slices.ContainsFunc(a.Containers, isIt) || slices.ContainsFunc(a.Threads, func(t *view.Thread) bool { return t.ID == id })
	}
	for _, h := range f.hosts {
		h.mutex.Lock()
		l := h.listing
		h.mutex.Unlock()
		if l == nil || !slices.ContainsFunc(l.Agents, inAgent) && !slices.ContainsFunc(l.Leftovers, func(g *view.Group) bool { return slices.ContainsFunc(g.Containers, isIt) }) {
			continue
		} else if found != nil {
			return nil, view.Refuse("both %s and %s show it", found.name, h.name)
		}
		found = h
	}
	if found == nil {
		return nil, view.NotFound("no host shows it any more")
	}
	return found, nil
}
