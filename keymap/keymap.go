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

	NextWaiting Action = "next_waiting"
	StopRunaway Action = "stop_runaway"
	SortCPU     Action = "sort_cpu"
	SortMemory  Action = "sort_memory"
	SortTime    Action = "sort_time"
	Flat        Action = "flat"
	User        Action = "user"
	Variables   Action = "variables"
	SelectAll   Action = "select_all"
	Signal      Action = "signal"
	PauseWork   Action = "pause_work"
	NiceLess    Action = "nice_less"
	NiceMore    Action = "nice_more"
	Keep        Action = "keep"
	History     Action = "history"
	Suspend     Action = "suspend"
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
	{"Stop", Stop, "x", "stop the selected tree"},
	{"Stop", Force, "X", "force a stop (SIGKILL)"},
	{"Stop", StopRunaway, "!", "stop what makes memory run out"},
	{"Stop", Signal, "f9", "menu: stop, this turn, a signal"},
	{"Stop", PauseWork, "z", "pause its work, or resume it"},
	{"Stop", Select, "space", "select several"},
	{"Stop", SelectAll, "A ctrl+a", "select every match of the filter"},
	{"Move", Up, "up k", "up"},
	{"Move", Down, "down j", "down"},
	{"Move", PageUp, "pgup ctrl+b", "page up"},
	{"Move", PageDown, "pgdown ctrl+f", "page down"},
	{"Move", Top, "g home", "first row"},
	{"Move", Bottom, "G end", "last row"},
	{"Move", NextAgent, "tab", "next agent"},
	{"Move", PrevAgent, "shift+tab", "previous agent"},
	{"Move", NextWaiting, "w", "next agent that waits for you"},
	{"Move", Jump, "o", "go to the agent's tmux pane"},
	{"Look", Detail, "enter", "full detail and plan"},
	{"Look", Variables, "v", "a variable's value"},
	{"Look", Filter, "/ f4 f3", "filter"},
	{"Look", User, "u", "one user's"},
	{"Look", All, "a", "all processes, or agents only"},
	{"Look", Flat, "t f5", "flat list, or trees"},
	{"Look", Fold, "left h", "fold, or go to the parent"},
	{"Look", Unfold, "right l", "unfold"},
	{"Look", FoldAll, "-", "fold every agent"},
	{"Look", UnfoldAll, "+ =", "unfold every tree"},
	{"Sort", Sort, "s f6", "by the next order"},
	{"Sort", SortCPU, "P", "by CPU"},
	{"Sort", SortMemory, "M", "by memory"},
	{"Sort", SortTime, "T", "by CPU time"},
	{"More", NiceLess, "f7", "raise its priority"},
	{"More", NiceMore, "f8", "lower its priority"},
	{"More", Mark, "m", "mark a turn start, or unmark"},
	{"More", Keep, "K", "keep it from rules and stops, or not"},
	{"More", History, "H", "what agents did in the last day"},
	{"More", Pause, "p", "pause the display"},
	{"More", Log, "L", "past stops"},
	{"More", Back, "esc", "back; never quits"},
	{"More", Suspend, "ctrl+z", "suspend agtree"},
	{"More", Help, "? f1", "help and legend"},
	{"More", Quit, "q f10 ctrl+c", "quit"},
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
// list unbinds an action, and a key that is given is taken from whichever action has it by default.
// Its errors are of type *Error.
func New(rebound map[Action][]string) (*Keymap, error) {
	k := &Keymap{actions: map[string]Action{}}
	var names []string
	taken := map[string]bool{}
	for _, keys := range rebound {
		for _, written := range keys {
			name, _ := canonical(written)
			taken[name] = true
		}
	}
	for _, d := range defaults {
		names = append(names, string(d.action))
		keys, custom := rebound[d.action]
		if !custom {
			keys = slices.DeleteFunc(strings.Fields(d.keys), func(key string) bool { return taken[key] })
		}
		keys, err := k.bind(d.action, keys)
		if err != nil {
			return nil, err
		}
		binding := key.NewBinding(key.WithKeys(keys...), key.WithHelp(strings.Join(keys, " "), d.help))
		k.Bindings = append(k.Bindings, Binding{binding, d.action, d.group})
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

func (k *Keymap) bind(action Action, keys []string) (names []string, err error) {
	for _, written := range keys {
		name, ok := canonical(written)
		if !ok {
			return nil, &Error{
				action, fmt.Sprintf(`%q is not a key; write one character, or a name such as "f5", "space" or "ctrl+k"`, written),
			}
		}
		if other, taken := k.actions[name]; taken {
			return nil, &Error{
				action, fmt.Sprintf("the key %q is bound twice, to %s and to %s; give one of them another key", name, other, action),
			}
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
