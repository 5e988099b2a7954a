package remote

import (
	"maps"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func newListing() *view.Listing {
	return &view.Listing{
		Schema: view.Schema, Time: view.At(time.Now()), Complete: true,
		Doubts: []view.Doubt{}, Agents: []*view.Agent{}, Leftovers: []*view.Group{}, Suspects: []*view.Group{},
		Problems: []*view.Problem{}, Asker: view.Asker{NoAgent: "this agtree shows other hosts"},
	}
}

// addTo adds a host's listing, which may be nil, to that of the fleet. With trouble, its agents count as unknown.
func (h *host) addTo(whole, l *view.Listing, trouble error) {
	whole.Hosts = append(whole.Hosts, h.state(l, trouble))
	whole.Complete = whole.Complete && trouble == nil
	if l == nil {
		return
	}
	if h.name == view.Local {
		whole.Asker = l.Asker
	}
	if l.Restricted != "" {
		whole.Complete = false
		whole.Restricted = text.Join("; ", whole.Restricted, "on "+h.name+", "+l.Restricted)
	}
	for _, note := range l.Notes {
		whole.Notes = append(whole.Notes, "on "+h.name+", "+note)
	}
	whole.Agents = append(whole.Agents, l.Agents...)
	whole.Leftovers = append(whole.Leftovers, l.Leftovers...)
	whole.Suspects = append(whole.Suspects, l.Suspects...)
	whole.Others = append(whole.Others, l.Others...)
	whole.Listeners = append(whole.Listeners, l.Listeners...)
	whole.Doubts = append(whole.Doubts, l.Doubts...)
	whole.Totals.Agents += len(l.Agents)
	if trouble != nil {
		whole.Totals.Unknown += len(l.Agents)
		return
	}
	whole.Problems = append(whole.Problems, l.Problems...)
	if l.Shortage != nil && (whole.Shortage == nil || l.Runaway() != nil) {
		whole.Shortage = l.Shortage
	}
	if l.Unreaped != nil {
		whole.Notes = append(whole.Notes, "on "+h.name+", "+l.Unreaped.Reason)
	}
	addTotals(&whole.Totals, l.Totals)
	addMachine(&whole.Machine, l.Machine)
}

func (h *host) state(l *view.Listing, trouble error) view.Host {
	state := view.Host{Name: h.name, Answers: trouble == nil}
	if trouble != nil {
		state.Reason = view.Cause(trouble)
	}
	if l != nil {
		state.User, state.Home = l.Asker.User, l.Asker.Home
		state.Machine, state.PortsUnavailable = l.Machine, l.PortsUnavailable
	}
	return state
}

func addTotals(sum *view.Totals, more view.Totals) {
	sum.Waiting += more.Waiting
	sum.Done += more.Done
	sum.Paused += more.Paused
	sum.Live += more.Live
	sum.Settled += more.Settled
	sum.Unknown += more.Unknown
	sum.Leftovers += more.Leftovers
	sum.Zombies += more.Zombies
	sum.Abandoned += more.Abandoned
	sum.Problems += more.Problems
	sum.Memory += more.Memory
	sum.RSS += more.RSS
	sum.Load += more.Load
	sum.MemEstimated = sum.MemEstimated || more.MemEstimated
}

func addMachine(all *view.Machine, one view.Machine) {
	const highestPID = 1 << 22
	all.Cores += one.Cores
	all.BusyTicks += one.BusyTicks
	all.TotalTicks += one.TotalTicks
	all.MemUsed += one.MemUsed
	all.MemTotal += one.MemTotal
	all.SwapUsed += one.SwapUsed
	all.SwapTotal += one.SwapTotal
	all.LoadAverage += one.LoadAverage
	all.HighestPID = max(all.HighestPID, min(one.HighestPID, highestPID))
}

// merge returns one plan to show, which has each host's own as a part.
func (f *Fleet) merge(hosts []*host, plans []*view.Plan) *view.Plan {
	whole := &view.Plan{Request: view.Request{SkipGone: true}}
	var titles []string
	var reports []*view.Report
	for i, p := range plans {
		f.addPart(whole, hosts[i], p)
		titles = append(titles, p.Title+" on "+hosts[i].name)
		reports = append(reports, p.Report)
	}
	whole.Title, whole.Report = text.Some(titles), mergeReports(hosts, reports)
	return whole
}

func (f *Fleet) addPart(whole *view.Plan, h *host, p *view.Plan) {
	part := *p
	part.Host = h.name
	whole.Parts = append(whole.Parts, &part)
	whole.Targets = h.appendQualified(whole.Targets, p.Targets)
	whole.Spared = h.appendQualified(whole.Spared, p.Spared)
	whole.Suspects = h.appendQualified(whole.Suspects, p.Suspects)
	whole.Request.Leave = h.appendQualified(whole.Request.Leave, p.Request.Leave)
	for _, target := range p.Request.Targets {
		var id view.ID
		if id.UnmarshalText([]byte(target)) == nil {
			target = h.number.qualify(id).String()
		} else if at, err := f.hostNaming(target); err != nil || at != h {
			continue
		}
		whole.Request.Targets = append(whole.Request.Targets, target)
	}
	whole.Running += p.Running
	whole.Memory += p.Memory
	whole.MemEstimated = whole.MemEstimated || p.MemEstimated
	whole.Keeps = p.Keeps
	whole.Ports = append(whole.Ports, p.Ports...)
	whole.Containers = append(whole.Containers, p.Containers...)
}

func (h *host) appendQualified(to, ids []view.ID) []view.ID {
	for _, id := range ids {
		if id.PID != 0 { // or else it is a container's row
			id = h.number.qualify(id)
		}
		to = append(to, id)
	}
	return to
}

// mergeReports has the worst outcome, and says of everything whose host it is.
func mergeReports(hosts []*host, reports []*view.Report) *view.Report {
	first := reports[0]
	whole := &view.Report{
		Outcome: first.Outcome, Action: first.Action, Cause: first.Cause, Cwd: first.Cwd, Started: first.Started, Mode: first.Mode,
		Proven: true, Processes: []view.Entry{}, Notes: []string{}, FreedPorts: []int{},
	}
	var titles []string
	for i, r := range reports {
		name := hosts[i].name
		titles = append(titles, r.Target+" on "+name)
		prefix := "on " + name + ", "
		if len(reports) == 1 {
			whole.Host, prefix = name, ""
		}
		addEntries(whole, r, name)
		addWords(whole, r, prefix)
		addFigures(whole, r)
	}
	whole.Target = text.Some(titles)
	return whole
}

func addEntries(whole, r *view.Report, host string) {
	for _, e := range r.Processes {
		e.Host = host
		whole.Processes = append(whole.Processes, e)
	}
	for _, c := range r.Containers {
		c = new(*c)
		c.Host = host
		whole.Containers = append(whole.Containers, c)
	}
	for _, e := range r.Execs {
		e.Host = host
		whole.Execs = append(whole.Execs, e)
	}
	for _, fate := range slices.Sorted(maps.Keys(r.OmittedFates)) {
		whole.Omit(fate, r.OmittedFates[fate])
	}
}

func addWords(whole, r *view.Report, prefix string) {
	for _, note := range r.Notes {
		whole.Notes = append(whole.Notes, prefix+note)
	}
	for _, caution := range r.Cautions {
		whole.Cautions = append(whole.Cautions, prefix+caution)
	}
	whole.Doubts = append(whole.Doubts, r.Doubts...)
}

func addFigures(whole, r *view.Report) {
	if r.Outcome == view.Survivors || r.Outcome == view.Failed {
		whole.Outcome = r.Outcome
	}
	whole.FreedPorts = append(whole.FreedPorts, r.FreedPorts...)
	whole.FreedBytes += r.FreedBytes
	whole.FreedDisk += r.FreedDisk
	whole.Zombies += r.Zombies
	whole.Late += r.Late
	whole.Millis = max(whole.Millis, r.Millis)
	whole.MemEstimated = whole.MemEstimated || r.MemEstimated
	whole.Proven = whole.Proven && r.Proven
	whole.EnginesUnasked = whole.EnginesUnasked || r.EnginesUnasked
}
