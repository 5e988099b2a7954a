package observe

import (
	"slices"

	"github.com/agtree/agtree/engine/git"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Folders returns the folder of each leftover tree whose agent's is unknown, and where in git every folder is.
func (o *Observer) Folders(f *model.Forest) (own map[proctable.ID]string, places map[string]git.Place) {
	var folders []string
	own = map[proctable.ID]string{}
	for _, a := range slices.Concat(f.Agents, f.Leftovers, f.Strays) {
		folders = append(folders, a.Cwd)
		for _, t := range a.Threads {
			folders = append(folders, t.Cwd)
		}
		if a.Core != nil || a.Cwd != "" || f.Foreign {
			continue
		}
		for _, n := range a.Detached {
			own[n.ID] = o.places.of(n.Process).Cwd
			folders = append(folders, own[n.ID])
		}
	}
	if o.Repos == nil {
		return own, o.repos.Places(folders, !f.Refreshed)
	}
	places = map[string]git.Place{}
	for _, folder := range folders {
		project, branch := o.Repos(folder)
		places[folder] = git.Place{Project: project, Branch: branch}
	}
	return own, places
}
