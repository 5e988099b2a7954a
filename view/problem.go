package view

import (
	"slices"

	"github.com/agtree/agtree/internal/text"
)

// Problem is one thing that is wrong with a job or an agent. A job can have several.
type Problem struct {
	// Kind is what follows is: in a filter.
	Kind string `json:"kind"`
	// Summary is one sentence, which starts with the command. Brief is a few words that hold no argument.
	Summary string `json:"summary"`
	Brief   string `json:"brief"`
	// Host is set in a listing of several.
	Host string `json:"host,omitempty"`
	// Processes are all of the job's, or just the core if the problem is the agent's own. Tops are those that the others hang from.
	Processes []ID `json:"processes"`
	Tops      []ID `json:"tops"`
	// Container is the id of the one that it is about.
	Container string `json:"container,omitempty"`
	// Agent is the one that it is of, running or gone, if that is known.
	Agent ID `json:"agent,omitzero"`
	// Memory and Ports are what a stop would free. Disk is the size of the files that it hoards.
	Memory       int64 `json:"mem_bytes"`
	MemEstimated bool  `json:"mem_estimated,omitempty"`
	Ports        []int `json:"ports,omitempty"`
	Disk         int64 `json:"disk_bytes,omitempty"`
	// Shortage is what a runaway causes.
	Shortage *Shortage `json:"shortage,omitempty"`
	// Safe means that it can be stopped without asking anybody.
	Safe bool `json:"safe"`
}

// Rows returns the identities of its processes, or that of its container's row.
func (p *Problem) Rows() []ID {
	if p.Container != "" {
		return []ID{ContainerRowID(p.Container)}
	}
	return p.Processes
}

// TopRows is Rows for just the tops.
func (p *Problem) TopRows() []ID {
	if p.Container != "" {
		return p.Rows()
	}
	return p.Tops
}

// IsAgentsOwn reports whether it is about an agent itself, and not about a job.
func (p *Problem) IsAgentsOwn() bool { return slices.Contains(p.Tops, p.Agent) }

// Targets returns what names all of it in a request.
func (p *Problem) Targets() (targets []string) {
	if p.Container != "" {
		return []string{ContainerPrefix + p.Container}
	}
	for _, id := range p.Tops {
		targets = append(targets, id.String())
	}
	return targets
}

// Findings is what `agtree clean` goes by.
type Findings struct {
	Problems []*Problem `json:"problems"`
	// Notes say what could not be seen, and what is wrong that no stop can mend.
	Notes []string `json:"notes"`
}

// ProblemIndex finds the problems that a row shows. The zero value has none.
type ProblemIndex struct {
	byTop, byAgent map[ID][]*Problem
}

// IndexProblems indexes those of a listing.
func IndexProblems(l *Listing) ProblemIndex {
	x := ProblemIndex{map[ID][]*Problem{}, map[ID][]*Problem{}}
	for _, p := range l.Problems {
		for _, top := range p.TopRows() {
			x.byTop[top] = append(x.byTop[top], p)
		}
		x.byAgent[p.Agent] = append(x.byAgent[p.Agent], p)
	}
	return x
}

// OfJob returns the problems of which a process is a top.
func (x ProblemIndex) OfJob(top ID) []*Problem { return x.byTop[top] }

// OfAgent returns an agent's own problems, and those of its jobs.
func (x ProblemIndex) OfAgent(core ID) []*Problem { return x.byAgent[core] }

// ProblemTags returns a tag for each problem that its row does not tell of already. Of many, there is one tag that counts them.
func ProblemTags(problems []*Problem) (tags []Tag) {
	const most = 2
	problems = WithoutOwnWords(problems)
	for _, p := range problems {
		if each := tag(Bad, p.Brief); len(tags) <= most && !slices.Contains(tags, each) {
			tags = append(tags, each)
		}
	}
	if len(tags) > most {
		return []Tag{tag(Bad, text.Count(len(problems), "problem"))}
	}
	return tags
}

// ProblemRunaway is the kind of problem that cannot wait.
const ProblemRunaway = "runaway"

// Runaway returns the first of a listing's runaways, or nil.
func (l *Listing) Runaway() *Problem {
	if len(l.Problems) > 0 && l.Problems[0].Kind == ProblemRunaway && len(l.Problems[0].Tops) > 0 {
		return l.Problems[0]
	}
	return nil
}

// These kinds of problem are states too.
const (
	ProblemLeftover  = "leftover"
	ProblemAbandoned = "abandoned"
)

// WithoutOwnWords leaves out those kinds, of which rows, counts and events tell anyway.
func WithoutOwnWords(problems []*Problem) []*Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p *Problem) bool {
		return p.Kind == ProblemLeftover || p.Kind == ProblemAbandoned
	})
}

// IsWaste is false for a problem of an agent that is still in use, such as being outdated.
func (p *Problem) IsWaste() bool { return !p.IsAgentsOwn() || p.Kind == ProblemAbandoned }

// Wasted returns the memory that stopping some problems would free. A job that has several counts once.
func Wasted(problems []*Problem) (memory int64) {
	counted := map[ID]bool{}
	for _, p := range problems {
		if tops := p.TopRows(); p.IsWaste() && len(tops) > 0 && !counted[tops[0]] {
			counted[tops[0]] = true
			memory += p.Memory
		}
	}
	return memory
}
