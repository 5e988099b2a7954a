package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Plan has every host plan what a command asks for. Named targets must be on one host alone, and then every host must have answered.
func (f *Fleet) Plan(ctx context.Context, request view.Request) (_ *view.Plan, silences []error, err error) {
	all, failures := each(f.hosts, func(h *host) (*view.Plan, error) {
		answer, err := h.ask(ctx, wire.Call{Op: wire.Plan, Request: request})
		if err == nil && !isSound(answer.Plan) {
			return nil, h.malformed()
		}
		return answer.Plan, err
	})
	var hosts []*host
	var plans []*view.Plan
	var names []string
	isNamed := len(request.Targets)+len(request.PIDFiles) > 0
	for i, h := range f.hosts {
		switch {
		case failures[i] == nil && !isNamed && len(plans) > 0 && isBlank(all[i]):
		case failures[i] == nil && !isNamed && len(plans) == 1 && isBlank(plans[0]):
			hosts[0], plans[0], names[0] = h, all[i], h.name
		case failures[i] == nil:
			hosts, plans, names = append(hosts, h), append(plans, all[i]), append(names, h.name)
		case isSilence(failures[i]) || !isNamed && len(f.hosts) > 1 && errors.Is(failures[i], view.ErrRefused):
			silences = append(silences, failures[i])
		case !errors.Is(failures[i], view.ErrNotFound):
			return nil, nil, failures[i]
		}
	}
	switch {
	case len(plans) == 0:
		return nil, nil, gravest(failures)
	case isNamed && len(plans) > 1:
		return nil, nil, view.Refuse("that names something on each of %s; give one --host", strings.Join(names, ", "))
	case isNamed && len(silences) > 0:
		return nil, nil, fmt.Errorf("%w; it may have that target too, so nothing was stopped: give --host %s alone", errors.Join(silences...), names[0])
	}
	return merge(hosts, plans), silences, nil
}

func isBlank(p *view.Plan) bool {
	return p.IsEmpty() && len(p.Report.Processes)+len(p.Report.Containers)+len(p.Report.Notes) == 0
}

// merge returns one plan to show, which has each host's own as a part.
func merge(hosts []*host, plans []*view.Plan) *view.Plan {
	whole, reports := &view.Plan{Request: view.Request{SkipGone: true}}, []*view.Report{}
	var titles []string
	for i, p := range plans {
		h := hosts[i]
		own := func(into *[]view.ID, ids []view.ID) {
			for _, id := range ids {
				if id.PID != 0 {
					id = h.own(id)
				}
				*into = append(*into, id)
			}
		}
		part := *p
		part.Host, whole.Parts, titles, reports = h.name, append(whole.Parts, &part), append(titles, p.Title+" on "+h.name), append(reports, p.Report)
		own(&whole.Targets, p.Targets)
		own(&whole.Spared, p.Spared)
		own(&whole.Suspects, p.Suspects)
		own(&whole.Request.Leave, p.Request.Leave)
		for _, target := range p.Request.Targets {
			var id view.ID
			if id.UnmarshalText([]byte(target)) == nil {
				target = h.own(id).String()
			} else if at, err := h.fleet.hostNaming(target); err != nil || at != h {
				continue
			}
			whole.Request.Targets = append(whole.Request.Targets, target)
		}
		whole.Running, whole.Memory, whole.Keeps = whole.Running+p.Running, whole.Memory+p.Memory, p.Keeps
		whole.MemEstimated = whole.MemEstimated || p.MemEstimated
		whole.Ports, whole.Containers = append(whole.Ports, p.Ports...), append(whole.Containers, p.Containers...)
	}
	whole.Title, whole.Report = text.Some(titles), mergeReports(hosts, reports)
	return whole
}

