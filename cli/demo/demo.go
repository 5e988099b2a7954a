// Package demo stages stand-in agents with real processes, so that someone with
// no agent can try everything.
//
// Its one rule: it sends no signal. Each stand-in holds a lifeline to the demo
// and exits when that ends, even if the demo was killed outright.
package demo

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view/problems"
)

const (
	markerVar = "AGTREE_DEMO"
	roleVar   = "AGTREE_DEMO_ROLE"
	portVar   = "AGTREE_DEMO_PORT"
	patience  = 10 * time.Second
)

// The descriptors that every stand-in inherits, in order from 3. They carry nothing: their end is the message.
const (
	lifeline = iota
	ready
	inherited
)

// Demo is a running cast of stand-ins.
type Demo struct {
	// Marker, as NAME=VALUE, is in the environment of its processes and no others.
	Marker string

	lifeline *os.File
	// began is when it did, and onBootClock the same time on that clock.
	began       time.Time
	onBootClock time.Duration
	// agents has the roles at the top of the cast by their pids, and commands has all the others.
	agents   map[int]role
	commands map[string]role
}

// Start returns once every stand-in is in place.
func Start() (*Demo, error) {
	ours, theirs, err := connect()
	if err != nil {
		return nil, err
	}
	d := &Demo{
		Marker: fmt.Sprintf("%s=%d.%d", markerVar, os.Getpid(), time.Now().UnixNano()), lifeline: ours[lifeline],
		began: time.Now(), onBootClock: proctable.Now().Now, agents: map[int]role{}, commands: map[string]role{},
	}
	var forkers sync.WaitGroup
	for i, r := range cast {
		r.tool = true
		cmd, err := r.start(strconv.Itoa(i), []string{d.Marker, "PWD=/"}, theirs)
		if err != nil {
			return nil, fmt.Errorf("starting a stand-in: %w", err)
		}
		d.agents[cmd.Process.Pid] = r
		d.learn(r)
		if reap := func() { _ = cmd.Wait() }; r.forks {
			forkers.Go(reap)
		} else {
			go reap()
		}
	}
	for _, f := range theirs {
		_ = f.Close()
	}

	awaitEnd(ours[ready])
	forkers.Wait()
	return d, nil
}

// learn notes all roles below one, each with its age.
func (d *Demo) learn(parent role) {
	for _, child := range parent.children {
		child.age = cmp.Or(child.age, parent.age)
		d.commands[child.command] = child
		d.learn(child)
	}
}

func (d *Demo) roleOf(pid int, argv []string) role {
	if r, isAtTop := d.agents[pid]; isAtTop {
		return r
	}
	return d.commands[strings.Join(argv, " ")]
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

// Scene returns what narrows an engine to the stand-ins.
func (d *Demo) Scene() *engine.Scene {
	return &engine.Scene{Marker: d.Marker, Status: d.status, Repos: repos, Dress: d.dress, Job: d.job}
}

// status stands in for the agents' status files.
func (d *Demo) status(_ *catalog.Kind, core *proctable.Process) model.Status {
	a := cmp.Or(d.agents[core.PID].agent, &agent{})
	turn := model.Turn{Start: d.onBootClock - a.prompted, Source: model.SourceStatus}
	return model.Status{
		Activity: model.Activity{Turn: turn, Says: a.says, Since: d.onBootClock - a.said, For: a.about},
		Cwd:      filepath.Join(os.Getenv("HOME"), a.project),
	}
}

// repos stands in for the files of git. A project's worktrees are named after it.
func repos(folder string) (project, branch string) {
	for _, r := range cast {
		if r.agent != nil && folder == filepath.Join(os.Getenv("HOME"), r.project) {
			project, _, _ = strings.Cut(filepath.Base(folder), "-")
			return project, r.branch
		}
	}
	return "", ""
}

// dress gives a stand-in the age of its role, and a size and a load that move in slow waves.
func (d *Demo) dress(p *proctable.Process) {
	const longestGrowth = 40
	if p.Zombie() {
		return
	}
	r, seconds := d.roleOf(p.PID, p.Argv), time.Since(d.began).Seconds()
	wave := math.Abs(math.Sin(seconds/5 + float64(p.PID)/9))
	megabytes := float64(r.megabytes)*(1+r.load*wave/2) + float64(r.grows)*min(seconds, longestGrowth)
	p.Started, p.RSS = d.onBootClock-r.age, int64(megabytes)<<20
	p.CPU = time.Duration(float64(r.age) * r.load * 0.7)
	if p.State != 'T' {
		p.Load = float32(r.load * (0.3 + 0.7*wave))
	}
}

// job gives a job the trouble of its role, and no other.
func (d *Demo) job(top *proctable.Process, facts *problems.Job) {
	facts.Quiet, facts.WasAlwaysQuiet = 0, false
	if trouble := d.roleOf(top.PID, top.Argv).trouble; trouble != nil {
		trouble(facts)
	}
}
