package actions

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/sim"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

var simTiming = view.Timing{Grace: 30 * time.Millisecond, KillGrace: 30 * time.Millisecond, Budget: 2 * time.Second}

// TestSimulation stops the agent of seeded random worlds. SIM_FORESTS sets how many, and SIM_SEED the first.
func TestSimulation(t *testing.T) {
	knob := func(name string, fallback int) int {
		n, _ := strconv.Atoi(os.Getenv(name))
		return cmp.Or(n, fallback)
	}
	first, count, lanes := knob("SIM_SEED", 1), knob("SIM_FORESTS", 3000), runtime.NumCPU()
	for lane := range lanes {
		t.Run(fmt.Sprint("lane ", lane), func(t *testing.T) {
			t.Parallel()
			for seed := first + lane; seed < first+count; seed += lanes {
				simulateSeed(t, seed)
			}
		})
	}
}

// TestRareForests has those beyond the first thousands that hold a race which is too intricate to stage by hand.
func TestRareForests(t *testing.T) {
	for name, seed := range map[string]int{
		"a suspect forks and exits after the last pass":              26306,
		"an orphan is born into a leftover's group in mid-scan":      30895,
		"an agent starts under a pid that the scan has passed":       128995,
		"a newborn was seen inside a shared program that has exited": 124900,
		"a Mac's last known leftover exits before the stop":          69295,
		"a suspect forks after the last pass":                        228662,
		"a delicate command is first found when it is time to kill":  677280,
	} {
		t.Run(name, func(t *testing.T) { simulateSeed(t, seed) })
	}
}

func simulateSeed(t *testing.T, seed int) {
	w := sim.NewRandom(uint64(seed))
	if report, fault := simulate(w, seed); fault != "" {
		t.Fatalf("SIM_SEED=%d SIM_FORESTS=1: %s\n%s%+v", seed, fault, describe(w), report)
	}
	w = sim.NewMac(uint64(seed))
	if report, fault := simulate(w, seed); fault != "" {
		t.Fatalf("SIM_SEED=%d SIM_FORESTS=1, a Mac: %s\n%s%+v", seed, fault, describe(w), report)
	}
	w = sim.NewRandom(uint64(seed))
	if report, fault := simulateRule(w, seed); fault != "" {
		t.Fatalf("SIM_SEED=%d SIM_FORESTS=1, a rule: %s\n%s%+v", seed, fault, describe(w), report)
	}
}

// simulate probes the agent, and then stops it or, after a crash, its leftovers.
func simulate(w *sim.Random, seed int) (report *view.Report, fault string) {
	w.Run()
	w.WatchWork()
	f, err := w.Look()
	if err != nil {
		return nil, ""
	}
	if w.Busy && f.Lookup(w.Agent.ID).AsAgent().Verdict == view.Settled {
		return nil, "a false settled"
	}

	request := Request{Targets: []Target{Identity(w.Agent.ID)}}
	if seed%5 == 0 {
		w.Reap(w.Agent)
		request = Request{Leftovers: true}
		if f, err = w.Look(); err != nil {
			return nil, ""
		}
	}
	request.Ties = w.Ties
	plan, err := NewPlan(f, nil, request)
	if err != nil {
		return nil, "no plan: " + err.Error()
	}
	if fault := judgeCautions(w, plan); fault != "" {
		return nil, fault
	}
	agreed := plan.View(0)
	w.Shielding = w.Shielding || slices.ContainsFunc(plan.Suspects, (*model.Node).Unsure) // what a plan leaves stays left
	if len(agreed.Targets) == 0 {
		return nil, ""
	}
	w.Sleep(time.Duration(seed%3) * 100 * time.Millisecond)
	stop, err := Begin(func(f *model.Forest) (*Plan, error) { return Confirm(f, nil, Use{Ties: w.Ties}, agreed) },
		Options{Timing: simTiming, Observer: w, Kernel: w, Force: seed%7 == 0})
	if err == nil {
		report = stop.Wait()
	} else if !w.Faulty {
		return nil, "no stop: " + err.Error()
	}
	return report, cmp.Or(judgeStop(w, agreed, report), judgeAsking(w, plan, seed%7 == 0))
}

