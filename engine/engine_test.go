package engine

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
	"github.com/agtree/agtree/view"
)

// The examples look at real processes too, so the whole package runs in one namespace.
func TestMain(m *testing.M) { stage.MainInside(m) }

func mustOpen(s *stage.Stage, o Options) *Engine {
	e, err := Open(context.Background(), o)
	s.Must(err)
	return e
}

func TestWhatAStopRefuses(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		defer s.Empty()
		s.Start(scene.Proc{Name: "stranger", OnTerm: scene.Witness})
		ctx, e, closed := context.Background(), mustOpen(s, Options{}), mustOpen(s, Options{})
		closed.Close()
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		plan, err := e.Plan(ctx, view.Request{Targets: []string{s.Arg("stranger")}})
		s.Must(err)
		accepted := view.StopOptions{AcceptCautions: true}
		for name, c := range map[string]struct {
			engine  *Engine
			ctx     context.Context
			plan    *view.Plan
			options view.StopOptions
			want    error
		}{
			"a caution that nobody read": {e, ctx, plan, view.StopOptions{}, view.ErrRefused},
			"a plan made by hand":        {e, ctx, &view.Plan{Request: plan.Request}, accepted, view.ErrRefused},
			"a negative grace":           {e, ctx, plan, view.StopOptions{AcceptCautions: true, Timing: &view.Timing{Grace: -1}}, view.ErrRefused},
			"a read-only engine":         {mustOpen(s, Options{ReadOnly: true}), ctx, plan, accepted, view.ErrRefused},
			"a closed engine":            {closed, ctx, plan, accepted, ErrClosed},
			"a context that has ended":   {e, cancelled, plan, accepted, context.Canceled},
		} {
			if _, err := c.engine.Stop(c.ctx, c.plan, c.options); !errors.Is(err, c.want) {
				s.Fatalf("%s: %v", name, err)
			}
		}
		s.Untouched("stranger")
	})
}

func TestASubscriberHearsOfEachChange(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		defer s.Empty()
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		e := mustOpen(s, Options{})
		defer e.Close()
		s.Start(scene.Proc{Name: "claude", Marks: true, Children: []scene.Proc{{Name: "tool", Cued: true}}})
		events, _ := e.Subscribe(ctx, view.Subscription{Interval: time.Millisecond})
		await := func(kind view.EventKind) view.Event {
			for event := range events {
				if event.Kind == kind {
					return event
				}
			}
			s.Fatalf("no %s came", kind)
			return view.Event{}
		}

		started := await(view.AgentStarted)
		s.Cue("claude", "tool")
		changed := await(view.VerdictChanged)
		s.Kill("claude")
		await(view.AgentExited)
		left := await(view.LeftoverFound)
		plan, err := e.Plan(ctx, view.Request{Leftovers: true})
		s.Must(err)
		_, err = e.Stop(ctx, plan, view.StopOptions{})
		s.Must(err)
		got := fmt.Sprintf("%s %v %s %s", started.Agent.Verdict, changed.Agent.Verdict != view.Settled, left.Leftover.Processes[0].Command, await(view.StopEnded).Stop.Outcome)
		if got != "settled true tool stopped" {
			s.Fatalf("got %s", got)
		}
	})
}
