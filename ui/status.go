package ui

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

const barWidth = 10

// statusLines returns what is going on, the most pressing first: at least one line, and at most so many.
func (m *console) statusLines(most int) (lines []func(*line)) {
	t := m.theme
	say := func(st style, words string, rows int) {
		for _, s := range t.wrap(words, m.width-2, rows) {
			lines = append(lines, func(l *line) { l.add(st, s) })
		}
	}
	switch {
	case m.mode == countingDown:
		lines = append(lines, m.drawCountdown)
	case m.mode == confirming:
		lines = append(lines, m.drawQuestion)
		for _, caution := range m.stops.pending.plan.Report.Cautions {
			say(t.warn, "Careful: "+caution+".", 1)
		}
	case m.mode == filtering || m.table.typed != "":
		lines = append(lines, m.drawFilter)
	}
	if m.quitting {
		say(t.warn, "Quitting once every stop has ended; "+m.keyName(keymap.Back)+" stays.", 1)
	}
	if m.notice != "" {
		say(t.warn, m.notice, 2)
	}
	if words := m.shortageWords(); words != "" && m.stops.pending == nil {
		say(t.bad+t.strong, words, 2)
	}
	for _, r := range slices.Backward(m.stops.running) {
		lines = append(lines, func(l *line) { m.drawLadder(l, r) })
	}
	for _, report := range slices.Backward(m.stops.results) {
		lines = append(lines, func(l *line) { m.drawResult(l, report) })
		for _, note := range report.Notes {
			say(t.faint, note, 2)
		}
	}
	if m.warning != "" {
		say(t.warn, "Warning: "+m.warning, 1)
	}
	if len(lines) == 0 {
		say("", "", 1)
	}
	return lines[:min(len(lines), most)]
}

func (m *console) drawCountdown(l *line) {
	t, left := m.theme, max(m.stops.due.Sub(m.now()), 0)
	clock := append(t.bar(t.warn, float64(left)/float64(countdown), barWidth), span{t.strong, fmt.Sprintf(" %.1fs", left.Seconds())})
	verb := "Stopping "
	if m.stops.pending.pauses {
		verb = "Pausing "
	}
	l.add(t.warn+t.strong, t.fit(verb+m.stops.pending.plan.Title, l.room-t.width(clock...)-4)).add("", " in ").spans(clock...)
}

func (m *console) drawQuestion(l *line) {
	const answer = "? y/n"
	t, o := m.theme, m.stops.pending
	verb := "Stop "
	if o.force {
		verb = "SIGKILL "
	}
	l.add(t.warn+t.strong, t.fit(verb+o.plan.Title+" ("+o.plan.Summary()+")", l.room-len(answer))).add(t.strong, answer)
}

func (m *console) drawFilter(l *line) {
	t := m.theme
	l.add(t.key, "/ ").add(t.strong, m.table.typed)
	if m.mode == filtering {
		l.add(t.badge, " ")
	}
	if m.table.mistake != nil {
		l.add(t.warn, "  "+view.Cause(m.table.mistake))
	} else if m.mode != filtering {
		l.add(t.faint, "   "+m.keyName(keymap.SelectAll)+" selects the matches, "+m.keyName(keymap.Back)+" clears the filter")
	}
}

func (m *console) drawLadder(l *line, r *running) {
	t, p := m.theme, r.Progress()
	elapsed := p.Elapsed(m.now())
	var rungs []span
	if p.Rung == 0 {
		rungs = []span{{t.warn + t.strong, "  " + t.stopping + " sent; its host has yet to answer"}}
	}
	for rung := view.Cancel; p.Rung != 0 && rung <= view.Kill; rung++ {
		switch {
		case rung == p.Rung:
			rungs = append(rungs, span{t.warn + t.strong, "  " + t.stopping + " " + rung.String() + " "})
			if m.width >= sideWidth {
				rungs = append(append(rungs, t.bar(t.warn, float64(elapsed)/float64(max(p.Allowed, 1)), barWidth)...), span{"", " "})
			}
			rungs = append(rungs, span{t.plain, p.Describe(m.now())})
		case m.width < 72:
		case rung < p.Rung:
			rungs = append(rungs, span{t.good, "  " + t.done + " " + rung.String()})
		default:
			rungs = append(rungs, span{t.faint, "  " + t.dot + " " + rung.String()})
		}
	}
	l.add(t.strong, t.fit("Stopping "+r.title, max(l.room-t.width(rungs...), 8))).spans(rungs...)
}

