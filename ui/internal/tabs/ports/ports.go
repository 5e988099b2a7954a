// Package ports is the console's view of who listens on which TCP port, and who is connected to it.
package ports

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// titleLines is the lines above the first row: the border, and the titles of the columns.
const titleLines = 2

// Model is the view.
type Model struct {
	state *state.State
	list  rows.List
	maker rows.Maker
	// hidesOthers leaves out the ports of programs that are no agent's.
	hidesOthers bool
}

// New returns the view.
func New(s *state.State) *Model { return &Model{state: s} }

// List returns its rows.
func (m *Model) List() *rows.List { return &m.list }

// Query says what its listings must hold.
func (m *Model) Query() view.Query { return view.Query{All: !m.hidesOthers, Listeners: true} }

// Placement says where its detail pane goes.
func (m *Model) Placement() rows.Placement { return rows.Below }

// FirstLine is that of its first row.
func (m *Model) FirstLine(draw.Size) int { return titleLines }

// Act shows or hides the ports of other programs.
func (m *Model) Act(action keymap.Action) error {
	if action != keymap.All {
		return rows.ErrNotHere
	}
	m.hidesOthers = !m.hidesOthers
	m.list.Loosen()
	return nil
}

// Count returns how many rows the ports of agents and their leftovers have.
func Count(l *view.Listing) (count int) {
	add := func(processes []*view.Process) {
		for i, p := range processes {
			for _, port := range p.Ports {
				isInherited := func(above *view.Process) bool { return above.PID == p.PPID && slices.Contains(above.Ports, port) }
				if !slices.ContainsFunc(processes[:i], isInherited) {
					count++
				}
			}
		}
	}
	for _, a := range l.Agents {
		add(view.Rows(a.Containers))
		if !a.Nested {
			count += len(a.Core.Ports)
			add(a.Members())
		}
	}
	for _, g := range slices.Concat(l.Leftovers, l.Suspects) {
		add(g.Rows())
	}
	return count
}

// Rebuild makes its rows again: those of agents first, each part by its ports.
func (m *Model) Rebuild(size draw.Size) {
	var ours, others []*rows.Row
	for _, r := range m.allRows() {
		if r.IsMember() {
			ours = append(ours, r)
		} else if !m.hidesOthers {
			others = append(others, r)
		}
	}
	if len(others) > 0 && len(ours) > 0 {
		ours = append(ours, &rows.Row{Kind: rows.Gap})
	}
	if len(others) > 0 {
		ours = append(append(ours, &rows.Row{Kind: rows.Heading, Label: "Other programs", Below: others}), others...)
	}
	m.list.Replace(ours, size.Height-titleLines-1)
}

// allRows goes by the ports of processes, and adds what the listing tells of each. An older agtree on a far host tells nothing.
func (m *Model) allRows() (all []*rows.Row) {
	l, matched := m.state.Listing, m.state.Matches()
	told, published := map[rows.Key]view.Listener{}, map[rows.Key]bool{}
	for _, listener := range l.Listeners {
		told[keyOf(listener.Process, listener.Host, listener.Port)] = listener
	}
	for s := range filter.Subjects(l) {
		for _, port := range s.Ports {
			if s.Container != nil {
				published[keyOf(view.ID{}, s.Host, port)] = true
			}
			isInherited := s.Parent != nil && slices.Contains(s.Parent.Ports, port)
			if !isInherited && (matched == nil || matched[s.ID]) {
				all = append(all, m.rowOf(s, port, told))
			}
		}
	}
	for key, listener := range told {
		if key.ID == (view.ID{}) && matched == nil {
			all = append(all, &rows.Row{Kind: rows.Port, Key: key, About: &rows.About{Listener: listener}})
		}
	}
	all = slices.DeleteFunc(all, func(r *rows.Row) bool { // the engine's proxy for a container that has a row of its own
		return !r.IsMember() && published[keyOf(view.ID{}, r.Listener.Host, r.Listener.Port)]
	})
	slices.SortFunc(all, func(a, b *rows.Row) int { return cmp.Or(a.Listener.Port-b.Listener.Port, a.Key.Compare(b.Key)) })
	return all
}

func keyOf(holder view.ID, host string, port int) rows.Key {
	return rows.Key{ID: holder, Name: host + ":" + strconv.Itoa(port)}
}

func (m *Model) rowOf(s *filter.Subject, port int, told map[rows.Key]view.Listener) *rows.Row {
	r := m.maker.Of(s.Process, rows.Owner{Agent: s.Agent, Gone: s.Group})
	r.Kind, r.Key = rows.Port, keyOf(s.ID, s.Host, port)
	listener, isTold := told[r.Key]
	if !isTold {
		listener = view.Listener{Process: s.ID, Host: s.Host, Port: port, Clients: s.InUseBy}
	}
	r.About = &rows.About{Listener: listener}
	for job := s; job != nil && len(r.Problems) == 0 && !job.IsAgent(); job = job.Parent {
		r.Problems = m.state.Problems.OfJob(job.ID)
	}
	return r
}

// grid is the widths of the columns. One that does not fit has 0.
type grid struct{ port, host, address, command, owner, work, pid, clients int }

