package observe

import (
	"sync"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// places keeps each process's surroundings for as long as its details hold: until it execs, or has settled after its start.
type places struct {
	mutex sync.Mutex
	known map[proctable.ID]place
}

type place struct {
	details *proctable.Details
	proctable.Surroundings
}

// prune keeps the cache from outgrowing the table.
func (c *places) prune(s *proctable.Snapshot) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.known == nil || len(c.known) > 2*len(s.Processes) {
		c.known = map[proctable.ID]place{}
	}
}

func (c *places) of(p *proctable.Process) proctable.Surroundings {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known := c.known[p.ID]
	if known.details != p.Details {
		known = place{p.Details, proctable.ReadSurroundings(p.PID)}
		c.known[p.ID] = known
	}
	return known.Surroundings
}

// Folder returns the working directory that a process had when it was first asked for.
func (o *Observer) Folder(n *model.Node) string { return o.places.of(n.Process).Cwd }
