package ui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const maxFilter = 200

func (m *console) onFilterKey(key tea.KeyPressMsg, action keymap.Action) tea.Cmd {
	typed := []rune(m.table.typed)
	switch {
	case key.Text != "":
		typed = append(typed, []rune(key.Text)...)
	case key.Code == tea.KeyBackspace:
		typed = typed[:max(0, len(typed)-1)]
	case key.Code == 'u' && key.Mod == tea.ModCtrl:
		typed = nil
	case key.Code == 'w' && key.Mod == tea.ModCtrl:
		kept := strings.TrimRight(m.table.typed, " ")
		typed = []rune(kept[:strings.LastIndexByte(kept, ' ')+1])
	case key.Code == tea.KeyTab:
		typed = []rune(completeWord(m.table.typed))
	case key.Code == tea.KeyEnter || action == keymap.SelectAll:
		if m.table.mistake == nil {
			m.mode = browsing
		}
		if action == keymap.SelectAll && m.mode == browsing {
			m.selectAll()
		}
		return nil
	case key.Code == tea.KeyEscape || action == keymap.Back:
		m.mode, typed = browsing, nil
	case changesProcesses(action) || action == "":
		return nil
	default:
		return m.act(action)
	}
	m.setFilter(string(typed))
	return nil
}

// completeWord finishes the last word, if only one word of the language starts so.
func completeWord(typed string) string {
	start := strings.LastIndexAny(typed, " !") + 1
	fits := slices.DeleteFunc(filter.Words(), func(word string) bool { return !strings.HasPrefix(word, typed[start:]) })
	if len(fits) != 1 {
		return typed
	}
	return typed[:start] + fits[0]
}

// setFilter keeps the last good filter while what is typed is none.
func (m *console) setFilter(typed string) {
	t, runes := &m.table, []rune(typed)
	t.typed = text.Clean(string(runes[:min(len(runes), maxFilter+1)]))
	parsed, err := filter.Parse(t.typed)
	if len(runes) > maxFilter {
		err = fmt.Errorf("a filter here can have %d characters at most", maxFilter)
	}
	if err == nil && m.listing != nil {
		err = parsed.Check(m.listing)
	}
	t.mistake = err
	if err == nil {
		t.filter = parsed
	}
	t.loosen()
	m.rebuild()
}

// selectAll picks what `agtree stop --where` would take, and with all processes on show the matching strangers too.
func (m *console) selectAll() {
	t := &m.table
	if t.mistake != nil {
		m.notice = "Nothing was selected, since the filter has a mistake: " + view.Cause(t.mistake) + "."
		return
	}
	if t.filter.IsEmpty() || m.listing == nil {
		m.notice = "There is no filter whose matches to select; " + m.keyName(keymap.Filter) + " makes one."
		return
	}
	selection, matches := t.filter.Select(m.listing, filter.Limits{}), t.filter.Matches(m.listing, filter.Acting)
	for s := range filter.Subjects(m.listing) {
		isOwn := s.User == m.listing.On(s.Host).User || t.filter.Names("user")
		if t.all && matches[s.ID] && s.Agent == nil && s.Group == nil && !s.Asker && !s.Zombie() && s.PID != 1 && isOwn {
			selection.Take = append(selection.Take, s)
		}
	}
	t.unpick()
	for _, s := range selection.Take {
		t.picked[rowKey{id: s.ID}] = []string{s.ID.String()}
	}
	t.unpicked = selection.LeftIDs()
	if len(t.picked) == 0 {
		m.notice = "Nothing was selected. Text selects by the command alone, and a number by a whole word; add agent, spared, suspect or user: to take those."
	}
	m.preview()
}

func (m *console) chooseUser() {
	counts := map[string]int{}
	for p := range m.listing.Processes() {
		counts[p.User]++
	}
	delete(counts, "")
	others := slices.DeleteFunc(strings.Fields(m.table.typed), func(word string) bool { return strings.HasPrefix(word, "user:") })
	show := func(word string) func() tea.Cmd {
		return func() tea.Cmd {
			m.setFilter(text.Join(" ", strings.Join(others, " "), word))
			return nil
		}
	}
	choices := []choice{{label: "everyone", do: show("")}}
	for _, user := range slices.Sorted(maps.Keys(counts)) {
		choices = append(choices, choice{label: user, about: text.Count(counts[user], "process"), do: show("user:" + user)})
	}
	m.openMenu(menu{title: "Show the processes of", choices: choices})
}
