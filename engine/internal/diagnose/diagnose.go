// Package diagnose gathers the facts about each job that the kinds of problem go by.
//
// Its one rule: it judges nothing. What is a problem is for package problems to say.
package diagnose

import (
	"slices"
	"time"

	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view/problems"
)

// Look is all that jobs are made from.
type Look struct {
	present.Look
	Observer *observe.Observer
	// ReadEvery is how often a display reads what processes hoard.
	ReadEvery time.Duration
	// Cause says what a quiet job waits for, given its processes and when it last worked.
	Cause func(members []*model.Node, active time.Duration) string
	Home  string
	// Stage, if set, changes the facts of each job of stand-ins.
	Stage func(top *proctable.Process, facts *problems.Job)
}

// Jobs are those of one look.
type Jobs struct {
	*Look
	all   []*job
	facts []problems.Job
	kept  map[*model.Node]bool
}

// Gather finds the jobs of some agents, running or gone, and what each has been doing. The look's Activity must be valid until it returns.
func Gather(look *Look, agents []*model.Agent) *Jobs {
	g := &Jobs{Look: look, kept: map[*model.Node]bool{}}
	for _, members := range look.KeptJobs(look.Kept) {
		for _, n := range members {
			g.kept[n] = true
		}
	}
	for _, a := range agents {
		g.addJobsOf(a)
	}
	g.facts = make([]problems.Job, len(g.all))
	for i, j := range g.all {
		j.Job = &g.facts[i]
		j.noteActivity()
	}
	return g
}

func (g *Jobs) addJobsOf(a *model.Agent) {
	tops := slices.Values(a.Detached)
	if a.Core != nil {
		tops = a.Core.Branches()
		g.all = append(g.all, &job{jobs: g, agent: a, members: []*model.Node{a.Core}, worker: a.Core})
	}
	first := len(g.all)
	for top := range tops {
		if top.AsAgent() != nil || top.Spared != nil || top.Zombie() {
			continue
		}
		j := &job{jobs: g, agent: a, worker: top.Worker()}
		j.addTree(top)
		if !j.hasAsker {
			g.all = append(g.all, j)
		}
	}
	g.all = append(g.all[:first], g.joinPipelines(g.all[first:])...)
	for _, c := range a.Containers {
		if a.Gone && c.SparedAs == "" {
			g.all = append(g.all, &job{jobs: g, agent: a, container: c})
		}
	}
}

// joinPipelines makes one job of the commands of a pipeline whose shell has exited, such as `server | tee log &`.
func (g *Jobs) joinPipelines(jobs []*job) []*job {
	followsAnother := func(j *job) bool { return j.top().Detached && j.top().OnPipe() }
	if len(jobs) < 2 || !slices.ContainsFunc(jobs, followsAnother) {
		return jobs
	}
	slices.SortFunc(jobs, func(a, b *job) int { return a.top().ID.Compare(b.top().ID) })
	writers := map[proctable.End]*job{}
	return slices.DeleteFunc(jobs, func(j *job) bool {
		whole := j
		for _, c := range g.Observer.Stdio(g.Forest, j.top()) {
			if c.FD == 0 && writers[c.FarEnd] != nil && writers[c.FarEnd].top().PGID == j.top().PGID {
				whole = writers[c.FarEnd]
				whole.addTree(j.top())
			}
			if c.FD == 1 {
				writers[c.End] = whole
			}
		}
		return whole != j
	})
}

// Problems reads what else is needed, which may take a moment, and returns what is wrong.
func (g *Jobs) Problems(limits problems.Limits) []problems.Found {
	g.noteRemovals()
	g.noteHoards()
	g.noteCopies()
	for _, j := range g.all {
		if g.Stage != nil && j.container == nil {
			g.Stage(j.top().Process, j.Job)
		}
	}
	return problems.Find(g.facts, limits)
}

func (g *Jobs) noteRemovals() {
	workers := make([]*model.Node, 0, len(g.all))
	for _, j := range g.all {
		if j.worker != nil {
			workers = append(workers, j.worker)
		}
	}
	removed := g.Observer.Removed(g.Forest, workers)
	if len(removed) == 0 {
		return
	}
	for _, j := range g.all {
		if j.worker == nil {
			continue
		}
		lost := removed[j.worker.ID]
		j.IsOutdated = lost.HasLostProgram
		if j.answersForFolder(removed[j.agent.ID].Folder) {
			j.RemovedFolder, j.IsFolderBack = g.path(lost.Folder), lost.IsFolderBack
		}
	}
}

// answersForFolder is false for a shared daemon, which has the folder of its first console by chance.
// It is also false for a service whose agent has lost its folder too, since the agent's problem covers it.
func (j *job) answersForFolder(removedOfAgent string) bool {
	if j.agent.Shared {
		return j.Role != problems.Agent
	}
	return j.Role != problems.Service || removedOfAgent == ""
}
