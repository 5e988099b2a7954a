package actions

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// explainAbsence adds what else the user may have meant by a pid that nobody has.
func (t Target) explainAbsence(f *model.Forest, ports map[proctable.ID][]int) error {
	absent := t.absent(f.Restricted)
	if offer := t.offerLeftovers(f, absent); offer != nil {
		return offer
	}
	if other := t.AsPort(f, ports); other != "" && errors.Is(absent, view.ErrNotFound) {
		return view.NotFound("no process has pid %d, but %s", t.id.PID, other)
	}
	return absent
}

// goneAgents returns those with leftovers that had this pid or identity.
func (t Target) goneAgents(f *model.Forest) []*model.Agent {
	return slices.DeleteFunc(slices.Clone(f.Leftovers), func(a *model.Agent) bool { return !t.namesGone(a) })
}

func (t Target) namesGone(a *model.Agent) bool {
	if !t.hasStart {
		return a.ID.PID == t.id.PID || a.TopPID == t.id.PID
	}
	wasNeverSeen := a.ID.Start == 0
	return a.ID == t.id || (wasNeverSeen && a.ID.PID == t.id.PID)
}

func (t Target) leftovers(f *model.Forest) (tops []*model.Node, err error) {
	for _, a := range t.goneAgents(f) {
		tops = append(tops, a.Detached...)
	}
	if len(t.goneAgents(f)) == 0 {
		return nil, view.NotFound("no agent that had pid %d has left anything; `agtree ls` shows all leftovers", t.id.PID)
	}
	return tops, nil
}

// offerLeftovers returns nil unless the target is an agent that has crashed.
func (t Target) offerLeftovers(f *model.Forest, cause error) *view.Offer {
	gone, count := t.goneAgents(f), 0
	for _, a := range gone {
		count += len(a.Containers)
		for range a.Members() {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	fact := fmt.Sprintf("%s %d has exited, but has %s", text.Clean(gone[0].Title()), t.id.PID, text.Count(count, "leftover"))
	return &view.Offer{Cause: cause, Fact: fact, Target: view.LeftoversPrefix + strconv.Itoa(t.id.PID)}
}

// AsPort says which agent's process listens on a bare number, if one does and that is not its pid; or "".
func (t Target) AsPort(f *model.Forest, ports map[proctable.ID][]int) string {
	if !t.CouldBePort() {
		return ""
	}
	holders, _ := Target{port: t.id.PID}.holders(f, ports)
	for _, n := range holders {
		if n.Agent != nil && n.PID != t.id.PID {
			return fmt.Sprintf("%s listens on port %d; for that, write :%[2]d", named(n), t.id.PID)
		}
	}
	return ""
}

// checkAmbiguity refuses to take a stranger for a number that is an agent's port too. For a member it only says so.
func (p *planner) checkAmbiguity(t Target, n *model.Node) error {
	other := t.AsPort(p.forest, p.ports)
	if other == "" {
		return nil
	}
	if n.Agent == nil {
		const format = "%d is ambiguous: %s. It is also the pid of %s, which belongs to no agent; for that, write %s"
		return view.Refuse(format, n.PID, other, n.Program(), n.ID)
	}
	p.remark(fmt.Sprintf("%d is taken as a pid, but %s", n.PID, other))
	return nil
}
