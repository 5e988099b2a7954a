package proctable

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/internal/reserve"
)

const (
	// patience is how long reads may make no progress before they count as stuck.
	patience = 200 * time.Millisecond
	// maxStuck bounds the threads that may be lost to reads that never return.
	maxStuck = 128
	// settleTime is how long a new process is given to set its title.
	settleTime = 2 * time.Second
)

// stuck holds the identities whose read has not returned. It is shared by all
// Readers, so that each such process costs one thread and one wait.
var stuck = struct {
	sync.Mutex
	ids map[ID]bool
}{ids: map[ID]bool{}}

// detailReader reads what processes were started with. It never changes, so Readers share it.
type detailReader struct {
	root   string
	wanted uses
}

// carryOver gives a process the details that it had in the last snapshot, if they still hold.
func (r *detailReader) carryOver(p, was *Process) {
	switch {
	case p.Zombie(), p.exiting && p.State != 'Z':
		p.Details = was.Details
	case was.putOff:
		p.Details = unread
	case was.image == p.image && was.Name == p.Name:
		p.Details = was.Details
		hasRun := p.clock != was.clock || p.CPU != was.CPU
		if hasRun && p.OnPipe() && !p.isBystander {
			r.followStdin(p)
		}
	}
}

// batch is one round of detail reads. Reading cmdline or environ takes the
// target's memory lock and can block for ever, so workers do it on copies and
// the caller can walk away from them.
type batch struct {
	reader *detailReader
	// needsWhole is that of a Focus.
	needsWhole func(*Process) bool
	jobs       []job
	next       atomic.Int64
	left       atomic.Int64
	done       chan struct{}
}

type job struct {
	id         ID
	image      uint64
	early      bool
	leaderless bool
	// brief, if set, is a copy of a process of which the command line may be enough.
	brief *Process
	// program is what is known while the environment is being read, in case that blocks.
	program atomic.Pointer[program]
	result  atomic.Pointer[Details]
}

// program is smaller than Details on purpose: as garbage between them, it would keep half of their pages in use.
type program struct {
	argv []string
	exe  string
	uid  int
	tag  ID
}

// outcome returns the best that is known of a process, given what was known before.
func (j *job) outcome(before *Details) *Details {
	switch program, result := j.program.Load(), j.result.Load(); {
	case result != nil && (result.Known || !before.Known):
		return result
	case before.Known:
		return before
	case program != nil:
		return &Details{
			Argv: program.argv, Exe: program.exe, UID: program.uid, Tag: program.tag,
			Known: true, EnvironUnread: true, partial: true,
		}
	}
	return blocked
}

// describe fills in the details of those processes that lack them.
func (r *detailReader) describe(table []Process, now time.Duration, brief brief) {
	var wanted []*Process
	stuck.Lock()
	for i := range table {
		p := &table[i]
		hasSettled := p.early && now-p.Started >= settleTime
		due := !p.Known || p.partial || hasSettled
		switch {
		case !due || p.Kernel || p.Zombie():
		case !stuck.ids[p.ID] && len(stuck.ids) < maxStuck:
			wanted = append(wanted, p)
		case !p.Known:
			p.Details = blocked
		}
	}
	stuck.Unlock()
	if len(wanted) == 0 {
		return
	}

	b := &batch{reader: r, needsWhole: brief.needsWhole, jobs: make([]job, len(wanted)), done: make(chan struct{})}
	for i, p := range wanted {
		j := &b.jobs[i]
		j.id = p.ID
		j.image = p.image
		j.early = now-p.Started < settleTime
		j.leaderless = p.isLeaderless()
		if brief.pids[p.PID] {
			j.brief = new(*p)
		}
	}
	b.left.Store(int64(len(wanted)))
	b.run()
	for i, p := range wanted {
		p.Details = b.jobs[i].outcome(p.Details)
	}
}

func (b *batch) run() {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for workers := min(1+len(b.jobs)/64, 4); ; workers *= 4 {
		if !reserve.Go(patience, b.work) {
			b.next.Store(int64(len(b.jobs)))
			return
		}
		for started := 1; started < workers && reserve.Go(0, b.work); {
			started++
		}
		for left := int64(-1); left != b.left.Load(); timer.Reset(patience) {
			left = b.left.Load()
			select {
			case <-b.done:
				return
			case <-timer.C:
			}
		}
		if b.abandon() >= maxStuck || b.next.Load() >= int64(len(b.jobs)) {
			b.next.Store(int64(len(b.jobs)))
			return
		}
	}
}

// abandon records the reads in flight as stuck, and returns how many are in all.
func (b *batch) abandon() int {
	stuck.Lock()
	defer stuck.Unlock()
	for i := range min(int(b.next.Load()), len(b.jobs)) {
		if b.jobs[i].result.Load() == nil {
			stuck.ids[b.jobs[i].id] = true
		}
	}
	return len(stuck.ids)
}

var buffers = sync.Pool{New: func() any { return new(make([]byte, maxArgv)) }}

func (b *batch) work() {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for before := unread; ; {
		i := int(b.next.Add(1)) - 1
		if i >= len(b.jobs) {
			return
		}
		j := &b.jobs[i]
		d := b.read(j, buffer).sharing(before)
		before = d
		stuck.Lock()
		j.result.Store(d)
		j.program.Store(nil)
		delete(stuck.ids, j.id)
		stuck.Unlock()
		if b.left.Add(-1) == 0 {
			close(b.done)
		}
	}
}

func (b *batch) read(j *job, buffer *[]byte) *Details {
	if p := j.brief; p != nil {
		p.Details = b.reader.readArgv(p.PID, *buffer)
		if p.Details != nil && !b.needsWhole(p) {
			return p.Details
		}
	}
	d := b.reader.readDetails(j, buffer)
	if d.Known {
		d.early = j.early
	}
	return d
}