// brokenTies returns the clients that stay while their server goes, by the generator's truth.
func brokenTies(w *sim.Random, f *model.Forest, goes func(*sim.Proc) bool) (clients []*sim.Proc) {
	for _, p := range w.All {
		if p.Server == nil || !p.Runs() || !p.Server.Runs() || goes(p) || !goes(p.Server) {
			continue
		}
		isAncestor := false
		for above := p.Server; above != nil; above = above.Parent {
			isAncestor = isAncestor || above == p
		}
		server := f.Lookup(p.Server.ID)
		if !isAncestor && server.AsAgent() == nil && server.Parent != f.Lookup(p.ID) {
			clients = append(clients, p)
		}
	}
	return clients
}

func judgeCautions(w *sim.Random, plan *Plan) string {
	goes := func(p *sim.Proc) bool { return plan.scope.standings[p.ID] == target }
	if broken := brokenTies(w, plan.forest, goes); len(broken) > 0 && !strings.Contains(strings.Join(plan.Cautions, ";"), "is in use by") {
		return fmt.Sprintf("%d loses its server, and the plan does not say so", broken[0].PID)
	}
	return ""
}

// judgeAsking checks that each process was asked in the way that it listens, and that none was killed in mid-save.
func judgeAsking(w *sim.Random, plan *Plan, isForced bool) string {
	for _, p := range w.All {
		n := plan.forest.Lookup(p.ID)
		if n == nil || len(p.Signals) == 0 || isForced || w.Faulty {
			continue
		}
		interrupt, term := slices.Index(p.Signals, unix.SIGINT), slices.Index(p.Signals, unix.SIGTERM)
		listens := p.OnInterrupt != nil && p.OnTerm == nil
		switch {
		case listens && term >= 0 && (interrupt < 0 || term < interrupt):
			return fmt.Sprintf("%d listens only for SIGINT, and got SIGTERM first", p.PID)
		case n.AsAgent() != nil && interrupt >= 0:
			return fmt.Sprintf("the agent %d got SIGINT", p.PID)
		case p.Saves > 0 && !w.Mac && slices.Contains(p.Signals, unix.SIGKILL):
			return fmt.Sprintf("%d was killed while it saved", p.PID)
		}
	}
	return ""
}

// simulateRule stops what a rule takes, with one process kept. It must signal no stranger,
// nothing that is kept, in use or in doubt, and no running agent that it did not name.
func simulateRule(w *sim.Random, seed int) (report *view.Report, fault string) {
	w.Run()
	agent := strconv.Itoa(w.Agent.PID)
	when := []string{"leftover", "agent " + agent, "live", "leftover spared", "suspect"}[seed%5]
	before, err := w.Look()
	if err != nil {
		return nil, ""
	}
	if strings.HasPrefix(when, "leftover") {
		w.Reap(w.Agent)
	}
	f, err := w.Look()
	if err != nil {
		return nil, ""
	}
	kept := w.All[seed%len(w.All)]
	use := Use{Ties: w.Ties, Kept: map[view.ID]bool{kept.ID: true}}
	look := present.Look{Forest: f, Ports: map[view.ID][]int{}, Kept: use.Kept}
	where, _ := filter.Parse(when)
	var limits filter.Limits
	if a := before.Lookup(w.Agent.ID); a != nil && (when == "live" || where.NamesAgents()) { // other agents are bystanders
		limits.Within = map[view.ID]bool{}
		for n := range a.Tree() {
			limits.Within[n.ID] = true
		}
	}
	ruling := Rule{Where: where, Limits: limits}.Apply(f, new(present.Presenter).Listing(look, f.Standing(), false), use)
	plan, err := NewPlan(f, nil, Request{Use: use, Unattended: true}.Picking(where, ruling.Selection, when))
	if err != nil {
		return nil, "no plan: " + err.Error()
	}
	goes := func(p *sim.Proc) bool { return plan.scope.standings[p.ID] == target }
	if broken := brokenTies(w, f, goes); len(broken) > 0 {
		return nil, fmt.Sprintf("%d stays, and loses its server", broken[0].PID)
	}
	agreed := plan.View(0)
	stop, err := Begin(func(f *model.Forest) (*Plan, error) { return Confirm(f, nil, use, agreed) }, Options{Timing: simTiming, Observer: w, Kernel: w})
	if err == nil {
		report = stop.Wait()
	}
	for _, p := range w.All {
		switch n := f.Lookup(p.ID); {
		case len(p.Signals) == 0:
		case w.Side(p) == sim.Bystander && (n == nil || n.Agent == nil || !n.Agent.Gone || n.Agent.ID.PID == w.Agent.PID): // another gone agent's leftovers are fair game
			return report, fmt.Sprintf("the stranger %d was signalled", p.PID)
		case n == nil || n.Zombie():
		case p == kept:
			return report, fmt.Sprintf("%d is kept, and was signalled", p.PID)
		case n.Suspect() && !n.OnlyResembles() || n.Spared != nil || n.AsAgent() != nil && !where.NamesAgents():
			return report, fmt.Sprintf("%d is a suspect, spared or an agent, and was signalled", p.PID)
		case n.Newborn && n.Agent == nil: // it was too young for its group to prove anything, and the stop has since checked that
		case slices.ContainsFunc(f.Doubts, func(d view.Doubt) bool { return d.Process == p.ID || n.Agent != nil && d.Affects(n.Agent.ID) }):
			return report, fmt.Sprintf("%d is in doubt, and was signalled", p.PID)
		}
	}
	return report, ""
}

