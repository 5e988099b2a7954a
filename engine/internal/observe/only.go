package observe

import (
	"strings"

	"github.com/agtree/agtree/proctable"
)

func markerName(marker string) string {
	name, _, _ := strings.Cut(marker, "=")
	return name
}

func marked(p *proctable.Process, marker string) bool {
	name := markerName(marker)
	return name+"="+p.Markers.Get(name) == marker
}

// only returns the table as if it held just the marked processes and their
// zombies, which have no environment to show.
func only(whole *proctable.Snapshot, marker string, dress func(*proctable.Process)) *proctable.Snapshot {
	part := *whole
	part.Processes = nil
	part.Restricted, part.Churn = "", false
	for _, p := range whole.Processes {
		parent := whole.Find(p.PPID)
		hasMarkedParent := parent != nil && marked(parent, marker)
		if !hasMarkedParent {
			p.PPID = 1 // with its parent hidden, it would be unsure
		}
		if !marked(&p, marker) && (!hasMarkedParent || !p.Zombie()) {
			continue
		}
		part.Processes = append(part.Processes, p)
		if dress != nil {
			dress(&part.Processes[len(part.Processes)-1])
		}
	}
	return &part
}
