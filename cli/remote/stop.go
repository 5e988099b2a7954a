package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agtree/agtree/view"
)

// Plan has every host plan what a command asks for. Named targets must be on one host alone, and then every host must have answered.
func (f *Fleet) Plan(ctx context.Context, request view.Request) (_ *view.Plan, silences []error, err error) {
	all, failures := each(f.hosts, func(h *host) (*view.Plan, error) { return h.Plan(ctx, request) })
	var hosts []*host
	var plans []*view.Plan
	isNamed := len(request.Targets)+len(request.PIDFiles) > 0
	for i, h := range f.hosts {
		switch {
		case failures[i] == nil && !isNamed && len(plans) > 0 && isBlank(all[i]):
		case failures[i] == nil && !isNamed && len(plans) == 1 && isBlank(plans[0]):
			hosts[0], plans[0] = h, all[i]
		case failures[i] == nil:
			hosts, plans = append(hosts, h), append(plans, all[i])
		case isSilence(failures[i]), !isNamed && len(f.hosts) > 1 && errors.Is(failures[i], view.ErrRefused):
			silences = append(silences, failures[i])
		case !errors.Is(failures[i], view.ErrNotFound):
			return nil, nil, failures[i]
		}
	}
	var names []string
	for _, h := range hosts {
		names = append(names, h.name)
	}
	switch {
	case len(plans) == 0:
		return nil, nil, gravest(failures)
	case isNamed && len(plans) > 1:
		return nil, nil, view.Refuse("that names something on each of %s; give one --host", strings.Join(names, ", "))
	case isNamed && len(silences) > 0:
		const format = "%w; it may have that target too, so nothing was stopped: give --host %s alone"
		return nil, nil, fmt.Errorf(format, errors.Join(silences...), names[0])
	}
	return f.merge(hosts, plans), silences, nil
}

// PlanEach has some hosts plan a request of their own, by their names. It passes over those whose targets have all gone.
func (f *Fleet) PlanEach(ctx context.Context, requests map[string]view.Request) (*view.Plan, error) {
	asked := slices.DeleteFunc(slices.Clone(f.hosts), func(h *host) bool { return len(requests[h.name].Targets) == 0 })
	all, failures := each(asked, func(h *host) (*view.Plan, error) { return h.Plan(ctx, requests[h.name]) })
	var hosts []*host
	var plans []*view.Plan
	for i, h := range asked {
		if failures[i] == nil {
			hosts, plans = append(hosts, h), append(plans, all[i])
		} else if !errors.Is(failures[i], view.ErrNotFound) {
			return nil, failures[i]
		}
	}
	if len(plans) == 0 {
		return nil, view.NotFound("all of it has exited already")
	}
	return f.merge(hosts, plans), nil
}

// Preview never waits. Until every far host has answered, its error is view.ErrPending, and Planned then tells.
func (f *Fleet) Preview(ctx context.Context, request view.Request) (*view.Plan, error) {
	hosts, requests, err := f.split(request)
	if err != nil {
		return nil, err
	}
	plans, failures := make([]*view.Plan, len(hosts)), make([]error, len(hosts))
	for i, h := range hosts {
		plans[i], failures[i] = h.Preview(ctx, requests[h])
		if isSilence(failures[i]) {
			return nil, failures[i]
		}
	}
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	return f.merge(hosts, plans), nil
}

func isBlank(p *view.Plan) bool {
	return p.IsEmpty() && len(p.Report.Processes)+len(p.Report.Containers)+len(p.Report.Notes) == 0
}

// conclude merges the reports of those that have one. Each other host is a note, and a bad outcome.
func conclude(hosts []*host, reports []*view.Report, failures []error, bad view.Outcome) (*view.Report, error) {
	var done []*host
	for i, h := range hosts {
		if failures[i] == nil {
			done, reports[len(done)] = append(done, h), reports[i]
		}
	}
	if len(done) == 0 {
		return nil, errors.Join(failures...)
	}
	whole := mergeReports(done, reports[:len(done)])
	for _, err := range failures {
		if err != nil {
			whole.Outcome, whole.Proven = bad, false
			whole.Notes = append(whole.Notes, view.Cause(err))
		}
	}
	return whole, nil
}

// Stop hands each host its part of a plan, all at once.
func (f *Fleet) Stop(ctx context.Context, agreed *view.Plan, o view.StopOptions) (*view.Report, error) {
	var hosts []*host
	parts := map[*host]*view.Plan{}
	for _, part := range agreed.Parts {
		if h := f.hostNamed(part.Host); h != nil && !part.IsEmpty() {
			hosts, parts[h] = append(hosts, h), part
		}
	}
	if len(hosts) == 0 {
		return nil, view.Refuse("a stop needs a plan from Plan or Preview")
	}
	reports, failures := each(hosts, func(h *host) (*view.Report, error) { return h.Stop(ctx, parts[h], o) })
	return conclude(hosts, reports, failures, view.Survivors)
}

// Control does an action on each host that has a target of it.
func (f *Fleet) Control(ctx context.Context, c view.Control, dryRun bool) (*view.Report, error) {
	hosts, requests, err := f.split(c.Request)
	if err != nil {
		return nil, err
	}
	reports, failures := each(hosts, func(h *host) (*view.Report, error) {
		own := c
		own.Request = requests[h]
		return h.Control(ctx, own, dryRun)
	})
	return conclude(hosts, reports, failures, view.Failed)
}
