package ui

import (
	"slices"
	"time"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
)

// typingGap is longer than the gap between the letters of a word.
const typingGap = 250 * time.Millisecond

// typing tells commands from words that were meant for another window.
type typing struct {
	// letters counts the quick letters before the latest key, but for leadUps. Unbound means that one of them does nothing.
	letters int
	unbound bool
	// last is the latest key, and at is when it came.
	last struct {
		isLetter bool
		action   keymap.Action
		at       time.Time
	}
}

// leadUps are the actions that somebody may well follow at once with a stop.
var leadUps = []keymap.Action{
	keymap.Up, keymap.Down, keymap.Top, keymap.Bottom, keymap.Fold, keymap.Unfold, keymap.NextWaiting, keymap.SelectAll,
}

func (t *typing) note(key tea.KeyPressMsg, action keymap.Action, now time.Time) {
	first, _ := utf8.DecodeRuneInString(key.Text)
	isLetter := unicode.IsLetter(first)
	switch {
	case !isLetter || !t.last.isLetter || now.Sub(t.last.at) >= typingGap:
		t.letters, t.unbound = 0, false
	case !slices.Contains(leadUps, t.last.action):
		t.letters++
		t.unbound = t.unbound || t.last.action == ""
	}
	t.last.isLetter = isLetter
	t.last.action = action
	t.last.at = now
}

// followsLetter reports whether the latest key came right after a letter.
func (t *typing) followsLetter() bool { return t.letters > 0 }

// isInWord is false after one command, which somebody may follow at once with another.
func (t *typing) isInWord() bool { return t.unbound || t.letters > 1 }
