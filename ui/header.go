package ui

import (
	"fmt"
	"slices"
	"strconv"

	"charm.land/lipgloss/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/state"
)

// header is the tabs, who needs the user, and the machine's gauges.
type header struct {
	first draw.Memo[tabsKey]
	// places has where each tab ends, for a click.
	places []int
}

// tabsKey is all that the first line is made of.
type tabsKey struct {
	theme        *draw.Theme
	open         *tab
	counts       [5]int
	asking, done int
	width        int
}

// tabForm is one way to draw the tabs.
type tabForm uint8

// From the fullest to the barest.
const (
	withLogo tabForm = iota
	withTitles
	withShortTitles
	withKeys
)

func (h *header) lines(s *state.State, v *views, flags string, width int) []string {
	key := tabsKey{theme: s.Theme, open: v.open, width: width}
	for i, t := range v.tabs {
		if t.count != nil {
			key.counts[i] = t.count(s.Listing)
		}
	}
	if s.Failure == nil {
		key.asking, key.done = s.Listing.Totals.Waiting, s.Listing.Totals.Done
	}
	return []string{h.first.Get(key, func() string { return h.firstLine(s, v.tabs, key) }), gauges(s, flags, width)}
}

// firstLine shortens the tabs until the agents that need the user fit beside them.
func (h *header) firstLine(s *state.State, tabs []*tab, key tabsKey) string {
	t := s.Theme
	var needs []draw.Span
	if key.asking > 0 {
		verb := "ask"
		if key.asking == 1 {
			verb = "asks"
		}
		needs = append(needs, t.AttentionBadge.Of(fmt.Sprintf(" %s %d %s ", t.Asks, key.asking, verb)))
	}
	if key.done > 0 {
		needs = append(needs, t.Attention.Of(fmt.Sprintf(" %s %d done ", t.IsDone, key.done)))
	}
	room := max(key.width-t.Width(needs...), 0)
	var row string
	for form := withLogo; form <= withKeys && (row == "" || lipgloss.Width(row) > room); form++ {
		row = h.tabRow(s, tabs, key, form)
	}
	return draw.Exactly(row, room) + t.Line(key.width-room, needs...).String()
}

func (h *header) tabRow(s *state.State, tabs []*tab, key tabsKey, form tabForm) string {
	gloss := s.Theme.Gloss
	var blocks []string
	if form == withLogo {
		blocks = append(blocks, gloss.Logo.MarginRight(1).Render("agtree"))
	}
	h.places = nil
	for i, t := range tabs {
		style := gloss.Tab
		if t == key.open {
			style = gloss.OpenTab
		}
		title, count := t.title, ""
		if form >= withShortTitles {
			title = t.shortTitle
		}
		if key.counts[i] > 0 {
			count = strconv.Itoa(key.counts[i])
		}
		if form == withKeys && t != key.open {
			title, count = "", ""
		}
		opener := s.Theme.Clean(s.Keymap.First(t.opener))
		blocks = append(blocks, renderTab(gloss, style, opener, title, count, t.opener == keymap.ViewProblems))
		h.places = append(h.places, lipgloss.Width(lipgloss.JoinHorizontal(lipgloss.Top, blocks...)))
	}
	return lipgloss.JoinHorizontal(lipgloss.Top, blocks...)
}

// renderTab lets the key and the count stand apart from the title, on the tab's own background.
func renderTab(gloss draw.Gloss, tab lipgloss.Style, key, title, count string, isAlarm bool) string {
	inner, countStyle := tab.UnsetPadding(), gloss.Plain
	if isAlarm {
		countStyle = gloss.Problem
	}
	keyStyle, countStyle := gloss.Key.Inherit(inner), countStyle.Bold(true).Inherit(inner.UnsetForeground().UnsetFaint())
	if tab.GetReverse() { // where a colour would become a background
		keyStyle, countStyle = inner, inner
	}
	words := keyStyle.Render(key)
	if title != "" {
		words += inner.Render(" " + title)
	}
	if count != "" {
		words += countStyle.Render(" " + count)
	}
	return tab.Render(words)
}

// tabAt returns the index of the tab in a column of the first line, or -1.
func (h *header) tabAt(x int) int {
	return slices.IndexFunc(h.places, func(end int) bool { return x < end })
}
