// Package demo stages stand-in agents with real processes, so that someone with
// no agent can try everything.
//
// Its one rule: it sends no signal. Each stand-in holds a lifeline to the demo
// and exits when that ends, even if the demo was killed outright.
package demo

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

const (
	markerVar = "AGTREE_DEMO"
	roleVar   = "AGTREE_DEMO_ROLE"
	patience  = 10 * time.Second
)

// The descriptors that every stand-in inherits, in order from 3. The last three
// carry nothing: their end is the message.
const (
	lifeline = iota
	earlyReady
	turnBegun
	lateReady
	inherited
)

// Demo is a running cast of stand-ins.
type Demo struct {
	// Marker, as NAME=VALUE, is in the environment of its processes and no others.
	Marker string

	lifeline *os.File
	turn     time.Duration
	roles    map[int]role
}

// Start returns once every stand-in is in place.
func Start() (*Demo, error) {
	ours, theirs, err := connect()
	if err != nil {
		return nil, err
	}
	d := &Demo{
		Marker: fmt.Sprintf("%s=%d.%d", markerVar, os.Getpid(), time.Now().UnixNano()), lifeline: ours[lifeline], roles: map[int]role{},
	}
	var forkers sync.WaitGroup
	for i, r := range cast {
		r.tool = true
		cmd, err := r.start(strconv.Itoa(i), []string{d.Marker}, theirs)
		if err != nil {
			return nil, fmt.Errorf("starting a stand-in: %w", err)
		}
		d.roles[cmd.Process.Pid] = r
		if reap := func() { _ = cmd.Wait() }; r.forks {
			forkers.Go(reap)
		} else {
			go reap()
		}
	}
	for _, f := range theirs {
		_ = f.Close()
	}

	awaitEnd(ours[earlyReady])
	time.Sleep(20 * time.Millisecond) // start times count in hundredths of a second
	d.turn = proctable.Now().Now
	_ = ours[turnBegun].Close()
	awaitEnd(ours[lateReady])
	forkers.Wait()
	return d, nil
}

func connect() (ours, theirs []*os.File, err error) {
	for range inherited {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		if err != nil {
			return nil, nil, err
		}
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
		_ = unix.SetNonblock(pair[0], true) // for deadlines
		ours, theirs = append(ours, os.NewFile(uintptr(pair[0]), "demo")), append(theirs, os.NewFile(uintptr(pair[1]), "stand-in"))
	}
	return ours, theirs, nil
}

// awaitEnd returns when every stand-in has closed its end.
func awaitEnd(f *os.File) {
	_ = f.SetReadDeadline(time.Now().Add(patience))
	_, _ = io.Copy(io.Discard, f)
	_ = f.Close()
}

// Close ends the stand-ins, and waits for them.
func (d *Demo) Close() {
	if conn, err := d.lifeline.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) })
	}
	awaitEnd(d.lifeline)
}

// Status stands in for the agents' status files.
func (d *Demo) Status(_ *catalog.Kind, core *proctable.Process) model.Status {
	r := d.roles[core.PID]
	return model.Status{
		Activity: model.Activity{Turn: model.Turn{Start: d.turn, Source: model.SourceStatus}, Says: r.says, Since: d.turn, For: r.about},
		Cwd:      filepath.Join(os.Getenv("HOME"), r.project),
	}
}

// Repos stands in for the files of git. A project's worktrees are named after it.
func Repos(folder string) (project, branch string) {
	for _, r := range cast {
		if r.project != "" && folder == filepath.Join(os.Getenv("HOME"), r.project) {
			project, _, _ = strings.Cut(filepath.Base(folder), "-")
			return project, r.branch
		}
	}
	return "", ""
}
