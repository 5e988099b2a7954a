// Package keymap is the one table of the console's keys. It feeds dispatch, the
// help screen and the key reference, so that they cannot disagree.
//
// Its one rule: a key means one action.
package keymap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
)

// Action is something that a key does, by its name in the config.
type Action string

// The actions.
const (
	Up        Action = "up"
	Down      Action = "down"
	PageUp    Action = "page_up"
	PageDown  Action = "page_down"
	Top       Action = "top"
	Bottom    Action = "bottom"
	NextAgent Action = "next_agent"
	PrevAgent Action = "previous_agent"
	Fold      Action = "fold"
	Unfold    Action = "unfold"
	FoldAll   Action = "fold_all"
	UnfoldAll Action = "unfold_all"
	Detail    Action = "detail"
	Filter    Action = "filter"
	Sort      Action = "sort"
	All       Action = "all"
	Pause     Action = "pause"
	Select    Action = "select"
	Stop      Action = "stop"
	Force     Action = "force"
	Mark      Action = "mark"
	Jump      Action = "jump"
	Log       Action = "log"
	Back      Action = "back"
	Help      Action = "help"
	Quit      Action = "quit"
)

// Binding is an action with its keys and its help.
type Binding struct {
	key.Binding
	Action Action
	Group  string
}

var defaults = []struct {
	group  string
	action Action
	keys   string
	help   string
}{
	{"Move", Up, "up k", "up"},
	{"Move", Down, "down j", "down"},
	{"Move", PageUp, "pgup ctrl+b", "page up"},
	{"Move", PageDown, "pgdown ctrl+f", "page down"},
	{"Move", Top, "g home", "first row"},
	{"Move", Bottom, "G end", "last row"},
	{"Move", NextAgent, "tab", "next agent"},
	{"Move", PrevAgent, "shift+tab", "previous agent"},
	{"Look", Fold, "left h", "fold, or go to the parent"},
	{"Look", Unfold, "right l", "unfold"},
	{"Look", FoldAll, "-", "fold every agent"},
	{"Look", UnfoldAll, "+ =", "unfold every tree"},
	{"Look", Detail, "enter", "full detail and plan"},
	{"Look", Filter, "/ f4", "filter: text, pid, :port, state"},
	{"Look", Sort, "s f6", "sort by age, CPU or memory"},
	{"Look", All, "a", "all processes, or agents only"},
	{"Look", Pause, "p", "pause the display"},
	{"Act", Select, "space", "select several"},
	{"Act", Stop, "x f9", "stop the selected tree"},
	{"Act", Force, "X", "force a stop (SIGKILL)"},
	{"Act", Mark, "m", "mark a turn start, or unmark"},
	{"Act", Jump, "o", "go to the agent's tmux pane"},
	{"Console", Log, "L", "past stops"},
	{"Console", Back, "esc", "back; never quits"},
	{"Console", Help, "? f1", "help and legend"},
	{"Console", Quit, "q f10 ctrl+c", "quit"},
}

// Keymap is the bindings in force.
type Keymap struct {
	Bindings []Binding
	actions  map[string]Action
}

// Error is a mistake in the keys given for one action.
type Error struct {
	Action Action
	reason string
}

func (e *Error) Error() string { return e.reason }

// New returns the default keymap, with some actions' keys replaced. An empty
// list unbinds an action. Its errors are of type *Error.
func New(rebound map[Action][]string) (*Keymap, error) {
	k := &Keymap{actions: map[string]Action{}}
	var names []string
	for _, d := range defaults {
		names = append(names, string(d.action))
		keys, custom := rebound[d.action]
		if !custom {
			keys = strings.Fields(d.keys)
		}
		keys, err := k.bind(d.action, keys, custom)
		if err != nil {
			return nil, err
		}
		k.Bindings = append(k.Bindings, Binding{key.NewBinding(key.WithKeys(keys...), key.WithHelp(strings.Join(keys, " "), d.help)), d.action, d.group})
	}
	for _, action := range slices.Sorted(maps.Keys(rebound)) {
		if !slices.Contains(names, string(action)) {
			return nil, &Error{action, fmt.Sprintf("there is no action %q; the actions are %s", action, strings.Join(names, ", "))}
		}
	}
	if k.First(Quit) == "" {
		return nil, &Error{Quit, "quit needs a key, or the console cannot be left"}
	}
	return k, nil
}

func (k *Keymap) bind(action Action, keys []string, custom bool) (names []string, err error) {
	for _, written := range keys {
		name, ok := canonical(written)
		if !ok {
			return nil, &Error{action, fmt.Sprintf(`%q is not a key; write one character, or a name such as "f5", "space" or "ctrl+k"`, written)}
		}
		if other, taken := k.actions[name]; taken {
			blamed := other
			if custom {
				blamed = action
			}
			return nil, &Error{blamed, fmt.Sprintf("the key %q is bound twice, to %s and to %s; give one of them another key", name, other, action)}
		}
		k.actions[name], names = action, append(names, name)
	}
	return names, nil
}

// Action returns what a key does, or "".
func (k *Keymap) Action(pressed fmt.Stringer) Action { return k.actions[pressed.String()] }

// First returns the first key of an action, or "" if it has none.
func (k *Keymap) First(action Action) string {
	for _, b := range k.Bindings {
		if b.Action == action && len(b.Keys()) > 0 {
			return b.Keys()[0]
		}
	}
	return ""
}

// Reference returns the bindings as a Markdown table.
func (k *Keymap) Reference() string {
	table := "| Keys | Does | Action in the config |\n|---|---|---|\n"
	for _, b := range k.Bindings {
		table += fmt.Sprintf("| `%s` | %s | `%s` |\n", strings.Join(b.Keys(), "` `"), b.Help().Desc, b.Action)
	}
	return table
}
