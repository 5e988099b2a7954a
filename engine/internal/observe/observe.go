// Package observe is the one path from a snapshot to a forest. It gathers the
// facts that model needs, and cannot signal.
//
// Its one rule: only a display may take the cheap snapshot. Whatever decides
// something looks afresh.
package observe

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/engine/codex"
	"github.com/agtree/agtree/engine/docker"
	"github.com/agtree/agtree/engine/git"
	"github.com/agtree/agtree/engine/internal/turns"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/engine/systemd"
	"github.com/agtree/agtree/engine/tmux"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/proctable"
)

// freshFor is how long the details of a Look are good enough for a stop.
const freshFor = time.Second

// Options says what an Observer sees. Only Catalog is required.
type Options struct {
	Catalog *model.Catalog
	Store   *store.Store
	// Roots, Since and DeadKeeper are those of model.Facts.
	Roots      []proctable.ID
	Since      *time.Duration
	DeadKeeper proctable.ID
	// Marker, if set as NAME=VALUE, hides every process that lacks it.
	Marker string
	// Status, if set, stands in for agents' own files.
	Status func(*model.Kind, *proctable.Process) model.Status
	// Tag makes each Glance tag the agents that it sees, and their proven members.
	Tag bool
	// Skim makes looks quick, and fit only for a summary. What they see must not be saved.
	Skim bool
	// Repos, if set, stands in for the files of git.
	Repos func(folder string) (project, branch string)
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
	turns  *turns.Reader
	memory *model.Memory
	last   *model.Forest
	// glanced means that the reader holds details that only a display should trust.
	glanced bool
	saver   saver
	*shared
	// weighFor is the next Look's time for the scale.
	weighFor  time.Duration
	witnesses map[string]model.Witness
	// tagged has the tag that was last tried on each process.
	tagged map[proctable.ID]proctable.ID
	asking asking
	// focus is that of the latest glance.
	focus proctable.Focus
}

// shared is what an Observer has in common with its forks.
type shared struct {
	scale       proctable.Scale
	places      places
	titles      tmux.Titles
	repos       git.Finder
	usages      usages
	activities  activities
	descriptors *proctable.Descriptors
}

// Care is how long a look may spend on what it can do without.
type Care struct {
	// Weigh is for reading members' memory afresh.
	Weigh proctable.Budget
	// Titles is for tmux's answer, and Sample for measuring each process's load.
	Titles, Sample time.Duration
}

// New returns an Observer that knows what earlier runs saw.
func New(o Options) *Observer {
	return newObserver(o, o.Store.Seen(), &shared{descriptors: proctable.NewDescriptors()})
}

func newObserver(options Options, memory *model.Memory, shared *shared) *Observer {
	o := &Observer{Options: options, turns: turns.NewReader(options.Store), memory: memory, shared: shared}
	o.reader = o.newReader()
	return o
}

func (o *Observer) newReader() *proctable.Reader {
	markers := o.Catalog.Markers()
	if o.Marker != "" {
		markers = append(markers, markerName(o.Marker))
	}
	places := slices.Concat(agents.Places(), tmux.Places, model.TerminalVariables, docker.ClientVariables, []string{model.DisplayVariable})
	reading := proctable.Options{Markers: markers, Places: places, Descriptors: o.descriptors}
	if o.Skim {
		reading.Matters = o.mayBeAgent()
	}
	return proctable.NewReader(reading)
}

// mayBeAgent remembers its answer for each name of a process that has not been read: few names are many.
func (o Options) mayBeAgent() func(*proctable.Process) bool {
	byName := map[string]bool{}
	return func(p *proctable.Process) bool {
		may, known := byName[p.Name]
		if p.Known {
			return o.Catalog.MayBeAgent(p)
		} else if !known {
			may = o.Catalog.MayBeAgent(p)
			byName[p.Name] = may
		}
		return may
	}
}

// Fork returns an Observer for a stop or a subscriber, which knows every member that
// this one or any other agtree has seen.
func (o *Observer) Fork() *Observer {
	o.mutex.Lock()
	memory := &model.Memory{Members: maps.Clone(o.memory.Members), Origins: maps.Clone(o.memory.Origins), Containers: maps.Clone(o.memory.Containers)}
	fork := newObserver(o.Options, memory, o.shared)
	fresh := o.last != nil && !o.glanced && proctable.Now().Now-o.last.Now < freshFor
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
func (o *Observer) Reconfigure(catalog *model.Catalog, tag bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.Catalog, o.Tag = catalog, tag
	o.reader, o.focus = o.newReader(), proctable.Focus{} // whose new details make the forest classify anew
}

// LearnFrom takes on what a fork has seen, once that is idle.
func (o *Observer) LearnFrom(fork *Observer) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if fork.last == nil || fork.last.Foreign {
		return
	}
	if o.memory.Absorb(fork.memory, fork.last.Snapshot); o.last == nil || o.last.Now < fork.last.Now {
		o.last = fork.last
	}
	o.saver.unsaved = o.saver.unsaved || fork.saver.unsaved
}

// MeasureNext makes the next Look read members' memory afresh, for at most so long.
func (o *Observer) MeasureNext(budget time.Duration) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.weighFor = budget
}

// Look reads every process afresh, but for its memory.
func (o *Observer) Look() (*model.Forest, error) { return o.build(nil, Care{}) }

