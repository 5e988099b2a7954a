package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// marking is what one process's environment says of one kind of agent.
type marking struct {
	kind    *catalog.Kind
	pid     int
	session string
	// kindOnly is a marker that names no agent in particular.
	kindOnly bool
}

func (m marking) namesOne() bool { return m.pid != 0 || m.session != "" }

// environment is all that markings depend on. Siblings mostly share one.
type environment struct {
	markers   proctable.Vars
	namespace uint64
}

// markerRules finds the agents that processes' environments name.
type markerRules struct {
	*registry
	// outside are the markers that came into this PID namespace from another.
	outside []proctable.Vars
	// known has what each environment says. latest is the one that was last asked about, and found what that says.
	known  map[environment][]marking
	latest environment
	found  []marking
}

func newMarkerRules(r *registry, outside []proctable.Vars) *markerRules {
	return &markerRules{registry: r, outside: outside, known: map[environment][]marking{}}
}

// markersFromOutside returns those of the processes that entered this PID namespace from another.
func (f *Forest) markersFromOutside() (outside []proctable.Vars) {
	for n := range f.All() {
		if n.PPID == 0 && n.Markers != "" {
			outside = append(outside, n.Markers)
		}
	}
	return outside
}

func (r *markerRules) markingsOf(n *Node) []marking {
	if n.Markers == "" {
		return nil
	}
	key := environment{n.Markers, n.Namespace}
	if key == r.latest {
		return r.found
	}
	found, isKnown := r.known[key]
	if !isKnown {
		found = r.parseMarkings(n)
		r.known[key] = found
	}
	r.latest, r.found = key, found
	return found
}

func (r *markerRules) markingOf(n *Node, kind *catalog.Kind) marking {
	for _, m := range r.markingsOf(n) {
		if m.kind == kind {
			return m
		}
	}
	return marking{}
}

func (r *markerRules) parseMarkings(n *Node) (found []marking) {
	for _, k := range r.catalog.KindsSetting(n.Markers) {
		m := marking{kind: k, session: r.value(n, k.SessionMarkers), kindOnly: r.value(n, k.KindMarkers) != ""}
		pid, err := strconv.ParseInt(r.value(n, k.PIDMarkers), 10, 32)
		if err == nil && pid > 0 && !r.isInOtherNamespace(n) { // where a pid means something else
			m.pid = int(pid)
		}
		if m != (marking{kind: k}) {
			found = append(found, m)
		}
	}
	return slices.DeleteFunc(slices.Clone(found), func(m marking) bool { return slices.ContainsFunc(found, m.isBorrowedBy) })
}

// value returns that of the first of some markers that a process has. Each is a NAME, or a NAME=VALUE that must fit.
func (r *markerRules) value(n *Node, markers []string) string {
	for _, marker := range markers {
		name, wanted, isExact := strings.Cut(marker, "=")
		value := n.Markers.Get(name)
		if value == "" || (isExact && value != wanted) {
			continue
		}
		if !slices.ContainsFunc(r.outside, func(outside proctable.Vars) bool { return outside.Get(name) == value }) {
			return value
		}
	}
	return ""
}

// isBorrowedBy is for the marker of one kind that a fork of it still sets.
func (m marking) isBorrowedBy(fork marking) bool {
	isSetByFork := func(marker string) bool { return slices.Contains(fork.kind.AlsoSets, marker) }
	return !m.namesOne() && slices.ContainsFunc(m.kind.KindMarkers, isSetByFork)
}
