// Package observe is the one path from a snapshot to a forest. It gathers the
// facts that model needs, and cannot signal.
//
// Its one rule: only a display may take the cheap snapshot. Whatever decides
// something looks afresh.
package observe

import (
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/engine/codex"
	"github.com/agtree/agtree/engine/docker"
	"github.com/agtree/agtree/engine/git"
	"github.com/agtree/agtree/engine/internal/turns"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/engine/tmux"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// freshFor is how long the details of a Look are good enough for a stop.
const freshFor = time.Second

// Options says what an Observer sees. Only Catalog is required.
type Options struct {
	Catalog *catalog.Catalog
	Store   *store.Store
	// Roots, Since and DeadKeeper are those of model.Facts.
	Roots      []proctable.ID
	Since      *time.Duration
	DeadKeeper proctable.ID
	// Marker, if set as NAME=VALUE, hides every process that lacks it.
	Marker string
	// Status, if set, stands in for agents' own files.
	Status func(*catalog.Kind, *proctable.Process) model.Status
	// Tag makes each Refresh tag the agents that it sees, and their proven members.
	Tag bool
	// Summary makes looks quick, and fit only for a summary. What they see must not be saved.
	Summary bool
	// Repos, if set, stands in for the files of git.
	Repos func(folder string) (project, branch string)
	// Dress, if set, gives each marked process its age, size and load.
	Dress func(*proctable.Process)
	// Link, if set, asks Codex's daemon about its threads.
	Link *codex.Link
	// Engines, if set, adds containers.
	Engines *docker.Engines
}

// Observer builds forests, and remembers members from one to the next. It is safe for concurrent use.
type Observer struct {
	Options
	mutex  sync.Mutex
	reader *proctable.Reader
	ports  *proctable.PortFinder
	turns  *turns.Reader
	memory *model.Memory
	last   *model.Forest
	// hasRefreshed means that the reader holds details that only a display should trust.
	hasRefreshed bool
	saver        saver
	*shared
	// readings and devices are those of the latest look, and forgot is when the memory last dropped what has exited.
	readings  *model.Readings
	devices   map[proctable.ID]proctable.Device
	forgot    time.Duration
	witnesses map[string]model.Witness
	// tagged has the tag that was last tried on each process.
	tagged map[proctable.ID]proctable.ID
	recent recent
	// hidden has the pids that were found to lack the Marker, since the latest look.
	hidden map[int]bool
	// focus is that of the latest refresh.
	focus proctable.Focus
	// refreshesAtRest counts those in a row that have found the machine so.
	refreshesAtRest int
}

// shared is what an Observer has in common with its forks.
type shared struct {
	sizer       proctable.Sizer
	places      places
	titles      tmux.Titles
	repos       git.Finder
	usages      usages
	activities  activities
	removals    removals
	hoards      hoards
	descriptors *proctable.Descriptors
}

// New returns an Observer that knows what earlier runs saw.
func New(o Options) *Observer {
	return newObserver(o, o.Store.Seen(), &shared{descriptors: proctable.NewDescriptors()})
}

func newObserver(options Options, memory *model.Memory, shared *shared) *Observer {
	o := &Observer{Options: options, turns: turns.NewReader(options.Store), memory: memory, shared: shared}
	o.readings, o.hidden = &model.Readings{}, map[int]bool{}
	o.ports = proctable.NewPortFinder(shared.descriptors)
	o.reader = o.newReader()
	return o
}

func (o *Observer) newReader() *proctable.Reader {
	markers := o.Catalog.Markers()
	if o.Marker != "" {
		markers = append(markers, markerName(o.Marker))
	}
	places := slices.Concat(agents.Places(), tmux.Places, model.TerminalVariables, docker.ClientVariables, []string{model.DisplayVariable})
	reading := proctable.Options{Markers: markers, Places: places}
	if o.Summary {
		reading.Matters = o.mayBeAgent()
	}
	return proctable.NewReader(reading)
}

// Fork returns an Observer for a stop or a subscriber, which knows every member that
// this one or any other agtree has seen.
func (o *Observer) Fork() *Observer {
	o.mutex.Lock()
	fork := newObserver(o.Options, o.memory.Clone(), o.shared)
	fork.readings, fork.devices = o.readings, o.devices // which only say what to read first
	fresh := o.last != nil && !o.hasRefreshed && proctable.Now().Now-o.last.Now < freshFor
	if fresh {
		fork.reader, fork.last = o.reader.Fork(), o.last
	}
	o.mutex.Unlock()
	if !fresh {
		fork.memory.Absorb(o.Store.Seen(), nil)
	}
	return fork
}

// Reconfigure makes the next look read and judge every process anew.
func (o *Observer) Reconfigure(c *catalog.Catalog, tag bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.Catalog, o.Tag = c, tag
	o.reader, o.focus = o.newReader(), proctable.Focus{} // whose new details make the forest classify anew
}

// LearnFrom takes on what a fork has seen, once that is idle.
func (o *Observer) LearnFrom(fork *Observer) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if fork.last == nil || fork.last.Foreign {
		return
	}
	o.memory.Absorb(fork.memory, fork.last.Snapshot)
	if o.last == nil || o.last.Now < fork.last.Now {
		o.last = fork.last
	}
	o.saver.unsaved = o.saver.unsaved || fork.saver.unsaved
}
