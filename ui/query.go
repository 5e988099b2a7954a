package ui

import (
	"io"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// answerTime is how long a terminal has to answer, over a slow link.
const answerTime = 700 * time.Millisecond

// query asks the terminal for its colour, and keeps the console from leaving before the answer, which the shell would get.
type query struct {
	isOpen bool
	// held is the quit or the suspension that waits.
	held tea.Msg
}

type unansweredMsg struct{}

// ask also asks what kind of terminal it is. Nearly all answer that, and in order, so it tells that no colour will follow.
func (q *query) ask(terminal io.Writer, program *tea.Program) {
	_, _ = io.WriteString(terminal, ansi.RequestBackgroundColor+ansi.RequestPrimaryDeviceAttributes)
	q.isOpen = true
	time.AfterFunc(answerTime, func() { program.Send(unansweredMsg{}) })
}

func (q *query) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	switch msg.(type) {
	case uv.PrimaryDeviceAttributesEvent, unansweredMsg:
		msg, *q = q.held, query{}
	case tea.QuitMsg, suspendMsg:
		if q.isOpen {
			q.held, msg = msg, nil
		}
	case tea.KeyMsg, tea.MouseMsg, tea.PasteMsg:
		if q.held != nil { // it was meant for the shell
			return nil
		}
	}
	return msg
}
