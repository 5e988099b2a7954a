// Package keymap is the one table of the console's keys. It feeds dispatch, the
// help screen, the list of commands and the key reference, so that they cannot disagree.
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

// Binding is an action with its keys and its help.
type Binding struct {
	key.Binding
	Action Action
	Group  string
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

// Keys returns those of an action.
func (k *Keymap) Keys(action Action) []string {
	for _, b := range k.Bindings {
		if b.Action == action {
			return b.Keys()
		}
	}
	return nil
}

// First returns the first key of an action, or "" if it has none.
func (k *Keymap) First(action Action) string {
	if keys := k.Keys(action); len(keys) > 0 {
		return keys[0]
	}
	return ""
}

// Reference returns the bindings as a Markdown table.
func (k *Keymap) Reference() string {
	table := "| Keys | Does | Action in the config |\n|---|---|---|\n"
	for _, b := range k.Bindings {
		keys := "none"
		if len(b.Keys()) > 0 {
			keys = "`" + strings.Join(b.Keys(), "` `") + "`"
		}
		table += fmt.Sprintf("| %s | %s | `%s` |\n", keys, b.Help().Desc, b.Action)
	}
	return table
}
