package tmux

import (
	"context"
	"maps"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/proctable"
)

const (
	// titleLife is how long an answer counts.
	titleLife  = 3 * time.Second
	maxServers = 8
)

// Titles keeps the titles of panes, with one call for all those of a server. The zero value is ready, and safe for concurrent use.
type Titles struct {
	mutex   sync.Mutex
	servers map[string]*server
}

type server struct {
	// titles are by their terminal's device number.
	titles map[uint32]string
	// asked is when the latest call began, and heard when the latest good one did.
	asked, heard time.Time
	// answered is closed when the latest call has ended.
	answered chan struct{}
	failed   bool
}

// Pane returns the socket and the pane that a process was started in, if it was.
func Pane(p *proctable.Process) (socket, pane string) {
	pane = p.Places.Get("TMUX_PANE")
	socket, _, _ = strings.Cut(p.Places.Get("TMUX"), ",")
	if digits, isPane := strings.CutPrefix(pane, "%"); !isPane || digits == "" || strings.Trim(digits, "0123456789") != "" || socket == "" {
		return "", ""
	}
	return socket, pane
}

// Of returns the title of the pane that is a process's terminal, or "". It asks its
// server unless that was done since a time, and waits for the answer until another.
func (t *Titles) Of(p *proctable.Process, since, until time.Time) string {
	socket, _ := Pane(p)
	if socket == "" || p.UID != os.Geteuid() || !p.Terminal {
		return ""
	}
	s, answered := t.ask(socket, since)
	if s == nil {
		return ""
	}
	select {
	case <-answered:
	case <-time.After(time.Until(until)):
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if time.Since(s.heard) > titleLife && s.heard.Before(since) {
		return ""
	}
	return s.titles[p.TTY]
}

func (t *Titles) ask(socket string, since time.Time) (*server, <-chan struct{}) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	maps.DeleteFunc(t.servers, func(_ string, s *server) bool { return time.Since(s.asked) > time.Minute })
	s := t.servers[socket]
	if s == nil && len(t.servers) >= maxServers {
		return nil, nil
	}
	if s == nil {
		s = (&server{})
		if t.servers == nil {
			t.servers = map[string]*server{}
		}
		t.servers[socket] = s
	}
	if !s.asked.Before(since) || (s.failed && time.Since(s.asked) < restTime) {
		return s, s.answered
	}
	asked, answered := time.Now(), make(chan struct{})
	s.asked = asked
	s.answered = answered
	s.failed = true // until it has answered
	if reserve.Scarce() || !reserve.Go(0, func() {
		defer close(answered)
		if titles, err := listTitles(socket); err == nil {
			t.mutex.Lock()
			defer t.mutex.Unlock()
			s.titles = titles
			s.heard = asked
			s.failed = false
		}
	}) {
		close(answered)
	}
	return s, answered
}

func listTitles(socket string) (map[uint32]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTime)
	defer cancel()
	output, err := command(ctx, "-u", "-S", socket, "list-panes", "-a", "-F", "#{pane_tty} #{pane_title}").Output()
	titles := map[uint32]string{}
	for line := range strings.Lines(string(output)) {
		terminal, title, _ := strings.Cut(strings.TrimSpace(line), " ")
		if device, found := deviceOf(terminal); found {
			titles[device] = title
		}
	}
	return titles, err
}
