package observe

import (
	"maps"
	"time"

	"github.com/agtree/agtree/engine/docker"
	"github.com/agtree/agtree/model"
)

// witnessLife is how long the clients that ran during a container's start are kept for its engine to describe it.
const witnessLife = time.Minute

func (o *Observer) addContainers(facts *model.Facts, freshness docker.Freshness) {
	maps.DeleteFunc(o.witnesses, func(_ string, w model.Witness) bool { return facts.Snapshot.Now-w.Latest > witnessLife })
	listener := docker.Listener{Starting: o.witness, Ended: o.dropWitness, Described: o.meetContainers}
	facts.Engines, facts.Witnesses = o.Engines.See(facts.Snapshot, freshness, listener), o.witnesses
}

// witness looks as soon as a container's start is heard of, while its client still runs.
func (o *Observer) witness(id string) {
	f, err := o.Refresh(Display{})
	if err != nil {
		return
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.witnesses == nil {
		o.witnesses = map[string]model.Witness{}
	}
	o.witnesses[id] = o.witnesses[id].With(f)
}

// dropWitness keeps the clients of one run from being taken for those of the next.
func (o *Observer) dropWitness(id string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	delete(o.witnesses, id)
}

// meetContainers decides whose the new ones are, once their engine has described them, and stores that.
func (o *Observer) meetContainers() {
	if _, err := o.Refresh(Display{}); err == nil {
		o.Save()
	}
}
