package ui

import "github.com/agtree/agtree/view"

// state returns a row's state, which always has a glyph and a word.
func (m *console) state(r *row) (glyph, word string, st style) {
	t, n := m.theme, r.process
	switch {
	case r.ghost && n != nil && m.stops.covering(n.ID) != nil:
		return t.mark("stopping")
	case r.ghost && (n == nil || m.detail != nil):
		return t.dot, "moved", t.faint
	case r.ghost:
		return t.done, "exited", t.faint
	case m.isStale(r):
		return t.mark("unknown")
	case r.kind == threadRow:
		return t.mark(string(r.thread.Verdict))
	case !n.Zombie() && m.stops.covering(n.ID) != nil:
		word = "stopping"
		if rung := m.stops.covering(n.ID).Progress().Rung; r.kind != agentRow && (rung == view.Term || rung == view.Kill) {
			word = rung.String()
		}
		return t.stopping, word, t.warn
	case n.Paused:
		return t.mark("paused")
	case r.kind == agentRow:
		return t.mark(string(r.agent.Verdict))
	case n.Zombie():
	case n.Spared && r.isMember():
		return t.mark("spared")
	case n.Suspect():
		return t.mark("suspect")
	}
	return t.mark(string(n.Mark))
}

func (t *theme) mark(word string) (glyph, _ string, st style) {
	glyph, st = " ", t.faint
	switch word {
	case "live":
		glyph, st = t.live, t.good
	case "settled":
		glyph, st = t.settled, t.calm
	case "unknown":
		glyph = t.unknown
	case "zombie":
		glyph, st = t.zombie, t.odd
	case "service":
		glyph = t.service
	case "leftover":
		glyph, st = t.leftover, t.warn
	case "suspect":
		glyph, st = t.suspect, t.warn
	case "spared":
		glyph, st = t.spared, t.port
	case "waiting":
		glyph, st = t.waiting, t.warn
	case "paused":
		glyph, st = t.paused, t.odd
	case "stopping":
		glyph, st = t.stopping, t.warn
	}
	return glyph, word, st
}
