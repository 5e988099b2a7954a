package ui

import (
	"testing"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
)

func TestLeavingWaitsForTheTerminalsAnswer(t *testing.T) {
	x := tea.KeyPressMsg{Code: 'x'}
	for _, leave := range []tea.Msg{tea.QuitMsg{}, suspendMsg{}} {
		for _, end := range []tea.Msg{uv.PrimaryDeviceAttributesEvent{62}, unansweredMsg{}} {
			q := query{isOpen: true}
			for i, step := range []struct{ in, out tea.Msg }{
				{x, x}, {leave, nil}, {x, nil}, {plannedMsg{}, plannedMsg{}}, {end, leave}, {unansweredMsg{}, nil}, {x, x}, {leave, leave},
			} {
				if got := q.filter(nil, step.in); got != step.out {
					t.Errorf("%T, %T, step %d: %#v", leave, end, i, got)
				}
			}
		}
	}
}
