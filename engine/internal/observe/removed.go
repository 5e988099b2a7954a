package observe

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/roundrobin"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/proctable"
)

// filePatience is how long a look waits for files, which may be on a dead mount.
const filePatience = 200 * time.Millisecond

// fewJobs is how many the first frame waits to have read. More are left to the second.
const fewJobs = 32

// Removed is what a process has lost from the disk.
type Removed struct {
	// Folder is the path of its working directory, if that has been removed. IsFolderBack means that there is a new one.
	Folder       string
	IsFolderBack bool
	// HasLostProgram is told only of an agent's core.
	HasLostProgram bool
}

// removals lets many processes take turns on a display. A process can lose these without running.
type removals struct {
	// queue keeps two looks from taking each other for a read that hangs.
	queue   sync.Mutex
	reading atomic.Bool
	// wasAsked is false until the first look.
	wasAsked bool
	known    roundrobin.Answers[proctable.ID, struct{}, Removed]
}

// Removed returns what has been removed of those processes that have lost anything. It returns nil if that takes too long.
func (o *Observer) Removed(f *model.Forest, of []*model.Node) map[proctable.ID]Removed {
	if f.Foreign || len(of) == 0 {
		return nil
	}
	r := &o.removals
	r.queue.Lock()
	defer r.queue.Unlock()
	isFirstFrame := f.Refreshed && !r.wasAsked
	r.wasAsked = true
	if isFirstFrame && len(of) > fewJobs {
		return nil
	}
	lost, _ := reserve.Alone(&r.reading, filePatience, func() map[proctable.ID]Removed {
		lost := map[proctable.ID]Removed{}
		r.known.Begin(!f.Refreshed)
		for _, n := range of {
			if removed := r.known.Get(n.ID, struct{}{}, func() Removed { return readRemoved(f, n) }); removed != (Removed{}) {
				lost[n.ID] = removed
			}
		}
		return lost
	})
	return lost
}

func readRemoved(f *model.Forest, n *model.Node) Removed {
	removed := Removed{Folder: proctable.RemovedFolder(n.PID), HasLostProgram: n.IsAgentProgram() && hasLostProgram(f, n)}
	if removed.Folder != "" {
		_, err := os.Stat(proctable.AsSeenBy(n.PID, removed.Folder))
		removed.IsFolderBack = err == nil
	}
	return removed
}

// hasLostProgram goes by the file by which an agent was recognised: its script, or else its executable.
func hasLostProgram(f *model.Forest, core *model.Node) bool {
	script := core.AgentScript()
	if script == "" {
		return proctable.HasLostProgram(core.PID)
	}
	if !filepath.IsAbs(script) {
		return false // it may have changed its folder since
	}
	written, err := proctable.Written(proctable.AsSeenBy(core.PID, script))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) && proctable.Exists(core.PID)
	}
	return f.ToBoot(written) > core.Started+agents.FileSlack && written.Before(f.Wall)
}
