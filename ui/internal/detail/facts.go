package detail

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

// sheet gathers what the kernel and the agent say of a row.
type sheet struct {
	*state.State
	row *rows.Row
	// isFull is for the page, which has room for more.
	isFull bool
	facts  []draw.Paragraph
}

func factsOf(s *state.State, r *rows.Row, isFull bool) []draw.Paragraph {
	sh := &sheet{State: s, row: r, isFull: isFull}
	switch {
	case r.Kind == rows.Thread:
		sh.addThread()
	case r.Kind == rows.Run:
		sh.addRun()
	case r.Kind == rows.Group:
		sh.field("total", rows.TotalInWords(r.Total))
	case r.Process == nil:
		sh.addPort()
	case r.Process.Container != nil:
		sh.addContainer(r.Process.Container)
	default:
		sh.addProcess()
	}
	return sh.facts
}

// field leaves out one that has no value.
func (sh *sheet) field(label, value string) { sh.styledField(sh.Theme.Plain, label, value) }

func (sh *sheet) styledField(st draw.Style, label, value string) {
	if value != "" {
		sh.facts = append(sh.facts, st.Field(label, value))
	}
}

func (sh *sheet) addThread() {
	thread, console := sh.row.Thread, "unknown"
	if thread.Paired != "" {
		console = fmt.Sprintf("pid %d, paired by %s", thread.Console.PID, thread.Paired)
	}
	sh.field("thread", thread.ID)
	sh.field("name", thread.Name)
	sh.field("folder", text.Path(thread.Cwd, sh.Home))
	sh.field("console", console)
	sh.field("total", rows.TotalInWords(sh.row.Total))
}

func (sh *sheet) addRun() {
	const mostServices = 6
	r := sh.row
	if r.IsServices() {
		for _, service := range r.Below[:min(len(r.Below), mostServices)] {
			sh.field(text.Size(service.Total.Memory), text.WithoutVendorPaths(service.Process.Command))
		}
	} else {
		sh.field("command", text.WithoutVendorPaths(r.RunLabel()))
	}
	sh.field("total", rows.TotalInWords(r.Total)+"; "+sh.Key(keymap.Unfold)+" lists them")
}

func (sh *sheet) addContainer(c *view.Container) {
	sh.field("image", c.Image)
	sh.field("id", fmt.Sprintf("%.12s", c.ID))
	sh.styledField(sh.Theme.Port, "ports", text.Ports(c.Ports))
}

func (sh *sheet) addPort() {
	if sh.row.Kind == rows.Port {
		sh.field("address", strings.Join(sh.row.Listener.Addresses, ", "))
		sh.field("clients", strings.Join(sh.row.Listener.Clients, ", "))
	}
}

func (sh *sheet) addProcess() {
	r, p := sh.row, sh.row.Process
	if !r.IsAgent() || sh.isFull {
		sh.field("command", text.WithoutVendorPaths(p.Command))
	}
	if worker := r.Worker(); worker != p {
		sh.field("runs", fmt.Sprintf("%s, pid %d", text.WithoutVendorPaths(worker.Command), worker.PID))
	}
	sh.addPort()
	if r.IsAgent() {
		sh.addAgent(r.Agent)
	}
	sh.field("host", p.Host)
	sh.field("pid", fmt.Sprintf("%d, parent %d, started %s ago", p.PID, p.PPID, text.Age(sh.Age(p))))
	if sh.isFull {
		sh.field("group", fmt.Sprintf("%d, session %d", p.PGID, p.SID))
	}
	if sh.HasSeveralUsers || sh.isFull {
		sh.field("user", p.User)
	}
	if !r.IsGhost && !p.Zombie() {
		sh.addActivity()
	}
}

func (sh *sheet) addAgent(a *view.Agent) {
	sh.field("name", a.Name)
	sh.field("folder", text.Path(a.Cwd, sh.Home))
	sh.styledField(sh.Theme.Caution, "limit", strings.TrimPrefix(a.Limits.Summary(), "limit "))
	var launchers []string
	for _, launcher := range a.Processes[:a.Launchers] {
		words := strings.SplitN(text.WithoutVendorPaths(launcher.Command), " ", 3)
		launchers = append(launchers, strings.Join(words[:min(len(words), 2)], " ")+" "+strconv.Itoa(launcher.PID))
	}
	sh.field("via", strings.Join(launchers, ", "))
}

func (sh *sheet) addActivity() {
	r, detail := sh.row, cmp.Or(sh.Detail, &view.Detail{})
	if !r.IsAgent() && sh.Detail != nil {
		sh.field("folder", cmp.Or(text.Path(detail.Cwd, sh.Home), "unknown"))
	}
	if sh.isFull || detail.State != "sleeping" {
		sh.field("state", text.Join(", ", detail.State, countThreads(detail)))
	}
	sh.field("waits", waitsFor(sh.State))
	if since := r.Process.QuietSince; !since.IsZero() && sh.Listing.Time.Sub(since.Time) >= 2*sh.Interval {
		sh.field("quiet", "for "+text.Age(sh.Listing.Time.Sub(since.Time)))
	}
	switch ports := text.Ports(r.Worker().Ports); {
	case sh.Listing.On(r.Host()).PortsUnavailable:
		sh.styledField(sh.Theme.Muted, "ports", "unavailable")
	case r.IsAgent() && ports != "":
		sh.styledField(sh.Theme.Muted, "ports", ports+", its own; no dev server")
	case r.Kind != rows.Port:
		sh.styledField(sh.Theme.Port, "ports", ports)
	}
	if users := r.Worker().InUseBy; len(users) > 0 && r.Kind != rows.Port {
		sh.field("in use", "by "+text.Some(users))
	}
	if r.Total.Running+r.Total.Zombies > 1 {
		sh.field("total", rows.TotalInWords(r.Total))
	}
}

func countThreads(d *view.Detail) string {
	if d.Threads <= 1 {
		return ""
	}
	return text.Count(d.Threads, "thread")
}

func waitsFor(s *state.State) string {
	if s.Detail == nil || s.Detail.Waits == nil {
		return ""
	}
	return "for " + s.Detail.Waits.For
}

// titleOf names a row in a border.
func titleOf(s *state.State, r *rows.Row) []draw.Span {
	title := ""
	switch {
	case r.IsAgent():
		return rows.OwnerName(s, r)
	case r.Kind == rows.Story:
		return rows.Place(s, r.Span.Title, r.Span.Cwd, view.Checkout{})
	case r.Kind == rows.Thread:
		title = "thread " + view.ShortThread(r.Thread.ID)
	case r.Kind == rows.Group || r.IsServices():
		title = r.Label
	case r.Process == nil:
		title = "port " + strconv.Itoa(r.Listener.Port)
	default:
		title = r.Worker().Program
	}
	return []draw.Span{s.Theme.Title.Of(title)}
}
