// Package engine is the one door to agtree. The console and every command go
// through it, so a program that does gets their verdicts and their guards:
//
//	e, err := engine.Open(ctx, engine.Options{})
//	if err != nil {
//		log.Fatal(err)
//	}
//	defer e.Close()
//	listing, err := e.Look(ctx, view.Query{})
//	if err != nil {
//		log.Fatal(err)
//	}
//	for _, a := range listing.Agents {
//		fmt.Println(a.Kind, a.PID, a.Verdict)
//	}
//
// Its one rule: only Stop, Control, Run and TakeRunaways signal, and Stop takes no more than the plan
// that it is given, and what has started since.
package engine

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/codex"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/docker"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/internal/pressure"
	"github.com/agtree/agtree/engine/internal/recorder"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/engine/tmux"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
	"github.com/agtree/agtree/view/problems"
)

// ErrClosed is the error for a stop or a change that is asked for after Close.
var ErrClosed = errors.New("agtree is closing")

// Options says what an Engine sees and may do. With the zero value it goes by
// the user's config and stored state, as the commands do.
type Options struct {
	// ReadOnly refuses every plan.
	ReadOnly bool
	// Tag makes Refresh and Subscribe tag the agents that they see, unless ReadOnly or the config forbids it.
	Tag bool
	// Recording lets Refresh and Subscribe add to the history.
	Recording Recording
	// Roots, each a PID or PID@START, are taken for agents whatever they are, and only they are listed.
	Roots []string
	// Config, if not nil, is the text of a config file, in place of the user's.
	Config []byte
	// Warn, if set, hears once of each trouble with the stored state, on any goroutine.
	Warn func(error)
	// Host, if set, is the name of this machine among others. It goes into listings, for host: to match.
	Host string
	// Scene, if set, narrows the Engine to some stand-ins.
	Scene *Scene
}

// Scene is a cast of stand-in agents. An Engine on one sees nothing else, and stores nothing.
type Scene struct {
	// Marker, as NAME=VALUE, is in the environment of its processes and no others.
	Marker string
	// Status stands in for the agents' own files.
	Status func(*catalog.Kind, *proctable.Process) model.Status
	// Repos stands in for the files of git.
	Repos func(folder string) (project, branch string)
	// Dress, if set, gives each process its age, size and load. Job changes the facts from which a job's problems are found.
	Dress func(*proctable.Process)
	Job   func(top *proctable.Process, facts *problems.Job)
}

// Engine looks at one machine, and stops what is asked. It is safe for concurrent use.
type Engine struct {
	readOnly bool
	// host is this machine's name among others. Home is the user's, if it has one.
	host, home string
	catalog    atomic.Pointer[catalog.Catalog]
	config     atomic.Pointer[config.Config]
	mayTag     bool
	observing  observe.Options
	observer   func() *observe.Observer
	log        stopLog
	// stageJob is the Job of its Scene, if it has one.
	stageJob func(*proctable.Process, *problems.Job)
	// archive is nil unless it records history, as recorder.
	archive  *recorder.Archive
	recorder store.Recorder

	// latest is the refresh that Preview and Detail answer from.
	latest atomic.Pointer[refresh]
	// isOutdated means that something has been kept or marked since then.
	isOutdated atomic.Bool
	// subscriptionLooked holds at most one word that a subscription has refreshed.
	subscriptionLooked chan struct{}
	// inspected is the latest inspection for a Detail.
	inspected atomic.Pointer[inspected]
	screens   tmux.Screens
	causes    causes
	safety    safety
	pressure  pressure.Monitor
	// presenting guards presenter.
	presenting sync.Mutex
	presenter  present.Presenter

	// mutex guards the rest.
	mutex       sync.Mutex
	marks       map[view.ID]time.Duration
	subscribers map[chan *view.Report]bool
	// kept is what was last known to be. It outlasts a deletion of the stored state, and is all that a Scene has.
	kept   map[view.ID]bool
	looked bool
	closed bool
	stops  sync.WaitGroup
}

// Open reads the config, and pins each root to the identity that it has now. It reads no other process yet.
func Open(ctx context.Context, o Options) (*Engine, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := o.config()
	if err != nil {
		return nil, err
	}
	e := &Engine{
		host: o.Host, readOnly: o.ReadOnly, mayTag: o.Tag && !o.ReadOnly && o.Scene == nil,
		marks: map[view.ID]time.Duration{}, kept: map[view.ID]bool{}, subscribers: map[chan *view.Report]bool{},
		subscriptionLooked: make(chan struct{}, 1),
	}
	e.configure(c)
	if o.Host != "" {
		e.home = filter.RealPath(os.Getenv("HOME"))
	}
	if scene := o.Scene; scene != nil {
		e.observing = observe.Options{Catalog: c.Catalog(), Marker: scene.Marker, Status: scene.Status, Repos: scene.Repos, Dress: scene.Dress}
		e.stageJob = scene.Job
		e.log = &memoryLog{}
	} else {
		e.observing = observe.Options{Catalog: c.Catalog(), Store: store.Open(o.warn), Tag: e.mayTag && c.Tag, Engines: new(docker.Engines)}
		e.log = e.observing.Store
		if c.CodexLink {
			e.observing.Link = codex.New()
		}
	}
	for _, written := range o.Roots {
		id, err := identify(written)
		if err != nil {
			return nil, err
		}
		e.observing.Roots = append(e.observing.Roots, id)
	}
	e.observer = sync.OnceValue(func() *observe.Observer {
		observer := observe.New(e.observing)
		e.mutex.Lock()
		defer e.mutex.Unlock()
		e.looked = true
		return observer
	})
	e.beginRecording(o)
	return e, nil
}

// Reconfigure takes the catalog, the graces, the rules, the bounds of history and the tag setting
// from the text of another config, for all later looks and stops.
func (e *Engine) Reconfigure(text []byte) error {
	c, err := config.Parse(text)
	if err != nil {
		return err
	}
	e.configure(c)
	e.observer().Reconfigure(c.Catalog(), e.mayTag && c.Tag)
	return nil
}

func (e *Engine) configure(c *config.Config) {
	e.config.Store(c)
	e.catalog.Store(c.Catalog())
}

// separateOptions are for an observer of its own, which goes by the latest config and tags nothing.
func (e *Engine) separateOptions() observe.Options {
	options := e.observing
	options.Catalog, options.Tag = e.catalog.Load(), false
	return options
}

func (o Options) config() (*config.Config, error) {
	if o.Config == nil {
		return config.Load()
	}
	return config.Parse(o.Config)
}

func (o Options) warn(err error) {
	if o.Warn != nil {
		o.Warn(err)
	}
}

func identify(written string) (view.ID, error) {
	target, err := actions.ParseTarget(written)
	if err != nil {
		return view.ID{}, err
	}
	return target.Identify()
}

// Close lets no more stops or other changes begin, waits for those that have, and stores the
// members that were seen. A program must not exit in mid-stop: what is frozen would stay so.
func (e *Engine) Close() {
	e.mutex.Lock()
	wasOpen := !e.closed
	e.closed = true
	looked := e.looked
	e.mutex.Unlock()
	e.stops.Wait()
	if e.archive != nil && wasOpen {
		e.archive.Close()
	}
	if looked {
		e.observer().Save()
	}
	if e.observing.Engines != nil {
		e.observing.Engines.Close()
	}
}