// mergeReports has the worst outcome, and says of everything whose host it is.
func mergeReports(hosts []*host, reports []*view.Report) *view.Report {
	whole := new(*reports[0])
	whole.Processes, whole.Containers, whole.Notes, whole.Cautions, whole.Doubts, whole.FreedPorts = []view.Entry{}, nil, []string{}, nil, nil, []int{}
	whole.FreedBytes, whole.Zombies, whole.Late, whole.Omitted, whole.OmittedFates, whole.Host = 0, 0, 0, 0, nil, ""
	whole.Execs = nil
	var titles []string
	for i, r := range reports {
		name, prefix := hosts[i].name, ""
		if titles = append(titles, r.Target+" on "+name); len(reports) > 1 {
			prefix = "on " + name + ", "
		} else {
			whole.Host = name
		}
		for _, e := range r.Processes {
			e.Host = name
			whole.Processes = append(whole.Processes, e)
		}
		for _, c := range r.Containers {
			c = new(*c)
			c.Host, whole.Containers = name, append(whole.Containers, c)
		}
		for _, e := range r.Execs {
			e.Host = name
			whole.Execs = append(whole.Execs, e)
		}
		for _, note := range r.Notes {
			whole.Notes = append(whole.Notes, prefix+note)
		}
		for _, caution := range r.Cautions {
			whole.Cautions = append(whole.Cautions, prefix+caution)
		}
		for _, fate := range slices.Sorted(maps.Keys(r.OmittedFates)) {
			whole.Omit(fate, r.OmittedFates[fate])
		}
		if r.Outcome == view.Survivors || r.Outcome == view.Failed {
			whole.Outcome = r.Outcome
		}
		whole.Doubts, whole.FreedPorts, whole.FreedBytes = append(whole.Doubts, r.Doubts...), append(whole.FreedPorts, r.FreedPorts...), whole.FreedBytes+r.FreedBytes
		whole.Zombies, whole.Late, whole.Millis = whole.Zombies+r.Zombies, whole.Late+r.Late, max(whole.Millis, r.Millis)
		whole.MemEstimated = whole.MemEstimated || r.MemEstimated
		whole.Proven, whole.EnginesUnasked = whole.Proven && r.Proven, whole.EnginesUnasked || r.EnginesUnasked
	}
	whole.Target = text.Some(titles)
	return whole
}

// conclude merges the reports of those that have one. Each other host is a note, and a bad outcome.
func conclude(hosts []*host, reports []*view.Report, failures []error, bad view.Outcome) (*view.Report, error) {
	var done []*host
	for i, h := range hosts {
		if nudge(h.wake); failures[i] == nil {
			done, reports[len(done)] = append(done, h), reports[i]
		}
	}
	if len(done) == 0 {
		return nil, errors.Join(failures...)
	}
	whole := mergeReports(done, reports[:len(done)])
	for _, err := range failures {
		if err != nil {
			whole.Outcome, whole.Proven, whole.Notes = bad, false, append(whole.Notes, view.Cause(err))
		}
	}
	return whole, nil
}

func (h *host) reportIn(answer wire.Answer, err error) (*view.Report, error) {
	if err == nil && len(answer.Reports) != 1 {
		err = h.malformed()
	}
	if err != nil {
		return nil, err
	}
	return answer.Reports[0], nil
}

// Stop hands each host its part of a plan, all at once.
func (f *Fleet) Stop(ctx context.Context, agreed *view.Plan, o view.StopOptions) (*view.Report, error) {
	var hosts []*host
	parts := map[*host]*view.Plan{}
	for _, part := range agreed.Parts {
		if i := slices.IndexFunc(f.hosts, func(h *host) bool { return h.name == part.Host }); i >= 0 && !part.IsEmpty() {
			hosts, parts[f.hosts[i]] = append(hosts, f.hosts[i]), part
		}
	}
	if len(hosts) == 0 {
		return nil, view.Refuse("a stop needs a plan from Plan or Preview")
	}
	reports, failures := each(hosts, func(h *host) (*view.Report, error) {
		if h.local != nil {
			return h.local.Stop(ctx, parts[h], o)
		}
		return h.stop(parts[h], o)
	})
	return conclude(hosts, reports, failures, view.Survivors)
}

// stop waits for as long as the link lasts, or until a host that says nothing has had far more than any sweep takes.
func (h *host) stop(plan *view.Plan, o view.StopOptions) (*view.Report, error) {
	l, err := h.connect()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(h.fleet.ctx)
	defer cancel()
	mute := time.AfterFunc(answerTime, cancel)
	defer mute.Stop()
	if o.Progress != nil {
		o.Progress(view.Progress{Entered: time.Now(), Left: plan.Running})
	}
	answer, err := l.call(ctx, wire.Call{Op: wire.Stop, Plan: plan, Options: &o}, func(a wire.Answer) {
		p := *a.Progress
		if mute.Reset(2 * answerTime); o.Progress != nil {
			p.Entered = time.Now().Add(p.Entered.Sub(a.At))
			o.Progress(p)
		}
	}, o.Hurry)
	if isSilence(err) {
		return nil, fmt.Errorf("%w; a stop goes on without its link, and `agtree log` there has the result", err)
	}
	return h.reportIn(answer, err)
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
		if err := h.check(); err != nil {
			return nil, err
		}
		return h.reportIn(h.ask(ctx, wire.Call{Op: wire.Control, Control: &own, Flag: dryRun}))
	})
	return conclude(hosts, reports, failures, view.Failed)
}
