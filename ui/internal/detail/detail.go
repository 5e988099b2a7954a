// Package detail tells all that is known of the selected row: in a pane, on one line, or on a page.
//
// Its one rule: what a pane or a job has printed is only ever drawn. It is kept for one row, and in memory alone.
package detail

import (
	"context"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

// Reader reads more of one process.
type Reader func(ctx context.Context, id view.ID, full bool) (*view.Detail, error)

// Msg has no detail for a process that has exited.
type Msg struct {
	id     view.ID
	detail *view.Detail
}

// Model follows the selection, and keeps State.Detail up to date.
type Model struct {
	ctx   context.Context
	read  Reader
	state *state.State
	// of is the process that it follows, and isFull means that its page is open. Commands read both.
	of     atomic.Pointer[view.ID]
	isFull atomic.Bool
}

// New returns a Model that follows nothing yet.
func New(ctx context.Context, read Reader, s *state.State) *Model {
	return &Model{ctx: ctx, read: read, state: s}
}

// Follow returns a command that fetches the detail of a row, if that has just been selected or its page has just opened.
func (m *Model) Follow(r *rows.Row, isFull bool) tea.Cmd {
	hasOpened := !m.isFull.Swap(isFull) && isFull
	if r == nil || r.Process == nil {
		m.of.Store(nil)
		m.state.Detail = nil
		return nil
	}
	if was := m.of.Load(); was == nil || *was != r.Worker().ID {
		m.of.Store(new(r.Worker().ID))
		m.state.Detail = nil
	} else if !hasOpened {
		return nil
	}
	return func() tea.Msg { return m.Fetch() }
}

// Forget makes the next Follow fetch again.
func (m *Model) Forget() { m.of.Store(nil) }

// Fetch reads the detail of the process that is followed. It runs off the console's goroutine.
func (m *Model) Fetch() (msg Msg) {
	if id := m.of.Load(); id != nil {
		msg.id = *id
		msg.detail, _ = m.read(m.ctx, *id, m.isFull.Load())
	}
	return msg
}

// Update takes what was fetched, unless the selection has moved on.
func (m *Model) Update(msg Msg) {
	if id := m.of.Load(); id != nil && *id == msg.id {
		m.state.Detail = msg.detail
	}
}
