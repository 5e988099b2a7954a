// Package codex asks Codex's shared daemon which console shows each thread,
// and to interrupt a turn. It is used only where the config asks for it.
//
// Its one rule: the protocol is experimental, so an answer that is late or of
// a new shape is no answer, and pairs nothing.
package codex

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/proctable"
)

const (
	kind = "codex"
	// patience bounds a whole conversation, and freshFor is how long its answer is used.
	patience = time.Second
	freshFor = 3 * time.Second
)

// Link is safe for concurrent use.
type Link struct {
	mutex   sync.Mutex
	answers map[proctable.ID]answer
}

// answer is what one daemon said when it had these threads and consoles.
type answer struct {
	threads  []string
	consoles []proctable.ID
	pairs    map[string]proctable.ID
	at       time.Time
}

// New returns a Link that has asked nothing yet.
func New() *Link { return &Link{answers: map[proctable.ID]answer{}} }

func connect(daemon *model.Agent) (*client, error) {
	home := agents.Find(kind).Home.Path(daemon.Core.Places.Get)
	if daemon.Kind != kind+"-daemon" || daemon.Core.UID != os.Geteuid() || !filepath.IsAbs(home) {
		return nil, errors.New("it is no Codex daemon of this user")
	}
	return dial(filepath.Join(home, "app-server-control", "app-server-control.sock"), daemon.ID.PID)
}

// Consoles is model.Facts.Consoles. It returns nil if the daemon did not say.
func (l *Link) Consoles(daemon *model.Agent, consoles []*model.Agent) map[string]proctable.ID {
	now := answer{at: time.Now()}
	for _, t := range daemon.Threads {
		now.threads = append(now.threads, t.ID)
	}
	for _, console := range consoles {
		now.consoles = append(now.consoles, console.ID)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	was := l.answers[daemon.ID]
	if now.at.Sub(was.at) < freshFor && slices.Equal(was.threads, now.threads) && slices.Equal(was.consoles, now.consoles) {
		return was.pairs
	}
	now.pairs, now.at = pair(daemon, consoles), time.Now()
	l.answers[daemon.ID] = now
	return now.pairs
}

// pair goes by the server that each console runs for its own threads, on a port of its own.
func pair(daemon *model.Agent, consoles []*model.Agent) (pairs map[string]proctable.ID) {
	c, err := connect(daemon)
	if err != nil {
		return nil
	}
	defer c.close()
	ports, _ := proctable.NewPortFinder(proctable.NewDescriptors()).Ports(&proctable.Snapshot{}, func(yield func(*proctable.Process) bool) {
		_ = slices.ContainsFunc(consoles, func(a *model.Agent) bool { return !yield(a.Core.Process) })
	})
	pairs = map[string]proctable.ID{}
	for _, t := range daemon.Threads {
		servers, err := c.call("mcpServerStatus/list", params{"threadId": t.ID, "serverName": "codex_tui", "detail": "toolsAndAuthOnly"})
		if err != nil && !errors.Is(err, errRefused) {
			return nil // half an answer could make a console look settled
		}
		origin, badURL := url.Parse(servers.Get(`data.#(name=="codex_tui").httpOrigin`).Str)
		if err != nil || badURL != nil {
			continue
		}
		port, _ := strconv.Atoi(origin.Port())
		for console, listening := range ports {
			if slices.Contains(listening, port) {
				pairs[t.ID] = console
			}
		}
	}
	return pairs
}

// Interrupt ends a thread's turn, and reports whether one was under way.
func (*Link) Interrupt(daemon *model.Agent, thread string) (bool, error) {
	c, err := connect(daemon)
	if err != nil {
		return false, err
	}
	defer c.close()
	turns, err := c.call("thread/turns/list", params{"threadId": thread, "limit": 1, "itemsView": "notLoaded"})
	if turn := turns.Get("data.0"); err == nil && turn.Get("status").Str == "inProgress" {
		_, err = c.call("turn/interrupt", params{"threadId": thread, "turnId": turn.Get("id").Str})
		return err == nil, err
	}
	return false, err
}
