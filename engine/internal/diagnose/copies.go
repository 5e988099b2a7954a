package diagnose

import (
	"slices"
	"strings"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view/problems"
)

// likeness is what the copies of one service share.
type likeness struct {
	agent *model.Agent
	// A launcher such as npm drops flags from its title, so the arguments of the worker count too.
	launcher, worker string
	// Two servers of one kind may differ only in a token.
	environment uint64
	folder      string
}

// noteCopies marks the services of which their agent has a newer copy for each of its conversations.
func (g *Jobs) noteCopies() {
	copies := map[likeness][]*job{}
	for _, j := range g.all {
		if j.Role == problems.Service && !j.hostsAgent && !j.agent.IsOwnHelper(j.top()) {
			like := g.likenessOf(j)
			copies[like] = append(copies[like], j)
		}
	}
	for like, alike := range copies {
		if len(alike) == 1 {
			continue
		}
		slices.SortFunc(alike, func(a, b *job) int { return a.top().ID.Compare(b.top().ID) })
		needed := min(g.Conversations(like.agent), len(alike))
		for _, j := range alike[:len(alike)-needed] {
			j.IsOlderCopy, j.CopyOf = true, alike[len(alike)-1].top().ID
		}
	}
}

func (g *Jobs) likenessOf(j *job) likeness {
	return likeness{
		agent: j.agent, launcher: strings.Join(j.top().Argv, "\x00"), worker: strings.Join(j.worker.Argv, "\x00"),
		environment: j.top().EnvironSum, folder: g.Observer.Folder(j.top()),
	}
}
