package ui

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/popup"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

// requests makes the commands of the keys that do something with the selected row, but change no process.
type requests struct {
	ctx    context.Context
	engine Engine
	copy   func(context.Context, string) error
}

// requestsOfActions are given the selected row, which may be nil.
var requestsOfActions = map[keymap.Action]func(requests, *state.State, *rows.Row) tea.Cmd{
	keymap.Mark: requests.toggleMark, keymap.Jump: requests.jump, keymap.Keep: requests.toggleKeep,
	keymap.Variables: requests.listVariables, keymap.CopyPID: requests.copyPID, keymap.CopyCommand: requests.copyCommand,
}

type (
	// markedMsg is a notice after which the listing is out of date.
	markedMsg string
	// copiedMsg has words for the terminal's clipboard.
	copiedMsg    struct{ words, notice string }
	variablesMsg struct {
		process *view.Process
		detail  *view.Detail
	}
	valueMsg struct {
		menu  *popup.Menu
		value string
	}
)

func say(words string) tea.Cmd { return func() tea.Msg { return state.NoticeMsg(words) } }

const (
	selectAgent   = "Select a running agent first."
	selectProcess = "Select a process first."
)

func hasAgent(r *rows.Row) bool { return r != nil && !r.IsGhost && r.Agent != nil }

func isOneProcess(r *rows.Row) bool {
	return r != nil && !r.IsGhost && r.Process != nil && r.Kind != rows.Run
}

func (q requests) toggleMark(_ *state.State, r *rows.Row) tea.Cmd {
	if !hasAgent(r) {
		return say(selectAgent)
	}
	a := r.Agent
	return func() tea.Msg {
		switch at, err := q.engine.ToggleMark(q.ctx, a.ID); {
		case err != nil:
			return state.NoticeMsg("Cannot mark " + a.Title + ": " + view.Cause(err))
		case at.IsZero():
			return markedMsg("Unmarked " + a.Title + ".")
		default:
			clock := at.Local().Format(time.TimeOnly)
			return markedMsg("Marked a turn start for " + a.Title + " at " + clock + ": only what starts from now is live.")
		}
	}
}

func (q requests) jump(_ *state.State, r *rows.Row) tea.Cmd {
	if !hasAgent(r) {
		return say(selectAgent)
	}
	title, console := r.Agent.Title, r.Agent.ID
	if t := r.OwnThread(); t != nil && t.Paired != "" {
		console = t.Console
	}
	return func() tea.Msg {
		did, err := q.engine.Jump(q.ctx, console)
		if err != nil {
			return state.NoticeMsg("Cannot go to " + title + ": " + view.Cause(err))
		}
		return state.NoticeMsg(did)
	}
}

func (q requests) toggleKeep(_ *state.State, r *rows.Row) tea.Cmd {
	if r == nil || r.IsGhost || r.Process == nil {
		return say(selectProcess)
	}
	targets, keep := r.Targets(), !r.IsKept()
	for _, link := range r.Chain {
		if link.Kept {
			targets = append(targets, link.ID.String())
		}
	}
	return func() tea.Msg {
		for _, target := range targets {
			if _, err := q.engine.Keep(q.ctx, target, keep); err != nil {
				return state.NoticeMsg("It cannot be kept: " + view.Cause(err) + ".")
			}
		}
		if keep {
			return markedMsg("Kept: it stops only when you select it.")
		}
		return markedMsg("No longer kept.")
	}
}

func (q requests) copyPID(_ *state.State, r *rows.Row) tea.Cmd {
	switch {
	case !isOneProcess(r):
		return say(selectProcess)
	case r.Process.Container != nil:
		return q.copyWords(r.Process.Container.ID, "its id")
	}
	pid := strconv.Itoa(r.Process.PID)
	return q.copyWords(pid, "pid "+pid)
}

// copyCommand copies a shell's script as it is, and any other command with the quotes that a shell would need.
func (q requests) copyCommand(_ *state.State, r *rows.Row) tea.Cmd {
	if !isOneProcess(r) {
		return say(selectProcess)
	}
	p := r.Process
	return func() tea.Msg {
		command := p.Command
		if d, err := q.engine.Detail(q.ctx, p.ID, false); err == nil && !p.Shell && len(d.Argv) > 1 {
			var words []string
			for _, argument := range d.Argv {
				words = append(words, text.ShellWord(argument))
			}
			command = strings.Join(words, " ")
		}
		return q.copyWords(command, "its command")()
	}
}

// copyWords cleans them first: a line break or an escape in a clipboard would act where it is pasted.
func (q requests) copyWords(words, what string) tea.Cmd {
	words = text.Clean(words)
	return func() tea.Msg {
		if q.copy != nil {
			if err := q.copy(q.ctx, words); err != nil {
				return copiedMsg{words, "Sent " + what + " to the terminal, but it may not arrive: " + err.Error()}
			}
		}
		return copiedMsg{words, "Sent " + what + " to the terminal's clipboard."}
	}
}

func (q requests) listVariables(_ *state.State, r *rows.Row) tea.Cmd {
	if !isOneProcess(r) {
		return say(selectProcess)
	}
	p := r.Worker()
	return func() tea.Msg {
		detail, err := q.engine.Detail(q.ctx, p.ID, true)
		if err != nil {
			return state.NoticeMsg("Its variables cannot be read: " + view.Cause(err) + ".")
		}
		return variablesMsg{p, detail}
	}
}

// variablesMenu has names, and shows one value at a key: they may be secrets, and a screen may be shared.
func (q requests) variablesMenu(t *draw.Theme, msg variablesMsg) *popup.Menu {
	menu := &popup.Menu{Title: fmt.Sprintf("Variables of pid %d, as it started", msg.process.PID), Stays: true}
	if msg.detail.Unread != "" {
		menu.Intro = []draw.Paragraph{t.Caution.Says("They cannot be read: " + msg.detail.Unread + ".")}
	}
	offer := func(label string, read func() string) {
		answer := func() tea.Msg { return valueMsg{menu, read()} }
		menu.Choices = append(menu.Choices, popup.Choice{Label: label, Do: func() tea.Cmd { return answer }})
	}
	offer("(its whole command line)", func() string { return strings.Join(msg.detail.Argv, " ") })
	for _, name := range msg.detail.Variables {
		offer(name, func() string {
			value, err := q.engine.Variable(q.ctx, msg.process.ID, name)
			if err != nil {
				return name + " cannot be read: " + view.Cause(err)
			}
			return name + "=" + value
		})
	}
	return menu
}
