package ui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
)

const (
	// typingGap is longer than the gap between the keys of a word.
	typingGap = 250 * time.Millisecond
	// repeatGap is longer than the gap between the repeats of a held key.
	repeatGap = 250 * time.Millisecond
)

// typing tells commands from text that was meant for another window.
type typing struct {
	// before counts the quick characters before the latest key, from the first that is no lead-up.
	before int
	// isText means that one of those does nothing, or opens a view whose selection nobody can have seen yet.
	isText bool
	// isHeld means that the latest key is one that stops or pauses, and is only repeating.
	isHeld bool
	// last is the latest key, and at is when it came.
	last struct {
		isCharacter bool
		action      keymap.Action
		at          time.Time
	}
}

// leadUps are the actions that somebody may well follow at once with a stop.
var leadUps = []keymap.Action{
	keymap.Up, keymap.Down, keymap.Top, keymap.Bottom, keymap.Fold, keymap.Unfold, keymap.NextWaiting,
	keymap.Select, keymap.SelectAll, keymap.SelectSafe,
}

func (t *typing) note(key tea.KeyPressMsg, action keymap.Action, now time.Time) {
	isCharacter, gap := key.Text != "", now.Sub(t.last.at)
	t.isHeld = action == t.last.action && gap < repeatGap && (beginsStop(action) || action == keymap.PauseWork)
	switch {
	case !isCharacter || !t.last.isCharacter || gap >= typingGap:
		t.before, t.isText = 0, false
	case t.before > 0 || !slices.Contains(leadUps, t.last.action):
		t.before++
		t.isText = t.isText || t.last.action == "" || t.last.action.OpensView()
	}
	t.last.isCharacter = isCharacter
	t.last.action = action
	t.last.at = now
}

// followsCharacter reports whether the latest key came right after another that types something.
func (t *typing) followsCharacter() bool { return t.before > 0 }

// isInText is false after one command, which somebody may follow at once with another.
func (t *typing) isInText() bool { return t.isText || t.before > 1 }
