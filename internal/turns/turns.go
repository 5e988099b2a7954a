// Package turns finds when each agent's turn began, and what it says of itself,
// from its own files and from what hooks recorded.
//
// Its one rule: those files are promised by nobody. One that is stale, partial,
// huge or of a new shape yields nothing, and the verdict then leans to live.
package turns

import (
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/internal/state"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const (
	busy = "busy"
	idle = "idle"
	// patience is how long an agent's files may take to read.
	patience = 500 * time.Millisecond
)

// Places are the variables of an agent's environment that say where its files are.
var Places = []string{"HOME", "CLAUDE_CONFIG_DIR", "COPILOT_HOME"}

// Reader reads agents' statuses, and keeps its place in their logs.
type Reader struct {
	store *state.Store
	// Cwd and OpenFiles are proctable's, unless a recorded table is replayed.
	Cwd       func(pid int) string
	OpenFiles func(pid int) []string
	agents    map[proctable.ID]*agent
}

// agent is what is kept of one agent between reads.
type agent struct {
	*proctable.Process
	clock proctable.Clock
	logs  map[string]*eventLog
	// converted keeps each wall time where it first fell on the boot clock, so that a later step of the wall clock moves no turn.
	converted map[int64]time.Duration
	lock      string
	searched  time.Duration
	reading   atomic.Bool
}

// NewReader returns a Reader; store holds what hooks recorded.
func NewReader(store *state.Store) *Reader {
	return &Reader{store: store, Cwd: proctable.Cwd, OpenFiles: proctable.OpenFiles, agents: map[proctable.ID]*agent{}}
}

// For returns the model.Facts.Status for one snapshot.
func (r *Reader) For(s *proctable.Snapshot) func(*model.Kind, *proctable.Process) model.Status {
	maps.DeleteFunc(r.agents, func(id proctable.ID, _ *agent) bool {
		p := s.Find(id.PID)
		return p == nil || p.ID != id
	})
	return func(kind *model.Kind, core *proctable.Process) model.Status {
		if r.agents[core.ID] == nil {
			r.agents[core.ID] = &agent{logs: map[string]*eventLog{}, converted: map[int64]time.Duration{}}
		}
		a, result := r.agents[core.ID], make(chan model.Status, 1)
		if a.reading.Swap(true) { // still stuck from an earlier snapshot
			return model.Status{}
		}
		a.Process, a.clock = core, s.Clock
		go func() {
			status := r.read(kind.TurnSource, a)
			a.reading.Store(false)
			result <- status
		}()
		select {
		case status := <-result:
			return status
		case <-time.After(patience):
			return model.Status{}
		}
	}
}

func (r *Reader) read(source string, a *agent) (status model.Status) {
	switch source {
	case "claude":
		status = a.claude()
	case "codex":
		status = a.codex(r.OpenFiles(a.PID))
	case "copilot":
		status = a.copilot()
	}
	addHooks(&status, r.store.Turns(a.ID))
	if len(status.Threads) > 0 {
		status.Activity = overall(status.Threads)
	}
	status.Cwd = r.Cwd(a.PID)
	return status
}

// addHooks takes the later turn start. The agent's own word on its state wins:
// no hook fires when a turn is interrupted.
func addHooks(status *model.Status, turns []state.Turn) {
	var latest model.Activity
	for _, t := range turns {
		hooked := model.Activity{Says: idle}
		if t.Start > 0 {
			hooked.Turn = model.Turn{Start: t.Start, Source: model.SourceHook}
		}
		if t.Start > t.End {
			hooked.Says = busy
		}
		if status.Threads == nil {
			latest = merge(hooked, latest)
		} else if thread, open := status.Threads[t.Session]; open || len(status.Sessions) == 0 {
			status.Threads[t.Session] = merge(thread, hooked)
		}
	}
	status.Activity = merge(status.Activity, latest)
}

func merge(first, second model.Activity) model.Activity {
	if first.Turn = first.Turn.Later(second.Turn); first.Says == "" {
		first.Says = second.Says
	}
	return first
}

// overall is the activity for a process that names no thread, and so could be
// of any: the earliest turn.
func overall(threads map[string]model.Activity) (all model.Activity) {
	first := true
	for _, t := range threads {
		if first || t.Turn.Start < all.Turn.Start {
			all.Turn, first = t.Turn, false
		}
		if all.Says != busy && t.Says != "" {
			all.Says = t.Says
		}
	}
	return all
}

// turnAt places a prompt on the boot clock. One from the future is no use.
func (a *agent) turnAt(wall time.Time) model.Turn {
	start, known := a.converted[wall.UnixNano()]
	if !known {
		// The file is read after the clocks, so it may be a little ahead of them.
		if start = a.clock.ToBoot(wall); wall.IsZero() || start > a.clock.Now+2*patience {
			return model.Turn{}
		}
		if len(a.converted) > 256 {
			clear(a.converted)
		}
		a.converted[wall.UnixNano()] = start
	}
	return model.Turn{Start: start, Source: model.SourceStatus}
}

// home returns the folder of an agent's files, by its environment if that can be read.
func (a *agent) home(override, folder string) string {
	get := a.Places.Get
	if a.Places == "" && a.UID == os.Geteuid() {
		get = os.Getenv
	}
	if dir := get(override); filepath.IsAbs(dir) {
		return dir
	} else if dir != "" {
		return filepath.Join(proctable.Cwd(a.PID), dir)
	}
	return filepath.Join("/", get("HOME"), folder)
}
