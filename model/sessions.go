package model

import (
	"slices"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// takeStatus also finds the session ids that name an agent: those in its status files, and those that it gave to its children.
func (a *Agent) takeStatus(status Status) {
	a.status = status
	a.Says, a.StopWith = status.Says, status.StopWith
	if !a.Shared { // a daemon's folder is that of whoever started it
		a.Cwd = status.Cwd
	}
	for _, session := range slices.Concat(a.status.HookedSessions, a.status.Sessions) {
		a.addSession(session)
	}
	var last proctable.Vars
	for _, child := range a.Core.Children {
		if child.Markers == last {
			continue
		}
		last = child.Markers
		for _, marker := range a.spec.SessionMarkers {
			if session := child.Markers.Get(marker); session != a.Core.Markers.Get(marker) {
				a.addSession(session)
			}
		}
	}
	a.hasOwnSession = len(a.sessions) > 0
	for n := a.Core; a.Keeper != nil && n != nil && n.Agent == a; n = n.Parent {
		if n.isKeeper() { // AGTREE_RUN holds the front's identity
			a.addSession(n.Argv[1])
		} else if n.holdsOrphans() {
			a.addSession(n.ID.String())
		}
	}
}

func (a *Agent) addSession(session string) {
	if session != "" && !slices.Contains(a.sessions, session) {
		a.sessions = append(a.sessions, session)
	}
}

// takeFolderTurns gives the turn start of a folder to the agent that is alone of its kind there.
func (f *Forest) takeFolderTurns() {
	type place struct {
		kind *catalog.Kind
		cwd  string
	}
	count := map[place]int{}
	for _, a := range f.Agents {
		count[place{a.spec, a.Cwd}]++
	}
	for _, a := range f.Agents {
		if count[place{a.spec, a.Cwd}] == 1 {
			a.status.Turn = a.status.Turn.Later(a.status.FolderTurn)
		}
	}
}
