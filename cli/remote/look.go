package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Glance returns the latest of each far host, and waits for none.
func (f *Fleet) Glance(ctx context.Context, q view.Query) (*view.Listing, error) {
	f.following.Do(func() {
		for _, h := range f.hosts {
			if h.query = q; h.local == nil {
				h.failure = errConnecting
				go h.follow(f.ctx)
			}
		}
	})
	whole := newListing()
	for _, h := range f.hosts {
		if h.local != nil {
			l, err := h.local.Glance(ctx, q)
			h.mutex.Lock()
			if h.failure = err; err == nil {
				h.listing = l
			}
			h.mutex.Unlock()
		}
		h.mutex.Lock()
		if h.query != q {
			h.query = q
			nudge(h.wake)
		}
		h.addTo(whole, h.listing, h.trouble())
		h.mutex.Unlock()
	}
	return whole, nil
}

// Look has each host look afresh, and narrow what it sees. It fails only if no host has answered.
func (f *Fleet) Look(ctx context.Context, q view.Query, where string) (*view.Listing, error) {
	listings, failures := each(f.hosts, func(h *host) (*view.Listing, error) {
		if h.local != nil {
			return h.local.LookWhere(ctx, q, where)
		}
		answer, err := h.ask(ctx, wire.Call{Op: wire.Look, Query: q, Text: where})
		if err != nil {
			return nil, err
		}
		l, err := new(wire.Decoder).Decode(answer.Delta)
		if err != nil {
			return nil, &Silence{h.name, err}
		}
		return l, nil
	})
	if !slices.Contains(failures, nil) {
		return nil, errors.Join(failures...)
	}
	whole := newListing()
	for i, h := range f.hosts {
		if silence, silent := errors.AsType[*Silence](failures[i]); silent {
			failures[i] = silence.Cause
		}
		h.addTo(whole, listings[i], failures[i])
	}
	return whole, nil
}

func newListing() *view.Listing {
	return &view.Listing{
		Schema: view.Schema, Time: view.At(time.Now()), Complete: true, Doubts: []view.Doubt{}, Agents: []*view.Agent{}, Leftovers: []*view.Group{}, Suspects: []*view.Group{},
		Asker: view.Asker{NoAgent: "this agtree shows other hosts"},
	}
}

func (h *host) addTo(whole, l *view.Listing, trouble error) {
	state := view.Host{Name: h.name, Answers: trouble == nil}
	if trouble != nil {
		state.Reason, whole.Complete = view.Cause(trouble), false
	}
	if l != nil {
		state.User, state.Machine, state.PortsUnavailable = l.Asker.User, l.Machine, l.PortsUnavailable
		state.Home = l.Asker.Home
	}
	if whole.Hosts = append(whole.Hosts, state); l == nil {
		return
	}
	if h.local != nil {
		whole.Asker = l.Asker
	}
	if l.Restricted != "" {
		whole.Complete, whole.Restricted = false, text.Join("; ", whole.Restricted, "on "+h.name+", "+l.Restricted)
	}
	for _, note := range l.Notes {
		whole.Notes = append(whole.Notes, "on "+h.name+", "+note)
	}
	whole.Agents, whole.Leftovers, whole.Suspects = append(whole.Agents, l.Agents...), append(whole.Leftovers, l.Leftovers...), append(whole.Suspects, l.Suspects...)
	whole.Others, whole.Doubts = append(whole.Others, l.Others...), append(whole.Doubts, l.Doubts...)
	sum, more := &whole.Totals, l.Totals
	if sum.Agents += len(l.Agents); trouble != nil {
		sum.Unknown += len(l.Agents)
		return
	}
	sum.Waiting, sum.Live, sum.Settled, sum.Unknown = sum.Waiting+more.Waiting, sum.Live+more.Live, sum.Settled+more.Settled, sum.Unknown+more.Unknown
	sum.Leftovers, sum.Zombies, sum.Abandoned = sum.Leftovers+more.Leftovers, sum.Zombies+more.Zombies, sum.Abandoned+more.Abandoned
	sum.Memory, sum.RSS, sum.Load = sum.Memory+more.Memory, sum.RSS+more.RSS, sum.Load+more.Load
	sum.MemEstimated = sum.MemEstimated || more.MemEstimated
	all, one := &whole.Machine, l.Machine
	all.Cores, all.BusyTicks, all.TotalTicks = all.Cores+one.Cores, all.BusyTicks+one.BusyTicks, all.TotalTicks+one.TotalTicks
	all.MemUsed, all.MemTotal, all.SwapUsed, all.SwapTotal = all.MemUsed+one.MemUsed, all.MemTotal+one.MemTotal, all.SwapUsed+one.SwapUsed, all.SwapTotal+one.SwapTotal
	all.LoadAverage, all.HighestPID = all.LoadAverage+one.LoadAverage, max(all.HighestPID, min(one.HighestPID, 1<<22))
}

