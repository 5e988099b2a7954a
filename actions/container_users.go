package actions

import (
	"fmt"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
)

// usersOf names the clients and the containers that stay, and would be cut off by the end of a container.
func (p *Plan) usersOf(c *model.Container) (users []string) {
	for _, client := range p.forest.ClientsOf(c) {
		if client != c.Client && !p.scope.takes(client) {
			users = append(users, named(client))
		}
	}
	for _, joiner := range p.forest.JoinersOf(c) {
		if p.leaves(joiner) {
			users = append(users, namedContainer(joiner))
		}
	}
	return users
}

// hasExecThatStays reports whether more commands run in a container from outside than the plan takes clients of.
// That includes an editor's, which talks to the engine by itself.
func (p *Plan) hasExecThatStays(c *model.Container) bool {
	ending := 0
	for _, client := range p.forest.ClientsOf(c) {
		if p.scope.takes(client) && p.forest.ExecTarget(client) == c {
			ending++
		}
	}
	return c.Usage.Execs > ending
}

// cautionOfContainerUsers names all that stays, and that the end of the plan's containers would break.
func (p *planner) cautionOfContainerUsers() {
	for _, c := range p.containersToStop {
		if users := p.usersOf(c); len(users) > 0 {
			p.caution(namedContainer(c) + " is in use by " + text.Some(users))
		}
		for _, client := range p.forest.ClientsOf(c) {
			if left := p.leftBehindBy(client); aborts(client) && !p.scope.takes(client) && len(left) > 0 {
				p.caution(fmt.Sprintf("%s stops %s when %s ends", named(client), text.Some(left), namedContainer(c)))
			}
		}
	}
}

// aborts reports whether a client answers the end of one of its containers by stopping the rest, and exits.
func aborts(client *model.Node) bool {
	command := model.ClientCommand(client.Process)
	return command != nil && command.Aborts()
}
