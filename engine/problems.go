package engine

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/internal/diagnose"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
	"github.com/agtree/agtree/view/problems"
)

// diagnosis is how much a listing says of problems.
type diagnosis uint8

const (
	withoutProblems diagnosis = iota
	// withProblemsCounted finds them, but not what each waits for or whether it is safe.
	withProblemsCounted
	withProblemsInFull
)

// diagnosisFor returns the least that a filter needs.
func diagnosisFor(where filter.Filter) diagnosis {
	if where.NeedsProblems() {
		return withProblemsCounted
	}
	return withoutProblems
}

// Problems watches for a second, and returns what is wrong: a runaway first, and then the largest. A filter, if given, narrows that as it would a stop.
func (e *Engine) Problems(ctx context.Context, written string) (*view.Findings, error) {
	l, where, err := e.lookFor(ctx, view.Query{Watch: true}, written)
	if err != nil {
		return nil, err
	}
	findings := &view.Findings{Problems: where.Problems(l), Notes: []string{}}
	for _, doubt := range l.Doubts {
		findings.Notes = append(findings.Notes, doubt.Reason)
	}
	if l.Shortage != nil && l.Runaway() == nil {
		findings.Notes = append(findings.Notes, l.Shortage.Summary)
	}
	if l.Unreaped != nil {
		findings.Notes = append(findings.Notes, l.Unreaped.Reason)
	}
	return findings, nil
}

// watch takes a look and waits, so that the next one can tell what has been quiet in between.
func (e *Engine) watch(ctx context.Context, o *observe.Observer) error {
	f, err := takeLook(ctx, o, observe.Effort{Containers: usageWait})
	if err != nil || len(f.Agents)+len(f.Leftovers) == 0 {
		return err
	}
	_, done := o.Activity(f, e.readEvery())
	done()
	e.checkMemory(f)
	return awaitSecondLook(ctx)
}

func awaitSecondLook(ctx context.Context) error {
	select {
	case <-time.After(problems.LeastSeen):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// readEvery is how often a display reads descriptors for the sake of problems.
func (e *Engine) readEvery() time.Duration {
	const samples, atMost = 8, 15 * time.Second
	return min(e.config.Load().Problems.StuckAfter/samples, atMost)
}

// gatherJobs needs the look's Activity.
func (e *Engine) gatherJobs(s look, depth diagnosis) *diagnose.Jobs {
	facts := &diagnose.Look{Look: s.Look, Observer: s.observer, ReadEvery: e.readEvery(), Home: os.Getenv("HOME"), Stage: e.stageJob}
	facts.Cause = func([]*model.Node, time.Duration) string { return "" }
	if depth == withProblemsInFull {
		facts.Cause = e.causes.finderFor(s.Forest)
	}
	return diagnose.Gather(facts, e.listedWithNested(s.Forest))
}

// listedWithNested returns the agents whose jobs can be problems.
func (e *Engine) listedWithNested(f *model.Forest) []*model.Agent {
	all := slices.Concat(f.Agents, f.Leftovers)
	if len(e.observing.Roots) == 0 {
		return all
	}
	listed := e.listed(f)
	return slices.DeleteFunc(all, func(a *model.Agent) bool {
		for a != nil && !slices.Contains(listed, a) {
			a = a.Parent
		}
		return a == nil
	})
}

// addProblems completes a listing that nobody has seen yet.
func (e *Engine) addProblems(l *view.Listing, s look, jobs *diagnose.Jobs, depth diagnosis) {
	e.addShortage(l, s)
	var candidates []*view.Problem
	for _, found := range jobs.Problems(e.config.Load().Problems) {
		l.Problems = append(l.Problems, found.Problem)
		if found.MayBeSafe {
			candidates = append(candidates, found.Problem)
		}
	}
	l.Totals.Problems = len(l.Problems)
	if depth == withProblemsInFull && len(candidates) > 0 {
		e.safety.judge(s, l, candidates)
	}
	var ofNoAgent int
	l.Unreaped, ofNoAgent = diagnose.Unreaped(s.Forest)
	l.Totals.Zombies += ofNoAgent
}

// safetyLife is how long a display goes by a rule's word on which problems are safe.
const safetyLife = 10 * time.Second

// safety asks a rule which of the idle jobs it could take.
type safety struct {
	mutex sync.Mutex
	// idle are the processes that it was last asked about, and taken the tops that it would take of those.
	idle, taken map[view.ID]bool
	asked       time.Duration
}

func (s *safety) judge(seen look, l *view.Listing, candidates []*view.Problem) {
	idle := map[view.ID]bool{}
	for _, p := range candidates {
		for _, id := range p.Rows() {
			idle[id] = true
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !seen.Refreshed || seen.Now-s.asked > safetyLife || !maps.Equal(idle, s.idle) {
		s.idle, s.asked = idle, seen.Now
		s.taken = takenByRule(seen, l, idle)
	}
	for _, p := range candidates {
		p.Safe = !slices.ContainsFunc(p.TopRows(), func(top view.ID) bool { return !s.taken[top] })
	}
}

func takenByRule(s look, l *view.Listing, idle map[view.ID]bool) map[view.ID]bool {
	anyProblem, _ := filter.Parse(filter.AnyProblem)
	rule := actions.Rule{Where: anyProblem, Limits: filter.Limits{Within: idle}, Idle: idle}
	taken := map[view.ID]bool{}
	for _, top := range rule.Apply(s.Forest, l, s.use()).Take {
		taken[top.ID] = true
	}
	return taken
}