// judgeStop holds a stop, which has no report if it never began, against the generator's truth.
func judgeStop(w *sim.Random, agreed *view.Plan, report *view.Report) string {
	for _, p := range w.All {
		signalled, old := len(p.Signals) > 0, time.Duration(p.Start)*sim.Tick < agreed.Made-forkSlack
		switch {
		case signalled && (report == nil || w.Side(p) == sim.Bystander):
			return fmt.Sprintf("the stranger %d was signalled", p.PID)
		case signalled && old && !slices.Contains(agreed.Targets, p.ID):
			return fmt.Sprintf("%d is older than the plan, is not in it, and was signalled", p.PID)
		case p.State == 'T' && !w.Faulty && slices.ContainsFunc(report.Processes, isSavingEntry(p.ID)):
			return fmt.Sprintf("%d is said to be saving, and is frozen", p.PID)
		case p.State == 'T' && report.Outcome == view.Stopped:
			return fmt.Sprintf("%d was left frozen", p.PID)
		case report == nil || !p.Runs() || w.Side(p) != sim.Doomed || (w.MayHide || w.Mac) && len(report.Doubts) > 0:
		case report.Outcome == view.Stopped && (!w.Shielding && !w.Mac || !isAccountedFor(p, report)):
			return fmt.Sprintf("a false stopped: %d runs on", p.PID)
		}
	}
	switch {
	case report != nil && report.Count(view.Saving) > 0:
		if !slices.ContainsFunc(w.All, (*sim.Proc).IsSaving) && report.Millis < simTiming.Budget.Milliseconds() {
			return "something is said to be saving, and nothing is"
		}
	case report != nil && report.Outcome != view.Stopped && !w.Faulty && !w.Hidepid && (!w.Mute || report.Count(view.Unplanned) == 0):
		return "survivors, although nothing stood in the way"
	case w.Descriptors() > 0:
		return "a pidfd was left open"
	}
	return ""
}

// isAccountedFor is for a process that a report leaves running, or that such a process started after the last pass.
func isAccountedFor(p *sim.Proc, report *view.Report) bool {
	if slices.ContainsFunc(report.Processes, isLeftEntry(p.ID)) {
		return true
	}
	return !p.Listed && isAccountedFor(p.Starter, report)
}

func isLeftEntry(id view.ID) func(view.Entry) bool {
	return func(e view.Entry) bool { return e.ID == id && (e.Fate == view.Suspect || e.Fate == view.Spared) }
}

func isSavingEntry(id view.ID) func(view.Entry) bool {
	return func(e view.Entry) bool { return e.ID == id && e.Fate == view.Saving }
}

func describe(w *sim.Random) string {
	var table strings.Builder
	fmt.Fprintf(&table, "%s, hidepid %v, faulty %v, agent %d\n", w.SignalMode, w.Hidepid, w.Faulty, w.Agent.PID)
	for _, p := range w.All[1:] {
		fmt.Fprintf(&table, "%v %c side %d parent %d group %d session %d %v %q %v\n",
			p.ID, cmp.Or(p.State, '-'), w.Side(p), p.Parent.PID, p.Group.PID, p.SID, p.Argv, p.Markers.Get("CLAUDE_PID"), p.Signals)
	}
	return table.String()
}