// Why returns the answer of each host that has the target, and what kept any other from answering.
func (f *Fleet) Why(ctx context.Context, target string) (found []*view.Why, silences []error, err error) {
	whys, failures := each(f.hosts, func(h *host) (*view.Why, error) {
		answer, err := h.ask(ctx, wire.Call{Op: wire.Why, Text: target})
		if err == nil && (answer.Why == nil || answer.Why.Process == nil) {
			return nil, h.malformed()
		}
		return answer.Why, err
	})
	for i, why := range whys {
		if failures[i] == nil {
			found = append(found, why)
		} else if isSilence(failures[i]) {
			silences = append(silences, failures[i])
		}
	}
	if len(found) == 0 {
		return nil, nil, gravest(failures)
	}
	return found, silences, nil
}

func (h *host) malformed() error {
	return &Silence{h.name, errors.New("its answer does not hold together")}
}

// gravest joins the failures. What was not found is only so if every host has said that.
func gravest(failures []error) error {
	if joined := errors.Join(failures...); slices.ContainsFunc(failures, isSilence) {
		return fmt.Errorf("%s", joined.Error())
	}
	return errors.Join(failures...)
}

// gather asks the hosts that answer now, for a page that should not wait long.
func gather[T any](ctx context.Context, f *Fleet, ask func(context.Context, *host) ([]T, error)) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	lists, failures := each(f.hosts, func(h *host) ([]T, error) {
		if err := h.check(); err != nil {
			return nil, err
		}
		return ask(ctx, h)
	})
	if !slices.Contains(failures, nil) {
		return nil, errors.Join(failures...)
	}
	return slices.Concat(lists...), nil
}

// Log returns the stops of every host that answers, oldest first.
func (f *Fleet) Log(ctx context.Context) ([]*view.Report, error) {
	all, err := gather(ctx, f, func(ctx context.Context, h *host) ([]*view.Report, error) {
		answer, err := h.ask(ctx, wire.Call{Op: wire.Log})
		reports := answer.Reports
		for i, r := range reports {
			reports[i] = new(*r)
			reports[i].Target += " on " + h.name
		}
		return reports, err
	})
	slices.SortStableFunc(all, func(a, b *view.Report) int { return a.Started.Compare(b.Started) })
	return all, err
}

// History returns what the watchers of all hosts that answer have recorded, the largest first.
func (f *Fleet) History(ctx context.Context, from, to time.Time) ([]*view.Span, error) {
	all, err := gather(ctx, f, func(ctx context.Context, h *host) ([]*view.Span, error) {
		answer, err := h.ask(ctx, wire.Call{Op: wire.History, From: from, To: to})
		for _, span := range answer.Spans {
			span.Title += " on " + h.name
		}
		return answer.Spans, err
	})
	slices.SortStableFunc(all, func(a, b *view.Span) int { return cmp.Compare(b.Peak, a.Peak) })
	return all, err
}
