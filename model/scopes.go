package model

import (
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Scope is the cgroup that `agtree limit` has put an agent in.
type Scope struct {
	Agent  proctable.ID
	PIDs   []int
	Limits view.Limits
}

func (f *Forest) noteLimits() {
	for i, scope := range f.Scopes {
		if core := f.Lookup(scope.Agent); core != nil && core.isAgent {
			core.Agent.Limits = &f.Scopes[i].Limits
		}
	}
}
