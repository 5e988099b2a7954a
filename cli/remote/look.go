package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/problems"
)

// Refresh returns the latest of each far host, and waits for none.
func (f *Fleet) Refresh(ctx context.Context, q view.Query) (*view.Listing, error) {
	whole := newListing()
	for _, h := range f.hosts {
		l, err := h.Refresh(ctx, q)
		if l != nil {
			h.listing.Store(l)
		}
		h.addTo(whole, h.listing.Load(), err)
	}
	slices.SortStableFunc(whole.Problems, problems.Compare)
	return whole, nil
}

// Look has each host look afresh, and narrow what it sees. It fails only if no host has answered.
func (f *Fleet) Look(ctx context.Context, q view.Query, where string) (*view.Listing, error) {
	listings, failures := each(f.hosts, func(h *host) (*view.Listing, error) { return h.LookWhere(ctx, q, where) })
	if !slices.Contains(failures, nil) {
		return nil, errors.Join(failures...)
	}
	whole := newListing()
	for i, h := range f.hosts {
		h.addTo(whole, listings[i], withoutSilence(failures[i]))
	}
	slices.SortStableFunc(whole.Problems, problems.Compare)
	return whole, nil
}

// Problems returns those of all hosts, each with its host's own identities, and what kept any host from answering.
func (f *Fleet) Problems(ctx context.Context, where string) (whole *view.Findings, silences []error, err error) {
	all, failures := each(f.hosts, func(h *host) (*view.Findings, error) { return h.Problems(ctx, where) })
	if !slices.Contains(failures, nil) {
		return nil, nil, errors.Join(failures...)
	}
	whole = &view.Findings{Problems: []*view.Problem{}, Notes: []string{}}
	for i, h := range f.hosts {
		if failures[i] != nil {
			silences = append(silences, failures[i])
			continue
		}
		whole.Problems = append(whole.Problems, all[i].Problems...)
		for _, note := range all[i].Notes {
			whole.Notes = append(whole.Notes, "on "+h.name+", "+note)
		}
	}
	slices.SortStableFunc(whole.Problems, problems.Compare)
	return whole, silences, nil
}

// Why returns the answer of each host that has the target, and what kept any other from answering.
func (f *Fleet) Why(ctx context.Context, target string) (found []*view.Why, silences []error, err error) {
	whys, failures := each(f.hosts, func(h *host) (*view.Why, error) { return h.Why(ctx, target) })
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
	lists, failures := each(f.hosts, func(h *host) ([]T, error) { return ask(ctx, h) })
	if !slices.Contains(failures, nil) {
		return nil, errors.Join(failures...)
	}
	return slices.Concat(lists...), nil
}

// Log returns the stops of every host that answers, oldest first.
func (f *Fleet) Log(ctx context.Context) ([]*view.Report, error) {
	all, err := gather(ctx, f, func(ctx context.Context, h *host) ([]*view.Report, error) {
		reports, err := h.Log(ctx)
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
		spans, err := h.History(ctx, from, to)
		for _, span := range spans {
			span.Title += " on " + h.name
		}
		return spans, err
	})
	slices.SortStableFunc(all, func(a, b *view.Span) int { return cmp.Compare(b.Peak, a.Peak) })
	return all, err
}
