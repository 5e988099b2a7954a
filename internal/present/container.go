package present

import (
	"github.com/agtree/agtree/internal/users"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// Container returns the view of one.
func Container(c *model.Container) *view.Container {
	return &view.Container{
		ID: c.ID, Name: c.Name, Image: c.Image, Evidence: c.Evidence.String(), Reason: c.Why(), Ports: append([]int{}, c.Ports...), Memory: c.Memory,
		Mark: view.Mark(c.Mark.String()), Started: view.At(c.Started), User: users.Name(c.UID), Thread: c.Thread, Spared: c.SparedAs != "", SparedAs: c.SparedAs,
	}
}

// containers returns an agent's own, and the memory of those that are proven and not counted as its processes already.
func containers(a *model.Agent, host string) (list []*view.Container, memory int64) {
	list = []*view.Container{}
	for _, c := range a.Containers {
		shown := Container(c)
		if shown.Host, list = host, append(list, shown); !c.Suspect() && (c.Monitor == nil || c.Monitor.Agent == nil) {
			memory += c.Memory
		}
	}
	return list, memory
}

// WhyContainer explains a container as Why does a process.
func WhyContainer(c *model.Container) *view.Why {
	shown := Container(c)
	return &view.Why{Schema: view.Schema, Process: shown.Row(), Agent: new(Owner(c.Agent)), FreeWith: "agtree stop " + view.ContainerPrefix + c.ID[:12], Others: []view.ID{}}
}