func (m *console) drawResult(l *line, r *view.Report) {
	t := m.theme
	switch r.Outcome {
	case view.Stopped:
		l.add(t.good, t.done+" Stopped "+r.Target).add(t.plain, ": "+r.Summary())
	case view.Applied:
		l.add(t.good, t.fit(t.done+" "+r.Target, l.room/2)).add(t.plain, ": "+r.Summary())
	case view.Failed:
		l.add(t.bad, t.fit(t.failed+" "+r.Target, l.room/2)).add(t.plain, ": "+r.Summary())
	case view.Unfinished:
		l.add(t.warn, t.stopping+" Unfinished "+r.Target).add(t.plain, ": "+r.Account())
	default:
		l.add(t.bad, t.failed+" Survivors of "+r.Target).add(t.plain, ": "+r.Summary())
	}
}

// hint is a key and what it does. Those of higher rank give way first on a narrow screen.
type hint struct {
	key, does string
	rank      int
}

func (m *console) hintList() []hint {
	key := m.keyName
	pair := func(a, b keymap.Action) string {
		if m.theme.ascii || cells(key(a)) > 1 {
			return text.Join("/", key(a), key(b))
		}
		return key(a) + key(b)
	}
	switch m.mode {
	case countingDown:
		return []hint{{"any other key", "takes it back", 0}}
	case confirming:
		return []hint{{"y", "yes", 0}, {"any other key", "no", 0}}
	case filtering:
		return []hint{{"enter", "keep", 0}, {"esc", "clear", 0}, {"text :port live waiting older:1h !word", "and more; tab completes", 1}}
	case choosing:
		return []hint{{pair(keymap.Up, keymap.Down), "move", 1}, {"enter", "choose", 0}, {key(keymap.Back), "back", 0}}
	case reading:
		hints := []hint{{pair(keymap.Up, keymap.Down), "scroll", 1}, {key(keymap.Back), "back", 0}, {key(keymap.Quit), "quit", 0}}
		if m.page.showsPlan {
			return slices.Insert(hints, 1, hint{key(keymap.Variables), "variables", 2})
		}
		return hints
	}
	stop, selection := hint{key(keymap.Stop), "stop", 0}, "select"
	if len(m.stops.running) > 0 {
		stop = hint{key(keymap.Force), "force", 0}
	} else if m.ReadOnly {
		stop.key = ""
	}
	if n := len(m.table.picked); n > 0 {
		selection = "select (" + strconv.Itoa(n) + ")"
	}
	waiting, menu := hint{"", "waiting", 1}, hint{key(keymap.Signal), "menu", 2}
	if m.listing != nil && m.listing.Totals.Waiting > 0 {
		waiting.key = key(keymap.NextWaiting)
	}
	if m.ReadOnly {
		menu.key = ""
	}
	return []hint{
		{pair(keymap.Fold, keymap.Unfold), "fold", 3},
		waiting,
		{key(keymap.Detail), "detail", 1},
		{key(keymap.Select), selection, 3},
		{key(keymap.Filter), "filter", 1},
		stop,
		menu,
		{key(keymap.Sort), "sort: " + string(m.table.order), 4},
		{key(keymap.Flat), "flat", 4},
		{key(keymap.All), "all", 5},
		{key(keymap.Log), "log", 6},
		{key(keymap.Help), "help", 0},
		{key(keymap.Quit), "quit", 0},
	}
}

func (m *console) hints() string {
	t, hints := m.theme, m.hintList()
	for rank := 6; ; rank-- {
		var spans []span
		for _, h := range hints {
			if h.rank <= rank && h.key != "" {
				spans = append(spans, span{t.key, " " + h.key}, span{t.faint, " " + h.does + " "})
			}
		}
		if rank == 0 || t.width(spans...) <= m.width {
			return t.line(m.width, spans...).String()
		}
	}
}
