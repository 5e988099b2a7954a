package processes

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

const (
	// A meter is about usualMeter wide. Where it would be under leastMeter, each core has one cell.
	usualMeter, leastMeter = 44, 14
	// fewestTicks is how many ticks of a core say something of its load.
	fewestTicks = 10
	// metersFrom is the lowest view that has meters.
	metersFrom = 12
)

// meters has the load of each core of one host: that of the selected process.
type meters struct {
	state   *state.State
	host    string
	machine view.Machine
	// ticks are those that loads were last worked out from.
	ticks []view.Ticks
	loads []float32
}

func (m *meters) update(host string) {
	if hosts := m.state.Listing.Hosts; host == "" && len(hosts) > 0 {
		host = hosts[0].Name
	}
	m.machine = m.state.Listing.On(host).Machine
	ticks := m.machine.CoreTicks
	if host != m.host || len(ticks) != len(m.ticks) {
		m.host, m.ticks = host, slices.Clone(ticks)
		m.loads = slices.Repeat([]float32{-1}, len(ticks))
	}
	for i, is := range ticks {
		if was := m.ticks[i]; is.Total >= was.Total+fewestTicks {
			m.loads[i], m.ticks[i] = float32(max(is.Busy, was.Busy)-was.Busy)/float32(is.Total-was.Total), is
		}
	}
}

// layout returns how many cores a line has, and how many lines there are. They take a quarter of the view at most.
func (m *meters) layout(size draw.Size) (across, lines int) {
	const mostCores = 4096
	cores := len(m.loads)
	if cores == 0 { // they have yet to be read, but the rows must not jump when they are
		cores = min(m.machine.Cores, mostCores)
	}
	if size.Height < metersFrom || cores <= 0 {
		return 0, 0
	}
	width, mostLines := max(size.Inside().Width-2, 1), max(size.Height/4-2, 1)
	across = max(min(width/usualMeter, cores), min(cores, 2), (cores+mostLines-1)/mostLines)
	if width/across < leastMeter {
		across = width
	}
	return across, min((cores+across-1)/across, mostLines)
}

// height is that of their pane.
func (m *meters) height(size draw.Size) int {
	if _, lines := m.layout(size); lines > 0 {
		return lines + 2
	}
	return 0
}

func (m *meters) draw(size draw.Size) []string {
	t, inside := m.state.Theme, size.Inside()
	across, count := m.layout(size)
	if count == 0 {
		return nil
	}
	var lines []string
	for first := 0; first < len(m.loads) && len(lines) < count; first += across {
		loads, l := m.loads[first:min(first+across, len(m.loads))], t.Line(inside.Width).Cell(1)
		if width := (inside.Width - 2) / across; width >= leastMeter {
			for i, load := range loads {
				m.drawMeter(l, first+i, load, width)
			}
		} else {
			l.Add(t.Load, t.Curve(loads))
		}
		lines = append(lines, l.String())
	}
	if len(lines) == 0 { // as on a host whose agtree is older
		lines = t.Typeset([]draw.Paragraph{t.Muted.Says("Their loads have not been read.")}, inside.Width, 1)
	}
	return t.Frame(draw.Pane{Size: draw.Size{Width: size.Width, Height: count + 2}, Title: m.title(), Note: m.note()}, lines)
}

func (m *meters) drawMeter(l *draw.Line, core int, load float32, width int) {
	const percentWidth, gap = 5, 1
	t, numberWidth := m.state.Theme, len(strconv.Itoa(len(m.loads)-1))+1
	percent := "-"
	if load >= 0 {
		percent = fmt.Sprintf("%.0f%%", 100*min(load, 1))
	}
	l.Right(numberWidth, t.Muted, strconv.Itoa(core)).Cell(1)
	l.Spans(t.Meter(width-numberWidth-1-percentWidth-gap, t.Load, float64(load))...).Right(percentWidth, t.Plain, percent).Cell(gap)
}

func (m *meters) title() []draw.Span {
	t := m.state.Theme
	if m.host == "" {
		return []draw.Span{t.Title.Of("Cores")}
	}
	return []draw.Span{t.Title.Of("Cores"), t.Muted.Of("  of " + m.host)}
}

func (m *meters) note() []draw.Span {
	t, machine := m.state.Theme, m.machine
	note := []draw.Span{t.Muted.Of("load "), t.Plain.Of(strconv.FormatFloat(machine.LoadAverage, 'f', 2, 64))}
	if machine.SwapTotal > 0 {
		note = append(note, t.Muted.Of("  swap "), t.Plain.Of(text.Size(machine.SwapUsed)), t.Muted.Of(" of "+text.Size(machine.SwapTotal)))
	}
	return note
}