// LookWith is Look for somebody who will read the result.
func (o *Observer) LookWith(care Care) (*model.Forest, error) { return o.build(nil, care) }

// Display is what a glance is for.
type Display struct {
	// Marks are the operator's turn marks.
	Marks map[proctable.ID]time.Duration
	// Everyone means that strangers are shown too.
	Everyone bool
	// Hurried means that somebody waits for the first frame, so that of very many processes it may leave some for the second.
	Hurried bool
}

// Glance is Look for a display, and far cheaper.
func (o *Observer) Glance(d Display) (*model.Forest, error) { return o.build(&d, Care{}) }

// careOfGlance waits for no other program in the first, on which the first frame waits.
func (o *Observer) careOfGlance() Care {
	if o.last == nil {
		return Care{Weigh: proctable.Budget{Time: 10 * time.Millisecond}, Titles: time.Nanosecond}
	}
	return Care{Weigh: proctable.Budget{Time: time.Millisecond}, Titles: 100 * time.Millisecond}
}

func (o *Observer) take(d *Display) (*proctable.Snapshot, error) {
	switch {
	case d == nil:
		return o.reader.Snapshot()
	case d.Everyone || o.last == nil && (!d.Hurried || len(o.Roots) > 0 || o.Marker != ""):
		return o.reader.Refresh()
	case o.last == nil:
		return o.reader.RefreshFor(proctable.Focus{Matters: o.mayBeAgent(), NeedsWhole: o.Catalog.NeedsWhole})
	}
	return o.reader.RefreshFor(o.focus)
}

// build is a glance if it is for a display.
func (o *Observer) build(d *Display, care Care) (*model.Forest, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	cheap, freshness := d != nil, docker.Lately
	var marks map[proctable.ID]time.Duration
	if cheap {
		o.glanced, marks, care, freshness = true, d.Marks, o.careOfGlance(), docker.Followed
	} else if care != (Care{}) {
		freshness = docker.Now
	}
	care.Weigh.Time, o.weighFor = max(care.Weigh.Time, o.weighFor), 0
	listing := freshness
	if !cheap && care.Weigh.Time > 0 { // as for the first look of a stop, which needs no fresh usage
		listing = docker.Now
	}
	snapshot, err := o.take(d)
	if reserve.LacksDescriptors(err) {
		defer reserve.Lend()()
		snapshot, err = o.take(d)
	}
	if err != nil {
		return nil, err
	}
	if care.Sample > 0 && !snapshot.Foreign {
		snapshot.SampleLoad(care.Sample)
	}
	if o.Marker != "" {
		snapshot = only(snapshot, o.Marker)
	}
	facts := model.Facts{
		Snapshot: snapshot, Catalog: o.Catalog, Memory: o.memory, Previous: o.last, Roots: o.Roots,
		Since: o.Since, Marks: marks, DeadKeeper: o.DeadKeeper, Status: o.Status, Exists: proctable.Exists,
	}
	if !snapshot.Foreign {
		facts.HungUp, facts.TalksTo = proctable.HungUp, proctable.TalksTo
		facts.Weigh = func(loads []proctable.Load) []proctable.Size { return o.scale.Weigh(loads, care.Weigh, !cheap) }
		facts.Surroundings = o.places.within(snapshot)
	}
	if isShownOrPlannedOn := care.Weigh.Time > 0; isShownOrPlannedOn && !snapshot.Foreign { // a sweep in mid-stop keeps to what its plan spared
		facts.Descriptors = descriptorsOf{o.descriptors, snapshot}
	}
	seesContainers := o.Engines != nil && !o.Skim && !snapshot.Foreign
	if seesContainers {
		facts.Scopes = systemd.Read(snapshot)
		o.addContainers(&facts, listing)
	}
	if o.Link != nil {
		facts.Consoles = o.Link.Consoles
	}
	since, until := time.Now(), time.Now().Add(care.Titles)
	if care.Titles == 0 {
		since = time.Time{} // so that nothing is asked
	}
	if o.turns.Title = func(p *proctable.Process) string { return o.titles.Of(p, since, until) }; facts.Status == nil {
		facts.Status, facts.Declared = o.turns.For(snapshot), o.asking.listDeclared(snapshot, o.turns.Declared)
	}
	o.asking.spare(&facts)
	isFirst := o.last == nil
	o.last = model.Build(facts)
	if seesContainers && len(o.last.Containers) > 0 {
		o.Engines.Measure(o.last.Containers, freshness)
	}
	// Another namespace's pids must not be stored as ours.
	o.saver.unsaved = (o.memory.Learn(o.last) || o.saver.unsaved) && !snapshot.Foreign
	if cheap {
		o.focus = o.last.Focus(o.focus)
	}
	if cheap && o.Tag && !snapshot.Foreign {
		o.tagAll(o.last, isFirst && d.Hurried)
	}
	return o.last, nil
}

// Newcomers is proctable.Reader.Newcomers.
func (o *Observer) Newcomers(skip func(int) bool, visit func(*proctable.Process)) (bool, error) {
	if o.Marker == "" {
		return o.reader.Newcomers(skip, visit)
	}
	return o.reader.Newcomers(skip, func(p *proctable.Process) {
		if marked(p, o.Marker) {
			visit(p)
		}
	})
}
