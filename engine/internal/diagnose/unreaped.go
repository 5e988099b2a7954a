package diagnose

import (
	"fmt"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Unreaped tells of the zombies that pid 1 leaves lying, or returns nil. A real init may only not have woken yet, so it looks again.
func Unreaped(f *model.Forest) (_ *view.Unreaped, ofNoAgent int) {
	init := f.Node(1)
	if init == nil || f.Foreign {
		return nil, 0
	}
	var zombies []*model.Node
	for _, child := range init.Children {
		if child.Zombie() && child.Tracer <= 0 {
			zombies = append(zombies, child)
		}
	}
	if len(zombies) == 0 || !sleepsBeside(zombies[0]) {
		return nil, 0
	}
	if init.Agent == nil {
		ofNoAgent = len(zombies)
	}
	const format = "pid 1 is %s, which has not reaped %s. They go only when it ends; `docker run --init` starts a container that reaps them"
	return &view.Unreaped{Count: len(zombies), Reason: fmt.Sprintf(format, init.Program(), text.Count(len(zombies), "zombie"))}, ofNoAgent
}

// sleepsBeside reports whether pid 1 is asleep, and a zombie of its still there after that.
func sleepsBeside(zombie *model.Node) bool {
	if init, err := proctable.Read(1); err != nil || init.State != 'S' {
		return false
	}
	now, err := proctable.Read(zombie.PID)
	return err == nil && now.ID == zombie.ID
}
