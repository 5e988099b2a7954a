// Package watch is the one path from a snapshot to a forest, which the console
// and every command share. It gathers the facts that model needs.
//
// Its one rule: only a display may take the cheap snapshot. Whatever decides
// something looks afresh.
package watch

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/state"
	"github.com/agtree/agtree/internal/tmux"
	"github.com/agtree/agtree/internal/turns"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Options says what a Watcher sees. Only Catalog is required.
type Options struct {
	Catalog *model.Catalog
	Store   *state.Store
	// Roots, Since and Heir are those of model.Facts.
	Roots []proctable.ID
	Since *time.Duration
	Heir  proctable.ID
	// Marker, if set as NAME=VALUE, hides every process that lacks it.
	Marker string
	// Status, if set, stands in for agents' own files.
	Status func(*model.Kind, *proctable.Process) model.Status
}

// Watcher builds forests, and remembers members from one to the next. It is safe for concurrent use.
type Watcher struct {
	Options
	mutex  sync.Mutex
	reader *proctable.Reader
	turns  *turns.Reader
	memory *model.Memory
	last   *model.Forest
	saver  saver
}

// New returns a Watcher that knows what earlier runs saw.
func New(o Options) *Watcher { return newWatcher(o, o.Store.Seen()) }

func newWatcher(o Options, memory *model.Memory) *Watcher {
	markers := o.Catalog.Markers()
	if o.Marker != "" {
		markers = append(markers, markerName(o.Marker))
	}
	reader := proctable.NewReader(proctable.Options{Markers: markers, Places: slices.Concat(turns.Places, tmux.Places)})
	return &Watcher{Options: o, reader: reader, turns: turns.NewReader(o.Store), memory: memory}
}

// Fork returns a Watcher for a stop. It has read nothing yet, but knows every
// member that this one or any other agtree has seen.
func (w *Watcher) Fork() *Watcher {
	memory := w.Store.Seen()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	own := &model.Memory{Members: maps.Clone(w.memory.Members), Origins: maps.Clone(w.memory.Origins)}
	own.Absorb(memory, nil)
	return newWatcher(w.Options, own)
}

// Look reads every process afresh.
func (w *Watcher) Look() (*model.Forest, error) { return w.build(w.reader.Snapshot, nil) }

// Glance is Look for a display: cheaper, and with the operator's turn marks.
func (w *Watcher) Glance(marks map[proctable.ID]time.Duration) (*model.Forest, error) {
	return w.build(w.reader.Refresh, marks)
}

func (w *Watcher) build(take func() (*proctable.Snapshot, error), marks map[proctable.ID]time.Duration) (*model.Forest, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	snapshot, err := take()
	if err != nil {
		return nil, err
	}
	if w.Marker != "" {
		snapshot = only(snapshot, w.Marker)
	}
	facts := model.Facts{
		Snapshot: snapshot, Catalog: w.Catalog, Memory: w.memory, Previous: w.last, Roots: w.Roots,
		Since: w.Since, Marks: marks, Heir: w.Heir, Status: w.Status, Exists: proctable.Exists,
	}
	if facts.Status == nil {
		facts.Status = w.turns.For(snapshot)
	}
	w.last = model.Build(facts)
	// Another namespace's pids must not be stored as ours.
	w.saver.unsaved = (w.memory.Learn(w.last) || w.saver.unsaved) && !snapshot.Foreign
	return w.last, nil
}

// Newcomers is proctable.Reader.Newcomers.
func (w *Watcher) Newcomers(skip func(int) bool, visit func(*proctable.Process)) (bool, error) {
	return w.reader.Newcomers(skip, func(p *proctable.Process) {
		if w.Marker == "" || marked(p, w.Marker) {
			visit(p)
		}
	})
}

// Ports returns the listening ports of members, or of everyone.
func (w *Watcher) Ports(f *model.Forest, everyone bool) (map[proctable.ID][]int, error) {
	if f.Foreign {
		return nil, proctable.ErrUnsupported
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.reader.Ports(func(yield func(*proctable.Process) bool) {
		for n := range f.All() {
			if (everyone || n.Agent != nil) && !yield(n.Process) {
				return
			}
		}
	})
}
