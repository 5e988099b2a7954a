package present

import (
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// containers returns an agent's own, and the memory of those that are proven and not counted as its processes already.
func (p *Presenter) containers(a *model.Agent) (list []*view.Container, memory int64) {
	list = []*view.Container{}
	for _, c := range a.Containers {
		shown := c.View(proctable.UserName(c.UID))
		shown.Host = p.Host
		if active := p.activityOf(c).Last; active > 0 {
			shown.QuietSince = view.At(p.woke.Add(active))
		}
		list = append(list, shown)
		isCounted := c.Monitor != nil && c.Monitor.Agent != nil
		if !c.Suspect() && !isCounted {
			memory += c.Usage.Memory
		}
	}
	return list, memory
}

func (s Look) activityOf(c *model.Container) Activity {
	if s.Activity == nil {
		return Activity{}
	}
	return s.Activity(view.ContainerRowID(c.ID))
}

// WhyContainer explains a container as Why does a process.
func WhyContainer(s Look, c *model.Container) *view.Why {
	shown, activity := c.View(proctable.UserName(c.UID)), s.activityOf(c)
	if activity.Last > 0 {
		shown.QuietSince = view.At(s.Wall.Add(activity.Last - s.Awake))
	}
	return &view.Why{
		Schema: view.Schema, Process: shown.Row(), Agent: new(Owner(c.Agent)), NotQuiet: activity.Because,
		FreeWith: "agtree stop " + view.ContainerPrefix + c.ID[:12], Others: []view.ID{},
	}
}
