package watch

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
	part.Processes, part.Restricted = nil, ""
	for i := range whole.Processes {
		p := &whole.Processes[i]
		if parent := whole.Find(p.PPID); marked(p, marker) || p.Zombie() && parent != nil && marked(parent, marker) {
			part.Processes = append(part.Processes, *p)
		}
	}
	return &part
}
