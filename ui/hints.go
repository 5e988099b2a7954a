package ui

import (
	"slices"
	"strconv"

	"charm.land/bubbles/v2/key"
	"charm.land/lipgloss/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/page"
	"github.com/agtree/agtree/ui/internal/state"
)

// hint is a key and what it does. Those of higher rank give way first on a narrow screen.
type hint struct {
	action keymap.Action
	does   string
	rank   int
	// key, if set, is shown in place of the action's first. With an action, only if it is one of that action's.
	key string
}

const lowestRank = 6

var (
	agentsHints = []hint{
		{keymap.Detail, "detail", 1, ""},
		{keymap.Jump, "go to it", 3, ""},
		{keymap.Unfold, "unfold", 4, ""},
		{keymap.Select, "select", 4, ""},
		{keymap.Filter, "filter", 1, ""},
		{keymap.PauseWork, "pause", 5, ""},
		{keymap.Signal, "menu", 5, ""},
		{keymap.Sort, "sort", 5, ""},
		{keymap.Pane, "pane", 6, ""},
		{keymap.Commands, "commands", 2, ""},
	}
	problemsHints = []hint{
		{keymap.SelectSafe, "select the safe ones", 1, ""},
		{keymap.Select, "select", 3, ""},
		{keymap.Keep, "keep it", 2, ""},
		{keymap.Detail, "detail", 3, ""},
		{keymap.NextAgent, "next group", 5, ""},
		{keymap.Filter, "filter", 4, ""},
		{keymap.Commands, "commands", 4, ""},
	}
	portsHints = []hint{
		{keymap.Detail, "detail", 1, ""},
		{keymap.CopyPID, "copy pid", 3, ""},
		{keymap.All, "all, or agents'", 3, ""},
		{keymap.Filter, "filter", 1, ""},
		{keymap.Pane, "pane", 5, ""},
		{keymap.Commands, "commands", 2, ""},
	}
	// processesHints name the keys that htop has.
	processesHints = []hint{
		{keymap.Filter, "filter", 1, "f4"},
		{keymap.Flat, "tree", 2, "f5"},
		{keymap.Sort, "sort", 1, "f6"},
		{keymap.Reverse, "invert", 2, ""},
		{keymap.NiceLess, "nice-", 4, "f7"},
		{keymap.NiceMore, "nice+", 4, "f8"},
		{keymap.Signal, "signal", 1, ""},
		{keymap.Unfold, "scroll", 3, ""},
		{keymap.Pane, "pane", 3, ""},
		{keymap.User, "user", 5, ""},
		{keymap.Commands, "commands", 6, ""},
	}
	historyHints = []hint{{keymap.Detail, "all its events", 1, ""}, {keymap.Filter, "filter", 2, ""}, {keymap.Log, "past stops", 2, ""}}
)

// mode is what the next key means.
type mode uint8

const (
	browsing mode = iota
	filtering
	countingDown
	asking
	reading
	choosing
)

var hintsOfModes = map[mode][]hint{
	countingDown: {{key: "any other key", does: "takes it back"}},
	asking:       {{key: "y", does: "yes"}, {key: "any other key", does: "no"}},
	filtering: {
		{key: "enter", does: "keep"},
		{key: "esc", does: "clear"},
		{key: "text :port live waiting is:stuck older:1h !word", does: "and more; tab completes", rank: 1},
	},
	choosing: {{keymap.Down, "move", 1, ""}, {key: "enter", does: "choose"}, {key: "esc", does: "back"}},
	reading:  {{keymap.Down, "scroll", 1, ""}, {keymap.Back, "back", 0, ""}, {keymap.Quit, "quit", 0, ""}},
}

// situation is all that the hints depend on.
type situation struct {
	theme         *draw.Theme
	mode          mode
	open          *tab
	picked, width int
	isStopping    bool
	isNeeded      bool
	isReadOnly    bool
}

// hints is the last line.
type hints struct{ memo draw.Memo[situation] }

func (h *hints) line(s *state.State, now situation) string {
	return h.memo.Get(now, func() string {
		all, help := hintsIn(now), page.NewHelp(s.Theme)
		for rank := lowestRank; ; rank-- {
			if line := " " + help.ShortHelpView(bindingsOf(s, all, rank)); rank == 0 || lipgloss.Width(line) <= now.width {
				return draw.Exactly(line, now.width)
			}
		}
	})
}

func hintsIn(now situation) (all []hint) {
	if now.mode != browsing {
		return hintsOfModes[now.mode]
	}
	if now.isStopping {
		all = append(all, hint{action: keymap.Force, does: "force"})
	}
	if now.picked > 0 {
		all = append(all, hint{action: keymap.Back, does: "unselect " + strconv.Itoa(now.picked)})
	}
	if now.isNeeded {
		all = append(all, hint{action: keymap.NextWaiting, does: "who needs me", rank: 1})
	}
	all = slices.Concat(all, now.open.hints, []hint{{action: keymap.Help, does: "help"}, {action: keymap.Quit, does: "quit"}})
	return slices.DeleteFunc(all, func(h hint) bool { return now.isReadOnly && h.action.ChangesProcesses() })
}

// bindingsOf returns the hints up to a rank, but for those of an action that has no key.
func bindingsOf(s *state.State, all []hint, rank int) (bindings []key.Binding) {
	for _, h := range all {
		name := h.key
		if h.action != "" && !slices.Contains(s.Keymap.Keys(h.action), name) {
			name = s.Theme.Clean(s.Theme.KeyName(s.Keymap.First(h.action)))
		}
		if h.rank <= rank && name != "" {
			bindings = append(bindings, key.NewBinding(key.WithKeys(name), key.WithHelp(name, h.does)))
		}
	}
	return bindings
}
