package observe

import (
	"maps"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/roundrobin"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// hoards has what each member was last seen to hoard. A display goes through the members in laps, a few in each refresh.
type hoards struct {
	mutex sync.Mutex
	known map[proctable.ID]proctable.Hoard
	// lapBegan is on the boot clock. nextPID is where the lap goes on, or 0 between two laps.
	lapBegan time.Duration
	nextPID  int
}

// Hoards returns those of the members that hold anything. A display begins to read them again only once in lapEvery.
func (o *Observer) Hoards(f *model.Forest, lapEvery time.Duration) map[proctable.ID]proctable.Hoard {
	h := &o.hoards
	h.mutex.Lock()
	defer h.mutex.Unlock()
	isFirst := h.known == nil
	if isFirst {
		h.known = map[proctable.ID]proctable.Hoard{}
	}
	switch {
	case f.Foreign:
		return nil
	case !f.Refreshed:
		h.read(f, o.descriptors, 1, len(f.Processes))
	case isFirst: // the first frame does not wait for them
	case h.nextPID != 0:
		h.nextPID = h.read(f, o.descriptors, h.nextPID, roundrobin.PerRound)
	case h.lapBegan == 0 || f.Now-h.lapBegan >= lapEvery:
		h.lapBegan = f.Now
		h.nextPID = h.read(f, o.descriptors, 1, roundrobin.PerRound)
	}
	maps.DeleteFunc(h.known, func(id proctable.ID, _ proctable.Hoard) bool { return f.Lookup(id) == nil })
	return maps.Clone(h.known)
}

// read reads at most so many members from a pid on. It returns the pid of the next, or 0.
func (h *hoards) read(f *model.Forest, descriptors *proctable.Descriptors, from, most int) (next int) {
	for n := range f.All() {
		if n.PID < from || n.Agent == nil || n.Spared != nil || n.Zombie() {
			continue
		}
		if isFleeting(f, n) {
			continue
		}
		if most == 0 {
			return n.PID
		}
		most--
		if hoard := descriptors.Hoard(f.Snapshot, n.Process); hoard.IsEmpty() {
			delete(h.known, n.ID)
		} else {
			h.known[n.ID] = hoard
		}
	}
	return 0
}

// Hoard reads what any one process holds now.
func (o *Observer) Hoard(f *model.Forest, n *model.Node) proctable.Hoard {
	if f.Foreign {
		return proctable.Hoard{}
	}
	return o.descriptors.Hoard(f.Snapshot, n.Process)
}

// FreedOnDisk notes the deleted files that some processes of a fresh look have open. The function that it returns
// says how much of their room has been freed since. That is nil if they are too small to speak of.
func (o *Observer) FreedOnDisk(f *model.Forest, of []*model.Node) func() int64 {
	const least = 1 << 20
	var files []proctable.File
	var size int64
	for _, n := range of {
		for _, file := range o.descriptors.Holdings(f.Snapshot, n.Process).DeletedFiles() {
			files, size = append(files, file), size+file.Bytes
		}
	}
	if size < least {
		return nil
	}
	return func() int64 { return proctable.FreedOnDisk(f.Snapshot, files) }
}
