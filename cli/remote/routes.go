package remote

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/view"
)

// These go to the one host that an identity is of.

// Detail reads more of one process.
func (f *Fleet) Detail(ctx context.Context, id view.ID, full bool) (*view.Detail, error) {
	h, err := f.hostOf(id)
	if err != nil {
		return nil, err
	}
	return h.Detail(ctx, id, full)
}

// Variable returns one value of a process's environment.
func (f *Fleet) Variable(ctx context.Context, id view.ID, name string) (string, error) {
	h, err := f.hostOf(id)
	if err != nil {
		return "", err
	}
	return h.Variable(ctx, id, name)
}

// Keep takes only an identity from a listing.
func (f *Fleet) Keep(ctx context.Context, target string, keep bool) (id view.ID, err error) {
	if id.UnmarshalText([]byte(target)) != nil {
		return id, view.Refuse("only a process can be kept")
	}
	h, err := f.hostOf(id)
	if err != nil {
		return id, err
	}
	_, err = h.Keep(ctx, bare(id).String(), keep)
	return id, err
}

// ToggleMark marks the start of a turn, for this fleet's refreshes.
func (f *Fleet) ToggleMark(ctx context.Context, agent view.ID) (time.Time, error) {
	h, err := f.hostOf(agent)
	if err != nil {
		return time.Time{}, err
	}
	return h.ToggleMark(ctx, agent)
}

// Jump shows an agent's pane, if that is on this machine.
func (f *Fleet) Jump(ctx context.Context, agent view.ID) (string, error) {
	h, err := f.hostOf(agent)
	if err != nil {
		return "", err
	}
	return h.Jump(ctx, agent)
}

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
				if left.PID == 0 || numberIn(left) == h.number {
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
	for _, h := range f.hosts {
		if l := h.listing.Load(); l == nil || !shows(l, id) {
			continue
		}
		if found != nil {
			return nil, view.Refuse("both %s and %s show it", found.name, h.name)
		}
		found = h
	}
	if found == nil {
		return nil, view.NotFound("no host shows it any more")
	}
	return found, nil
}

// shows reports whether a listing has a thread or a container with this id.
func shows(l *view.Listing, id string) bool {
	isContainer := func(c *view.Container) bool { return c.ID == id }
	isThread := func(t *view.Thread) bool { return t.ID == id }
	for _, a := range l.Agents {
		if slices.ContainsFunc(a.Containers, isContainer) || slices.ContainsFunc(a.Threads, isThread) {
			return true
		}
	}
	return slices.ContainsFunc(l.Leftovers, func(g *view.Group) bool { return slices.ContainsFunc(g.Containers, isContainer) })
}
