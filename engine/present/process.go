package present

import (
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Presenter makes one listing after another. A process that has not changed is
// shared with the listing before, so that a quiet machine makes no garbage. The
// zero value is ready, for one goroutine at a time.
type Presenter struct {
	Look
	// boot is the wall time of the boot clock's zero, held still against the jitter between two clocks.
	boot time.Time
	// woke is the same for the clock of Look.Awake.
	woke  time.Time
	shown map[int]*shown
	// round counts the listings, and shownNow the processes of the latest.
	round, shownNow int
	// epoch counts the changes of boot and woke.
	epoch int
	// child is the reason of parent's children, which siblings share.
	parent *model.Node
	child  string
}

// shown is the latest view of one pid, and what its command was made from.
type shown struct {
	process *view.Process
	details *proctable.Details
	wrapper bool
	// started and active are what its two times were made from, as of epoch.
	started, active time.Duration
	epoch           int
	round           int
}

var noPorts = []int{}

// letters spares each process a string for its state.
var letters = func() (letters [256]string) {
	for _, letter := range "RSDZTtXIPW" {
		letters[letter] = string(letter)
	}
	return letters
}()

func (p *Presenter) begin(s Look) {
	if p.shown == nil {
		p.shown = map[int]*shown{}
	}
	if boot := s.ToWall(0); boot.Sub(p.boot).Abs() > time.Millisecond {
		p.boot, p.epoch = boot, p.epoch+1
	}
	if woke := s.Wall.Add(-s.Awake); woke.Sub(p.woke).Abs() > time.Second {
		p.woke, p.epoch = woke, p.epoch+1
	}
	p.Look = s
	p.round, p.shownNow = p.round+1, 0
}

// end lets go of the forest, and of the processes that have left it once they are many.
func (p *Presenter) end() {
	p.Look, p.parent = (Look{}), nil
	if len(p.shown) <= p.shownNow+p.shownNow/4 {
		return
	}
	for pid, s := range p.shown {
		if s.round != p.round {
			delete(p.shown, pid)
		}
	}
}

func (p *Presenter) process(n *model.Node, below int, active time.Duration) *view.Process {
	s := p.shown[n.PID]
	if s == nil {
		s = &shown{}
		p.shown[n.PID] = s
	}
	now := view.Process{
		ID: n.ID, PID: n.PID, PPID: n.PPID, PGID: n.PGID, SID: n.SID, Host: p.Host,
		Name: n.Name, Mark: view.Mark(n.Mark.String()), Evidence: n.Evidence.String(),
		Reason: p.reason(n), Thread: n.Thread, CPU: n.CPU.Seconds(), RSS: n.RSS, Memory: n.Memory, Ports: p.portsOf(n),
		Paused: n.State == 'T', Load: n.Load, Below: int32(below), Spared: n.Spared != nil,
		Detached: n.Detached, Asker: n.Asker, SparedAs: n.WhySpared(),
	}
	now.State = letters[n.State]
	now.Threads = n.Threads
	now.Nice = n.Nice
	now.MemEstimated = n.Estimated
	was := s.process
	if was != nil && s.started == n.Started && s.active == active && s.epoch == p.epoch {
		now.Started, now.QuietSince = was.Started, was.QuietSince
	} else {
		now.Started = view.At(p.boot.Add(n.Started))
		if active > 0 {
			now.QuietSince = view.At(p.woke.Add(active))
		}
	}
	if p.Usage != nil {
		now.IO, now.Swap = p.Usage[n.ID].IO, p.Usage[n.ID].Swap
	}
	if len(p.Kept) > 0 {
		now.Kept = p.Kept[n.ID]
	}
	if n.Detached {
		now.Cwd = p.Folders[n.ID]
		now.Branch = p.Places[now.Cwd].Branch
	}
	if now.Evidence == "" && n.Mark == model.MarkLauncher {
		now.Evidence = "launcher"
	}
	if len(p.Clients) > 0 {
		now.InUseBy = p.UsersOf(n, p.Clients)
	}
	if n.Zombie() {
		now.Reaper = n.Reaper()
	}
	isSameProgram := was != nil && s.details == n.Details && was.Name == n.Name
	if isSameProgram && s.wrapper == n.Wrapper && was.Mark == now.Mark {
		now.Command = was.Command
		now.Program = was.Program
		now.Shell = was.Shell
		now.Wraps = was.Wraps
		now.User = was.User
	} else {
		now.Command = n.Command()
		now.Program = n.Program()
		now.Shell = n.Shell() != ""
		now.Wraps = n.Wraps()
		now.User = proctable.UserName(n.UID)
	}
	if was == nil || !same(was, &now) {
		s.process = new(now)
	}
	s.details = n.Details
	s.wrapper = n.Wrapper
	s.round = p.round
	p.shownNow++
	s.started = n.Started
	s.active = active
	s.epoch = p.epoch
	return s.process
}

func (p *Presenter) reason(n *model.Node) string {
	if n.Evidence != model.EvidenceChild || n.Detached || n.AsAgent() != nil {
		return n.Why()
	}
	if n.Parent != p.parent {
		p.parent, p.child = n.Parent, n.Why()
	}
	return p.child
}

func (p *Presenter) portsOf(n *model.Node) []int {
	if p.Ports == nil {
		return nil
	}
	if ports := p.Ports[n.ID]; ports != nil {
		return ports
	}
	return noPorts
}

// same compares every field. TestEveryFieldIsCompared holds it to that.
func same(a, b *view.Process) bool {
	return a.ID == b.ID && a.PID == b.PID && a.PPID == b.PPID && a.PGID == b.PGID && a.SID == b.SID &&
		a.Load == b.Load && a.CPU == b.CPU && a.RSS == b.RSS && a.Memory == b.Memory && a.Below == b.Below && a.Started == b.Started &&
		a.Shell == b.Shell && a.Paused == b.Paused && a.Spared == b.Spared && a.Detached == b.Detached && a.Asker == b.Asker &&
		a.Name == b.Name && a.Command == b.Command && a.Mark == b.Mark && a.Evidence == b.Evidence && a.Reason == b.Reason && a.Thread == b.Thread &&
		a.QuietSince == b.QuietSince && a.IO == b.IO && a.Swap == b.Swap && a.User == b.User && a.Cwd == b.Cwd && a.Branch == b.Branch &&
		a.State == b.State && a.Threads == b.Threads && a.Nice == b.Nice && a.Wraps == b.Wraps && a.Program == b.Program && a.Kept == b.Kept &&
		a.SparedAs == b.SparedAs && a.Reaper == b.Reaper && slices.Equal(a.Ports, b.Ports) && (a.Ports == nil) == (b.Ports == nil) &&
		slices.Equal(a.InUseBy, b.InUseBy) && a.Container == b.Container && a.Host == b.Host && a.MemEstimated == b.MemEstimated
}
