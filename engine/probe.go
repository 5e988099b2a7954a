package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// probeEvery is how often Probe looks while it waits, at most.
const probeEvery = 100 * time.Millisecond

// Probe returns the verdict of a PID or PID@START, which need not be an agent's.
// One that is absent, or cannot be read, is Unknown and no error.
func (e *Engine) Probe(ctx context.Context, written string, o view.ProbeOptions) (view.Judgement, error) {
	root, err := identify(written)
	unknown := func(reason string) (view.Judgement, error) {
		return view.Judgement{PID: root.PID, Verdict: view.Unknown, Reason: reason}, nil
	}
	if errors.Is(err, view.ErrRefused) || errors.Is(err, view.ErrNotFound) {
		_, _ = fmt.Sscanf(written, "%d", &root.PID)
		return unknown(view.Cause(err))
	}
	if err != nil {
		return view.Judgement{}, err
	}
	observing := e.separateOptions()
	observing.Roots = []view.ID{root}
	if !o.Since.IsZero() {
		observing.Since = new(proctable.Now().ToBoot(o.Since))
	}
	observer, deadline := observe.New(observing), time.Now().Add(o.Wait)
	defer observer.Save()
	for pause := time.Duration(0); sleep(ctx, pause); {
		began := time.Now()
		f, err := observer.LookWith(forVerdict)
		switch {
		case err != nil:
			return unknown(err.Error())
		case f.Foreign:
			return unknown("/proc belongs to another PID namespace")
		case f.Lookup(root) == nil:
			return unknown(fmt.Sprintf("pid %d has exited", root.PID))
		}
		if a := f.Lookup(root).AsAgent(); a.Verdict != view.Live || !time.Now().Before(deadline) {
			return present.Judgement(f, a), nil
		}
		pause = min(max(probeEvery, 4*time.Since(began)), time.Until(deadline))
	}
	return view.Judgement{}, ctx.Err()
}

// sleep reports whether the context has outlasted a pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
