package ui

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/detail"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

type refreshMsg struct {
	listing    *view.Listing
	detail     detail.Msg
	err        error
	generation int64
	took       time.Duration
}

// refresher asks the engine for listings, one at a time.
type refresher struct {
	ctx    context.Context
	engine Engine
	detail *detail.Model
	// generation tells a refresh that a later one has replaced it.
	generation atomic.Int64
}

func (r *refresher) after(delay time.Duration, query view.Query) tea.Cmd {
	generation := r.generation.Add(1)
	return func() tea.Msg {
		time.Sleep(delay)
		if generation != r.generation.Load() {
			return nil
		}
		began, msg := time.Now(), refreshMsg{generation: generation}
		msg.listing, msg.err = r.engine.Refresh(r.ctx, query)
		if msg.err == nil {
			msg.detail = r.detail.Fetch()
		}
		msg.took = time.Since(began)
		return msg
	}
}

func (r *refresher) isLatest(msg refreshMsg) bool { return msg.generation == r.generation.Load() }

// news says what the kernel has done at a ceiling since the last listing, or which container engine has just failed.
func news(s *state.State, now *view.Listing) string {
	before := s.Listing
	for _, a := range now.Agents {
		if !s.HasListing || a.Limits == nil {
			continue
		}
		killed := a.Limits.OOMKills
		i := slices.IndexFunc(before.Agents, func(b *view.Agent) bool { return b.ID == a.ID })
		if i >= 0 && before.Agents[i].Limits != nil {
			killed -= before.Agents[i].Limits.OOMKills
		}
		if killed > 0 {
			return fmt.Sprintf("The kernel killed %s of %s %d at its memory ceiling of %s.",
				text.Count(killed, "process"), a.Title, a.PID, text.Size(a.Limits.Memory))
		}
	}
	if len(now.Notes) > 0 && len(before.Notes) == 0 {
		return "Note: " + now.Notes[0] + "."
	}
	if now.Unreaped != nil && before.Unreaped == nil {
		return "Note: " + now.Unreaped.Reason + "."
	}
	return ""
}

// beginsToWait reports whether an agent waits now that did not before, or does so anew.
func beginsToWait(before, now *view.Listing) bool {
	if now.Totals.Waiting == 0 {
		return false
	}
	waited := map[view.ID]view.Saying{}
	for _, a := range before.Agents {
		waited[a.ID] = a.Saying
	}
	return slices.ContainsFunc(now.Agents, func(a *view.Agent) bool {
		was := waited[a.ID]
		isAnew := !was.StatusSince.IsZero() && a.StatusSince.Sub(was.StatusSince.Time) > time.Second
		return a.Status == view.Waiting && (was.Status != view.Waiting || isAnew)
	})
}
