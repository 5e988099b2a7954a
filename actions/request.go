package actions

import (
	"errors"
	"slices"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// Request is what the user asked to stop.
type Request struct {
	Targets []Target
	// Leftovers adds all of the caller's own leftovers.
	Leftovers bool
	// Suspects takes suspects too.
	Suspects bool
	ReadOnly bool
	// SkipGone passes over the targets that have exited, unless that is all of them.
	SkipGone bool
	// Unattended is for a rule, which has nobody to read a caution.
	Unattended bool
	Use

	// Leave are left running, with all below them, wherever a target leads to them.
	Leave []proctable.ID
	// SpareAgents leaves every running agent.
	SpareAgents bool
	// Title, if set, names the request in place of its targets.
	Title string
	// Remark, if set, says what a filter had to pass over.
	Remark string

	// absent are the errors of the pid files that SkipGone has passed over.
	absent []error
}

// HasAbsent reports whether a pid file was passed over, so that having no target does not mean that none was given.
func (r Request) HasAbsent() bool { return len(r.absent) > 0 }

// ParseRequest reads the targets and pid files of a request.
func ParseRequest(written view.Request) (Request, error) {
	r := Request{
		Leftovers: written.Leftovers, Suspects: written.Suspects, SkipGone: written.SkipGone,
		Leave: written.Leave, SpareAgents: written.SpareAgents, Unattended: written.Unattended,
	}
	for i, text := range slices.Concat(written.Targets, written.PIDFiles) {
		parse := ParseTarget
		if i >= len(written.Targets) {
			parse = ReadPIDFile
		}
		switch t, err := parse(text); {
		case r.SkipGone && errors.Is(err, view.ErrNotFound) && len(written.Targets)+len(written.PIDFiles) > 1:
			r.absent = append(r.absent, err)
		case err != nil:
			return r, err
		default:
			r.Targets = append(r.Targets, t)
		}
	}
	return r, nil
}

// Picking returns the request for what a filter has selected. Of another request it keeps only what may be done.
func (r Request) Picking(where filter.Filter, selection filter.Selection, title string) Request {
	picked := Request{
		Suspects: r.Suspects, ReadOnly: r.ReadOnly, Unattended: r.Unattended, Use: r.Use,
		SkipGone: true, Title: title, Leave: selection.LeftIDs(), SpareAgents: !where.NamesAgents(),
	}
	named := map[int]bool{}
	for _, t := range r.Targets {
		named[t.id.PID] = true
	}
	byPort := slices.ContainsFunc(r.Targets, Target.IsPort)
	for _, taken := range selection.Take {
		if taken.Container != nil {
			picked.Targets = append(picked.Targets, Container(taken.Container.ID))
			continue
		}
		t := Identity(taken.ID)
		t.onlyMatches = !named[taken.PID] && !byPort && !where.AsksForByName(taken)
		picked.Targets = append(picked.Targets, t)
	}
	return picked
}
