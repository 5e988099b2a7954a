package actions

import (
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// guardForest refuses where no signal may be sent at all.
func guardForest(f *model.Forest, readOnly bool) error {
	switch {
	case readOnly:
		return view.Refuse("agtree is read-only")
	case f.Foreign:
		return view.Refuse("/proc belongs to another PID namespace, so its pids are not ours to signal; mount a procfs for this one")
	}
	return nil
}

// guardNode refuses a process that must never be signalled.
func guardNode(f *model.Forest, n *model.Node) error {
	switch {
	case n.PID == 1:
		return view.Refuse("pid 1 is init, and everything ends with it")
	case n.Kernel:
		return view.Refuse("pid %d (%s) is a kernel thread", n.PID, n.Name)
	case n.PID == f.Self:
		return view.Refuse("this agtree (pid %d) runs inside the target; run it from another terminal", n.PID)
	case n.Asker:
		return view.Refuse("this agtree runs inside pid %d (%s); run it from another terminal", n.PID, n.Program())
	}
	return nil
}

// guardPort refuses a port whose holder others rely on.
func guardPort(port int, holder *model.Node) error {
	if why := holder.WhySpared(); why != "" && !holder.IsNeeded() {
		return view.Refuse("port %d is held by %s, which is spared as %s; name its pid to stop it", port, holder.Label(), why)
	}
	return nil
}
