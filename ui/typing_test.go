package ui

import (
	"context"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/agtree/agtree/view"
)

func TestAStrayWordPausesNothing(t *testing.T) {
	for keys, want := range map[string]int{"size": 0, "fuzzy": 0, "zx": 0, "z": 1} {
		o := sit(120, 32, colorprofile.Ascii, "", machine()...)
		o.press(keys)
		o.wait(2 * countdown)
		if o.stops.starting != want {
			t.Errorf("%s began %d changes", keys, o.stops.starting)
		}
	}
}

func TestAFilterWithAMistakeSelectsNothing(t *testing.T) {
	for _, typed := range []string{"node !", "node " + strings.Repeat("!x ", maxFilter)} {
		o := sit(120, 32, colorprofile.Ascii, "", machine()...)
		o.press("/" + typed)
		o.Update(tea.KeyPressMsg{Code: tea.KeyF1})
		o.press("\x1bA")
		if len(o.table.picked) > 0 || !strings.Contains(o.text(), "has a mistake") {
			t.Errorf("%.20s picked %d:\n%s", typed, len(o.table.picked), o.text())
		}
	}
}

func TestEveryPageFitsASliver(t *testing.T) {
	for _, opener := range []string{"H", "L", "?", "\r"} {
		o := sit(120, 32, colorprofile.Ascii, "", machine()...)
		o.press(opener)
		o.Update(retell([]*view.Span{{Points: []view.Point{{}}}}))
		for width := range 6 {
			o.Update(tea.WindowSizeMsg{Width: width, Height: 20})
			o.press("j")
			if o.mode != reading {
				t.Errorf("the page of %q closed at %d columns", opener, width)
			}
		}
	}
}

// farEngine has yet to hear from its host of any request with a filter, until it has answered.
type farEngine struct {
	*madeUpEngine
	hasAnswered bool
}

func (e *farEngine) Preview(ctx context.Context, r view.Request) (*view.Plan, error) {
	if r.Where != "" && !e.hasAnswered {
		return nil, view.ErrPending
	}
	if r.Where != "" {
		r = view.Request{Targets: []string{"130"}}
	}
	return e.madeUpEngine.Preview(ctx, r)
}

func (e *farEngine) Stop(context.Context, *view.Plan, view.StopOptions) (*view.Report, error) {
	panic("a fault in the ladder")
}

func TestTheMenuWaitsForAFarHost(t *testing.T) {
	o := sit(120, 32, colorprofile.Ascii, "", machine()...)
	far := &farEngine{madeUpEngine: o.engine}
	o.Engine = far
	o.Update(tea.KeyPressMsg{Code: tea.KeyF9})
	far.hasAnswered = true
	o.Update(plannedMsg{})
	if !strings.Contains(o.text(), "Stop this turn's work") {
		t.Error(o.text())
	}
}

func TestTheMenuOffersSuspects(t *testing.T) {
	o := sit(120, 32, colorprofile.Ascii, "", machine()...)
	o.press("\t")
	o.Update(tea.KeyPressMsg{Code: tea.KeyF9})
	o.press("j\r")
	if o.stops.pending == nil || !o.stops.pending.plan.Request.Suspects {
		t.Error(o.text())
	}
}

func TestAPanicInAStopEndsTheConsoleInOrder(t *testing.T) {
	o := sit(120, 32, colorprofile.Ascii, "", machine()...)
	o.Engine = &farEngine{madeUpEngine: o.engine}
	o.press("x")
	if crash, _ := o.fire()().(*Crash); crash == nil || !strings.Contains(crash.Trace, "a fault in the ladder") {
		t.Errorf("got %v", crash)
	}
}

func TestAWordTypedAtSpeedStopsNothing(t *testing.T) {
	for word, want := range map[string]int{"PROXY": 0, "XYZ": 0, "fix": 0, "fizz": 0, "xyz": 0, "Xy": 1, "jkx": 1, "px": 1, "oXygen": 0} {
		o := sit(120, 32, colorprofile.Ascii, "", machine()...)
		for _, letter := range word {
			o.wait(120 * time.Millisecond)
			o.Update(tea.KeyPressMsg{Code: letter, Text: string(letter)})
		}
		o.wait(2 * countdown)
		if o.stops.starting != want {
			t.Errorf("%s began %d changes", word, o.stops.starting)
		}
	}
}

func TestAnActionWhoseKeyWasTakenSaysThatItHasNone(t *testing.T) {
	o := sit(120, 30, colorprofile.Ascii, "[keys]\nup = 'x'", machine()...)
	if screen := o.text(); !strings.Contains(screen, "(no key) stops") {
		t.Error(screen)
	}
}
