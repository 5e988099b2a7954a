package ui

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

// totalInWords counts as a plan does: what runs, and zombies apart.
func (r *row) totalInWords() string {
	zombies := ""
	if r.total.Zombies > 0 {
		zombies = text.Count(int(r.total.Zombies), "zombie")
	}
	return text.Join(", ", text.Count(int(r.total.Running), "process"), r.total.Size(), zombies)
}

// facts is what the kernel says of a row. A field that has no value is left out.
func (m *console) facts(r *row) (facts []paragraph) {
	t, n := m.theme, r.process
	title := func(words string) {
		facts = append(facts, paragraph{span: span{t.strong, text.WithoutVendorPaths(words)}})
	}
	field := func(label string, st style, value string) {
		if value != "" {
			facts = append(facts, paragraph{label, span{st, value}})
		}
	}
	switch r.kind {
	case threadRow:
		console := "unknown"
		if r.thread.Paired != "" {
			console = fmt.Sprintf("pid %d, paired by %s", r.thread.Console.PID, r.thread.Paired)
		}
		title("thread " + r.thread.ID)
		field("name", t.plain, r.thread.Name)
		field("says", m.saying(r).style, m.saysInFull(r))
		field("cwd", t.plain, text.Path(r.thread.Cwd, m.home))
		field("console", t.plain, console)
		field("total", t.plain, r.totalInWords())
		return facts
	case runRow:
		for i := 0; i < len(r.below) && (i == 0 || (r.isServices() && i < 4)); i++ {
			title(map[bool]string{true: r.below[i].process.Command, false: r.runLabel()}[r.isServices()])
		}
		facts = append(facts, m.problemParagraphs(r)...)
		field("total", t.plain, r.totalInWords())
		field("", t.plain, m.keyName(keymap.Unfold)+" lists them")
		return facts
	}

	if c := n.Container; c != nil {
		title(c.Label())
		field("image", t.plain, c.Image)
		field("id", t.plain, fmt.Sprintf("%.12s", c.ID))
		field("ports", t.port, text.Ports(c.Ports))
		return facts
	}

	subject, detail := r.subject(), cmp.Or(m.detail, &view.Detail{})
	title(n.Command)
	facts = append(facts, m.problemParagraphs(r)...)
	if subject != n {
		field("runs", t.plain, fmt.Sprintf("%s, pid %d", text.WithoutVendorPaths(subject.Command), subject.PID))
	}
	field("host", t.plain, n.Host)
	field("pid", t.plain, fmt.Sprintf("%d, parent %d", n.PID, n.PPID))
	if m.mode == reading {
		field("group", t.plain, fmt.Sprintf("%d, session %d", n.PGID, n.SID))
	}
	if m.table.severalUsers || m.mode == reading {
		field("user", t.plain, n.User)
	}
	if r.ghost || n.Zombie() {
		return facts
	}
	state, cwd := detail.State, detail.Cwd
	if detail.Threads > 1 {
		state += ", " + text.Count(detail.Threads, "thread")
	}
	field("state", t.plain, state)
	if r.kind == agentRow {
		cwd = r.agent.Cwd
		field("says", m.saying(r).style, m.saysInFull(r))
		field("name", t.plain, r.agent.Name)
		field("branch", t.calm, r.agent.Branch)
		field("limit", t.warn, strings.TrimPrefix(r.agent.Limits.Summary(), "limit "))
	} else if m.detail != nil {
		cwd = cmp.Or(cwd, "unknown")
	}
	field("cwd", t.plain, text.Path(cwd, m.home))
	field("waits", t.plain, m.waitsFor())
	if quiet := m.listing.Time.Sub(n.QuietSince.Time); !n.QuietSince.IsZero() && quiet >= 2*m.Interval {
		field("quiet", t.plain, "for "+text.Age(quiet))
	}
	switch ports := text.Ports(subject.Ports); {
	case m.listing.On(n.Host).PortsUnavailable:
		field("ports", t.faint, "unavailable")
	case r.kind == agentRow && ports != "":
		field("ports", t.faint, ports+", its own; no dev server")
	default:
		field("ports", t.port, ports)
	}
	if len(subject.InUseBy) > 0 {
		field("in use", t.plain, "by "+text.Some(subject.InUseBy))
	}
	if r.kind == agentRow {
		field("via", t.plain, launchersOf(r.agent))
	}
	if r.total.Running+r.total.Zombies > 1 {
		field("total", t.plain, r.totalInWords())
	}
	return facts
}

func launchersOf(a *view.Agent) string {
	var launchers []string
	for _, launcher := range a.Processes[:a.Launchers] {
		words := strings.SplitN(text.WithoutVendorPaths(launcher.Command), " ", 3)
		launchers = append(launchers, strings.Join(words[:min(len(words), 2)], " ")+" "+strconv.Itoa(launcher.PID))
	}
	return strings.Join(launchers, ", ")
}

func (m *console) saysInFull(r *row) string {
	s := m.sayingOf(r)
	return text.Join(": ", text.Join(", ", s.Status, m.coarseAge(s.StatusSince)), s.WaitingFor)
}

func (m *console) waitsFor() string {
	if m.detail == nil || m.detail.Waits == nil {
		return ""
	}
	return "for " + m.detail.Waits.For
}

// insides is what the selected process holds, for its page.
func (m *console) insides() (paragraphs []paragraph) {
	const mostLines = 12
	t, d := m.theme, cmp.Or(m.detail, &view.Detail{})
	section := func(title string, lines ...string) {
		if len(lines) == 0 || lines[0] == "" {
			return
		}
		paragraphs = append(paragraphs, paragraph{}, paragraph{span: span{t.faint, title}})
		for _, line := range lines[:min(len(lines), mostLines)] {
			paragraphs = append(paragraphs, paragraph{span: span{t.plain, t.fit(line, 2*m.width)}})
		}
		if len(lines) > mostLines {
			paragraphs = append(paragraphs, paragraph{span: span{t.faint, fmt.Sprintf("and %d more", len(lines)-mostLines)}})
		}
	}
	section("what it holds cannot be read", d.Unread)
	section("output, in "+text.Path(d.OutputFile, m.home), d.Output...)
	section("connections", d.Connections...)
	var files []string
	for _, file := range d.FilesWithSizes(m.home) {
		files = append(files, text.WithoutVendorPaths(file))
	}
	section("open files", files...)
	section("variables; "+m.keyName(keymap.Variables)+" shows a value", strings.Join(d.Variables, " "))
	return paragraphs
}
