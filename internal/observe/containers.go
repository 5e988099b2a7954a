package observe

import (
	"maps"
	"time"

	"github.com/agtree/agtree/internal/containers"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// witness looks as soon as a container is announced, while its client still runs.
func (o *Observer) witness(id string) {
	f, err := o.Glance(Display{})
	if err != nil {
		return
	}
	w := f.Witness(proctable.Cwd)
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.witnesses == nil {
		o.witnesses = map[string]model.Witness{}
	}
	o.witnesses[id] = w
}

// meetContainers decides whose the new ones are, once their engine has described them, and stores that.
func (o *Observer) meetContainers() {
	if _, err := o.Glance(Display{}); err == nil {
		o.Save()
	}
}

func (o *Observer) addContainers(facts *model.Facts, freshness containers.Freshness, weighs bool) {
	snapshot := facts.Snapshot
	maps.DeleteFunc(o.witnesses, func(_ string, w model.Witness) bool { return snapshot.Now-w.At > time.Minute })
	facts.Cwd, facts.Witnesses = proctable.Cwd, o.witnesses
	facts.Engines = func() model.Engines {
		return o.Engines.See(snapshot, freshness, containers.Listener{Created: o.witness, Described: o.meetContainers})
	}
	facts.WeighContainers = func(all []model.ContainerFacts) []int64 { return o.Engines.Weigh(all, weighs) }
}
