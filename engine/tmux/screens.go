package tmux

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/proctable"
)

const (
	// screenLife is how long a pane's text holds once its process has run, and quietScreenLife how long if it has not.
	screenLife, quietScreenLife = 1500 * time.Millisecond, 15 * time.Second
	// screenWait is how long a caller waits for tmux. A later answer is kept for the next call.
	screenWait = 100 * time.Millisecond
	// These bound the text that is kept: its last lines, and the first bytes of each.
	screenLines, screenLineBytes = 48, 1024
)

// Screens keeps the text of the one pane that was last asked for. The zero value is ready, and safe for concurrent use.
type Screens struct {
	mutex  sync.Mutex
	latest *screen
}

type screen struct {
	of proctable.ID
	// asked is when the latest call of tmux began, and cpu is the process's clock as of then.
	asked time.Time
	cpu   time.Duration
	// failed is also true until that call has answered.
	failed bool
	lines  []string
}

// Of returns the last lines of the pane that is a process's terminal, or nil.
func (all *Screens) Of(ctx context.Context, p *proctable.Process) []string {
	socket, pane := Pane(p)
	if socket == "" || p.UID != os.Geteuid() || !p.Terminal {
		return nil
	}
	s, isDue := all.claim(p)
	if isDue && !reserve.Scarce() {
		terminal := p.TTY
		_, _ = reserve.Within(screenWait, func() error { // whose failure is noted in the screen
			lines, err := capture(ctx, socket, pane, terminal)
			all.mutex.Lock()
			defer all.mutex.Unlock()
			s.lines, s.failed = lines, err != nil
			return err
		})
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	return s.lines
}

// claim returns the screen of a process, and whether the caller should now ask tmux for its text.
func (all *Screens) claim(p *proctable.Process) (s *screen, isDue bool) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.latest == nil || all.latest.of != p.ID {
		all.latest = &screen{of: p.ID}
	}
	s = all.latest
	life, cpu := screenLife, p.CPUClock()
	if s.failed {
		life = restTime
	} else if cpu == s.cpu {
		life = quietScreenLife
	}
	if time.Since(s.asked) < life {
		return s, false
	}
	s.asked, s.cpu = time.Now(), cpu
	s.failed = true
	return s, true
}

// capture returns nothing for a pane that is not this terminal: its name came from a variable, which may be inherited or false.
func capture(ctx context.Context, socket, pane string, terminal uint32) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	args := []string{"-u", "-S", socket, "display-message", "-p", "-t", pane, "#{pane_tty}", ";", "capture-pane", "-p", "-t", pane}
	output, err := command(ctx, args...).Output()
	name, shown, _ := strings.Cut(string(output), "\n")
	if device, found := deviceOf(name); err != nil || !found || device != terminal {
		return nil, err
	}
	return lastLines(shown), nil
}

// lastLines leaves out blank lines, of which a pane is mostly made.
func lastLines(shown string) (lines []string) {
	for line := range strings.Lines(shown) {
		line = strings.TrimRight(line, " \n")
		if line != "" {
			lines = append(lines, strings.Clone(line[:min(len(line), screenLineBytes)]))
		}
	}
	return lines[max(0, len(lines)-screenLines):]
}