func (m *Model) grid(width int) grid {
	const wide, medium, narrow = 130, 96, 64
	g := grid{port: 8, clients: 9}
	if len(m.state.Listing.Hosts) > 0 {
		g.host = 10
	}
	if width >= narrow {
		g.address, g.owner = 11, max(width*22/100, 22)
	}
	if width >= medium {
		g.work, g.clients = 12, 22
	}
	if width >= wide {
		g.address, g.pid = 17, 9
	}
	g.command = width - 2 - g.port - g.host - g.address - g.owner - g.work - g.pid - g.clients
	return g
}

// Draw returns the view in its pane.
func (m *Model) Draw(size draw.Size) []string {
	t, inside := m.state.Theme, size.Inside()
	pane := draw.Pane{Size: size, Title: []draw.Span{t.Title.Of("Ports")}, Foot: m.list.Position(t), IsFocused: true}
	if len(m.list.Rows) == 0 {
		words := "Nothing listens on a TCP port."
		if m.state.Listing.PortsUnavailable {
			words = "Ports cannot be read on this system."
		}
		return t.Frame(pane, rows.Advice(m.state, inside.Width, t.Strong.Says(words)))
	}
	g, title := m.grid(inside.Width), t.Muted.Of
	titles := t.Line(inside.Width).Cell(2).Cell(g.port, title("PORT")).Cell(g.host, title("HOST"))
	titles.Cell(g.address, title("ADDRESS")).Cell(g.command, title("COMMAND")).Cell(g.owner, title("AGENT"))
	titles.Cell(g.work, title("  WORK")).Cell(g.pid, title("PID")).Cell(g.clients, title("CLIENTS"))
	inside.Height--
	lines := m.list.Lines(t, inside, func(l *draw.Line, r *rows.Row) { m.drawRow(l, r, g) })
	return t.Frame(pane, append([]string{titles.String()}, lines...))
}

func (m *Model) drawRow(l *draw.Line, r *rows.Row, g grid) {
	t := m.state.Theme
	if r.Kind == rows.Heading {
		rows.DrawHeading(t, l, t.Strong.Of(r.Label), t.Muted.Of(text.Count(len(r.Below), "port")))
		return
	}
	cell := func(width int, spans ...draw.Span) {
		if width > 0 {
			l.Cell(width-1, rows.Faded(m.state, r, spans...)...).Add("", " ")
		}
	}
	link := rows.PortLink(t, hostOfLink(r.Listener), r.Listener.Port)
	link.Style += t.Strong
	cell(g.port, link)
	cell(g.host, t.Plain.Of(r.Listener.Host))
	cell(g.address, address(t, r))
	cell(g.command, m.command(r, g.command-1)...)
	cell(g.owner, rows.OwnerName(m.state, r)...)
	cell(g.work, rows.MarkerOf(m.state, r).Span())
	if r.Process != nil {
		cell(g.pid, t.Muted.Of(r.Process.ShownPID()))
	} else {
		cell(g.pid)
	}
	cell(g.clients, clients(t, r, g.clients-1))
}

// hostOfLink is the one address of a local listener, if localhost would not reach it.
func hostOfLink(l view.Listener) string {
	if len(l.Addresses) != 1 || (l.Host != "" && l.Host != view.Local) {
		return l.Host
	}
	address, err := netip.ParseAddr(l.Addresses[0])
	if err != nil || address.IsUnspecified() || address == netip.IPv6Loopback() || address.String() == "127.0.0.1" {
		return ""
	}
	return address.String()
}

// address stands out if other machines can reach it.
func address(t *draw.Theme, r *rows.Row) draw.Span {
	if r.Process != nil && r.Process.Container != nil {
		return t.Muted.Of("published")
	}
	style := t.Muted
	for _, written := range r.Listener.Addresses {
		if address, err := netip.ParseAddr(written); err == nil && !address.IsLoopback() {
			style = t.Plain
		}
	}
	return style.Of(strings.Join(r.Listener.Addresses, " "))
}

func (m *Model) command(r *rows.Row, room int) []draw.Span {
	const leastCommand = 16
	t := m.state.Theme
	if r.Process == nil {
		return []draw.Span{t.Muted.Of("a process that cannot be seen")}
	}
	tags := rows.ProblemTags(t, r.Problems)
	if room-t.Width(tags...) < leastCommand {
		tags = nil
	}
	command := t.Fit(rows.Command(t, r.Process, m.list.Skipped), room-t.Width(tags...))
	return append([]draw.Span{t.Plain.Of(command)}, tags...)
}

// clients names them if there is room, and otherwise counts them.
func clients(t *draw.Theme, r *rows.Row, room int) draw.Span {
	names := r.Listener.Clients
	switch joined := strings.Join(names, ", "); {
	case len(names) > 0 && t.Cells(joined) <= room:
		return t.Accent.Of(joined)
	case len(names) > 0:
		return t.Accent.Of(strconv.Itoa(len(names)))
	case r.Process == nil || r.Process.Container != nil || r.IsAgent() || r.Listener.Addresses == nil:
		return t.Muted.Of("?") // their connections are not read
	}
	return t.Muted.Of("none")
}
