package ui

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
)

func TestAStrayWordPausesNothing(t *testing.T) {
	for keys, want := range map[string]int{"size": 0, "fuzzy": 0, "zx": 0, "z": 1} {
		o := sit(120, 32, colorprofile.Ascii, "", machine()...)
		o.press(keys)
		o.wait(2 * countdown)
		if len(o.fired) != want {
			t.Errorf("%s began %d changes", keys, len(o.fired))
		}
	}
}

func TestAFilterWithAMistakeSelectsNothing(t *testing.T) {
	for _, typed := range []string{"node !", "node " + strings.Repeat("!x ", maxFilter)} {
		o := sit(120, 32, colorprofile.Ascii, "", machine()...)
		o.press("/" + typed)
		o.Update(tea.KeyPressMsg{Code: tea.KeyF1})
		o.press("\x1bA")
		if o.views.list().CountPicked() > 0 || !strings.Contains(o.text(), "has a mistake") {
			t.Errorf("%.20s picked %d:\n%s", typed, o.views.list().CountPicked(), o.text())
		}
	}
}

func TestEveryPageFitsASliver(t *testing.T) {
	for _, opener := range []string{"L", "?", "\r"} {
		o := sit(120, 32, colorprofile.Ascii, "", machine()...)
		o.press(opener)
		for width := range 6 {
			o.Update(tea.WindowSizeMsg{Width: width, Height: 20})
			o.press("j")
			if o.mode() != reading {
				t.Errorf("the page of %q closed at %d columns", opener, width)
			}
		}
	}
}

func TestTheMenuWaitsForAFarHost(t *testing.T) {
	o := sit(120, 32, colorprofile.Ascii, "", machine()...)
	o.engine.isFarBehind = true
	o.Update(tea.KeyPressMsg{Code: tea.KeyF9})
	o.engine.isFarBehind = false
	o.Update(plannedMsg{})
	if !strings.Contains(o.text(), "Stop this turn's work") {
		t.Error(o.text())
	}
}

func TestTheMenuOffersSuspects(t *testing.T) {
	o := sit(120, 32, colorprofile.Ascii, "", machine()...)
	o.press("\t")
	o.Update(tea.KeyPressMsg{Code: tea.KeyF9})
	for o.menu.Choices[0].Label != "Stop its suspects too" {
		o.menu.Choices = o.menu.Choices[1:]
	}
	o.press("\r")
	if o.stops.Pending() == nil || !o.stops.Pending().Plan.Request.Suspects {
		t.Error(o.text())
	}
}

func TestAPanicInAStopEndsTheConsoleInOrder(t *testing.T) {
	o := sit(120, 32, colorprofile.Ascii, "", machine()...)
	o.press("x")
	o.wait(countdown)
	if crash, _ := o.command().(*Crash); crash == nil || !strings.Contains(crash.Trace, "a fault in the ladder") {
		t.Errorf("got %v", crash)
	}
}

func TestAWordTypedAtSpeedStopsNothing(t *testing.T) {
	for word, want := range map[string]int{
		"PROXY": 0, "XYZ": 0, "fix": 0, "fizz": 0, "xyz": 0, "Xy": 1, "jkx": 1, "px": 1, "oXygen": 0,
		"ls -x": 0, "ls x": 0, "ls -z": 0, "chmod +x": 0, "10x": 0, "3x": 0, "done!": 0, "j x": 1,
	} {
		o := sit(120, 32, colorprofile.Ascii, "", machine()...)
		for _, letter := range word {
			o.wait(120 * time.Millisecond)
			o.Update(tea.KeyPressMsg{Code: letter, Text: string(letter)})
		}
		o.wait(2 * countdown)
		if len(o.fired) != want {
			t.Errorf("%s began %d changes", word, len(o.fired))
		}
	}
}

func TestAnActionWhoseKeyWasTakenSaysThatItHasNone(t *testing.T) {
	o := sit(120, 30, colorprofile.Ascii, "[keys]\nup = 'x'", machine()...)
	if screen := o.text(); !strings.Contains(screen, "(no key) stops") {
		t.Error(screen)
	}
}
