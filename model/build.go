package model

import (
	"time"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// Facts is all that a forest is built from. Only Snapshot and Catalog are required.
type Facts struct {
	Snapshot *proctable.Snapshot
	Catalog  *catalog.Catalog
	Memory   *Memory
	// Previous saves matching the catalog again against processes that have not exec'd.
	Previous *Forest

	// Roots are processes to treat as agents, whatever they are.
	Roots []proctable.ID
	// Since, if set, is the turn start of every agent.
	Since *time.Duration
	// Marks are the turn starts that the operator set, by core.
	Marks map[proctable.ID]time.Duration
	// DeadKeeper is a keeper of `agtree run` that has died: the asker holds its children now.
	DeadKeeper proctable.ID

	// Readings answer what Build asks about single processes. Without them, all that is unknown.
	Readings *Readings
	// Declared are the pids, by kind, that have a status file. StatusOf says whether one is valid.
	Declared map[string][]int
	// Devices has the members that are known to hold one.
	Devices map[proctable.ID]proctable.Device

	Engines Engines
	// Witnesses are, by a container's id, the clients that ran when its start was heard of.
	Witnesses map[string]Witness
	Scopes    []Scope
}

// Build makes sense of a snapshot.
func Build(facts Facts) *Forest {
	f := &Forest{Snapshot: facts.Snapshot, Scopes: facts.Scopes}
	f.makeNodes(facts.Catalog, facts.Previous)
	order := f.linkNodes()
	j := newJudge(f, facts)
	f.judge = j

	agentFinder{forest: f, judge: j, order: order}.find(facts.Declared, facts.Roots)
	f.noteLimits()
	j.placeAll(order)
	f.gatherDetached(order)
	containerJudge{forest: f, registry: j.registry}.place(facts.Engines, facts.Witnesses)

	turns := turns{since: facts.Since, marks: facts.Marks}
	newDoubtFinder(f, turns).find(order)
	verdictGiver{forest: f, judge: j, turns: turns}.give()
	spareWhatIsNeeded(order, j.readings)
	f.markUnreachableServers()
	j.seal()
	return f
}
