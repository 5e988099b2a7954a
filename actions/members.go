package actions

import (
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// member is one target of a stop, and what has been done to it.
type member struct {
	// node is from the latest forest that held it.
	node   *model.Node
	handle *kernel.Handle
	// command, program and memory are from when it was first seen: a zombie has none.
	command, program string
	memory           view.Tally
	signals          []string
	// denied is why it may never be signalled. failed is why the latest signal
	// did not go out, for a cause that may pass.
	denied, failed error
	// rung is the highest whose signal it has had.
	rung view.Rung
	// dead means that it has exited, and wasZombie that it had when it was first seen.
	dead, wasZombie bool
	// frozen means that it has had SIGSTOP, and so must get SIGKILL.
	frozen bool
	// asked means that it has had the signal that it listens for, ahead of its rung's.
	asked bool
	// halted means that it is frozen until its turn, and deferred that its turn has been put off.
	halted, deferred bool
	// holds counts those that it is in.
	holds int
	// delicate is the command that it is part of, and entry the catalog's for this very process.
	delicate *delicate
	entry    *catalog.Delicate
	// holdings and stdio, its pipes among those, are from the plan. A look does not read them.
	holdings *proctable.Holdings
	stdio    []proctable.Channel
	// isRelay means that it may get no signal that it could pass on.
	isRelay bool
	// wrapper means that it is part of `agtree run`, which must die last.
	wrapper bool
}

// memberList is every target that a stop has seen.
type memberList struct {
	kernel Kernel
	// all is in the order found, which puts parents first.
	all   []*member
	heads []*member
	byID  map[proctable.ID]*member
	byPID map[int]*member
	// byStdio finds members by the ends of pipes that are their stdio. It is made on first use.
	byStdio map[proctable.End][]*member
	// groups are the leaders of the groups that the latest look found wholly ours.
	groups map[int]*member
	// early is a handle that was taken before the stop began.
	early *kernel.Handle
	// outOfDescriptors means that no more pidfds are held open.
	outOfDescriptors bool
}

func (r *memberList) begin(k Kernel, early *kernel.Handle, heads, targets []*model.Node) {
	r.byID = make(map[proctable.ID]*member, len(targets))
	r.byPID = make(map[int]*member, len(targets))
	r.groups = map[int]*member{}
	r.kernel, r.early = k, early
	if early != nil && !slices.ContainsFunc(targets, func(n *model.Node) bool { return n.ID == early.ID() }) {
		// It has been reaped, but its pidfd still reaches its group.
		r.byPID[early.ID().PID] = &member{handle: early, dead: true}
	}
	for _, n := range targets {
		r.add(n)
	}
	if early != nil && early.Unreaped {
		// Its group was made for it, and is ours even if it is too young for a look to prove that.
		r.groups[early.ID().PID] = r.byPID[early.ID().PID]
	}
	for _, n := range heads {
		if head := r.byID[n.ID]; head != nil {
			head.pin()
			r.heads = append(r.heads, head)
		}
	}
	r.pin(r.all)
}

func (r *memberList) add(n *model.Node) *member {
	m := &member{
		node: n, command: n.Command(), program: n.Program(), memory: n.Tally(),
		dead: n.Zombie(), wasZombie: n.Zombie(), wrapper: n.Wrapper,
	}
	m.handle, m.denied = kernel.NewHandle(r.kernel, n.ID)
	if r.early != nil && r.early.ID() == n.ID {
		m.handle = r.early
	}
	if n.Holdings != nil {
		m.holdings, m.stdio = n.Holdings, n.Holdings.Stdio()
	}
	r.all = append(r.all, m)
	r.byID[n.ID] = m
	r.byPID[n.PID] = m
	return m
}

// parentOf returns the member that another is a child of, or nil.
func (r *memberList) parentOf(m *member) *member {
	if m.node.Parent == nil || m.node.Detached {
		return nil
	}
	return r.byID[m.node.Parent.ID]
}

// addNewcomer is add for one that is found in mid-stop.
func (r *memberList) addNewcomer(n *model.Node) *member {
	m := r.add(n)
	if n.Forked { // its pages were counted as its parent's
		m.memory = view.Tally{}
	}
	return m
}

// pin spends descriptors on group leaders first: only their pidfds reach a group.
func (r *memberList) pin(members []*member) {
	if r.outOfDescriptors {
		return
	}
	for _, m := range members {
		if m.leadsGroup() {
			m.pin()
		}
	}
	for _, m := range members {
		if !m.leadsGroup() && !m.dead {
			m.pin()
		}
	}
}

func (m *member) leadsGroup() bool { return m.node.PID == m.node.PGID }

func (r *memberList) unpin() {
	for _, m := range r.all {
		if m.handle != nil {
			m.handle.Unpin()
		}
	}
}

// makeRoom gives up the pidfds that are held, if a lack of descriptors is the trouble. It reports whether it did.
func (r *memberList) makeRoom(trouble error) bool {
	if r.outOfDescriptors || !reserve.LacksDescriptors(trouble) {
		return false
	}
	r.outOfDescriptors = true
	r.unpin()
	return true
}

// living returns the members that may still run, but for those we may not signal.
func (r *memberList) living() (members []*member) {
	for _, m := range r.all {
		if !m.dead && m.denied == nil {
			members = append(members, m)
		}
	}
	return members
}

func (m *member) pin() {
	if m.handle != nil {
		m.handle.Pin()
	}
}

func (m *member) hasExited() bool {
	if !m.dead && m.handle != nil && m.handle.Exited() {
		m.dead = true
	}
	return m.dead
}

// send signals a member, and reports whether it did. Only a refusal is final:
// after any other failure the member is still living, and is tried again.
func (r *memberList) send(m *member, signals ...unix.Signal) bool {
	if m.dead || m.denied != nil {
		return false
	}
	if m.isRelay && slices.ContainsFunc(signals, isRelayed) {
		return false
	}
	err := m.handle.Signal(signals...)
	if r.makeRoom(err) {
		err = m.handle.Signal(signals...)
	}
	m.failed = nil
	switch {
	case err == nil:
		m.note(signals...)
	case errors.Is(err, proctable.ErrGone):
		m.dead = true
	case errors.Is(err, fs.ErrPermission):
		m.denied = err
	default:
		m.failed = err
	}
	return err == nil
}

// climb gives a member the signals of a rung, once.
func (r *memberList) climb(m *member, rung view.Rung) {
	signals := []unix.Signal{unix.SIGTERM, unix.SIGCONT} // a stopped process cannot act on SIGTERM
	if rung == view.Kill {
		signals = []unix.Signal{unix.SIGKILL}
	}
	if m.rung < rung && r.send(m, signals...) {
		m.rung, m.halted = rung, false
	}
}

func (m *member) note(signals ...unix.Signal) {
	for _, sig := range signals {
		if sig != 0 {
			m.signals = append(m.signals, unix.SignalName(sig))
		}
	}
}
