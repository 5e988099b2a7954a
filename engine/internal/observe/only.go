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
func only(whole *proctable.Snapshot, marker string) *proctable.Snapshot {
	part := *whole
	part.Processes, part.Restricted, part.Churn = nil, "", false
	for i := range whole.Processes {
		p := &whole.Processes[i]
		parent := whole.Find(p.PPID)
		if below := parent != nil && marked(parent, marker); below && p.Zombie() || marked(p, marker) {
			if part.Processes = append(part.Processes, *p); !below {
				part.Processes[len(part.Processes)-1].PPID = 1 // with its parent hidden, it would be unsure
			}
		}
	}
	return &part
}
