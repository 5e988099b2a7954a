package pressure

import (
	"os"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Owners says whose each process of a forest is, as far as a shortage of memory cares.
type Owners struct {
	*model.Forest
	kept map[*model.Node]bool
	uid  int
}

// NewOwners is given the processes that the user has kept.
func NewOwners(f *model.Forest, kept map[proctable.ID]bool) Owners {
	o := Owners{Forest: f, kept: map[*model.Node]bool{}, uid: os.Geteuid()}
	for _, members := range f.KeptJobs(kept) {
		for _, n := range members {
			o.kept[n] = true
		}
	}
	return o
}

// WhyItStays says why a process may not be taken however it grows, or returns "".
func (o Owners) WhyItStays(n *model.Node) string {
	switch {
	case n.Agent == nil:
		return "it belongs to no agent"
	case n.AsAgent() != nil || n.Wrapper:
		return "it is the agent itself"
	case n.Suspect():
		return "it is only a suspect, and may be your own"
	case n.Spared != nil:
		return "it is spared"
	case o.kept[n]:
		return "it is kept"
	case n.Asker:
		return "this agtree runs inside it"
	case n.Known && n.UID != o.uid:
		return "it is another user's"
	}
	return ""
}

// commandKey is the same for processes that were started together, and that may all be taken or must all stay.
type commandKey struct {
	job   proctable.ID
	group int
	stays string
}

// commandOf goes by the process group where it can, so that the workers of a shell that has exited still count as one.
func (o Owners) commandOf(n *model.Node) commandKey {
	key := commandKey{stays: o.WhyItStays(n)}
	switch job := n.Job(); {
	case n.Agent == nil:
		key.group = n.PGID
	case job.HasOwnGroup():
		key.group = job.PGID
	default:
		key.job = job.ID
	}
	return key
}
