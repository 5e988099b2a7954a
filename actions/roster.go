package actions

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// member is one target of a stop, and what has been done to it.
type member struct {
	// node is from the latest forest that held it.
	node   *model.Node
	handle *handle
	// command, program and memory are from when it was first seen: a zombie has none.
	command, program string
	memory           int64
	signals          []string
	// denied is why it cannot be signalled.
	denied               error
	dead, termed, killed bool
	// wrapper means that it is part of `agtree run`, which must die last.
	wrapper bool
}

// roster is every target that a stop has seen.
type roster struct {
	// all is in the order found, which puts parents first.
	all   []*member
	heads []*member
	byID  map[proctable.ID]*member
	byPID map[int]*member
	// groups are the leaders of the groups that the latest sweep found wholly ours.
	groups map[int]*member
	// early is a handle that was taken before the stop began.
	early *handle
}

func (r *roster) begin(early *handle, heads, targets []*model.Node) {
	r.byID, r.byPID, r.groups = make(map[proctable.ID]*member, len(targets)), make(map[int]*member, len(targets)), map[int]*member{}
	r.early = early
	if early != nil && !slices.ContainsFunc(targets, func(n *model.Node) bool { return n.ID == early.id }) {
		// It has been reaped, but its pidfd still reaches its group.
		r.byPID[early.id.PID] = &member{handle: early, dead: true}
	}
	for _, n := range targets {
		r.add(n)
	}
	for _, n := range heads {
		if head := r.byID[n.ID]; head != nil {
			head.pin()
			r.heads = append(r.heads, head)
		}
	}
	r.pin(r.all)
}

func (r *roster) add(n *model.Node) *member {
	m := &member{node: n, command: n.Command(), program: n.Program(), memory: n.RSS, dead: n.Zombie(), wrapper: n.Wrapper}
	if m.handle, m.denied = newHandle(n.ID); r.early != nil && r.early.id == n.ID {
		m.handle = r.early
	}
	r.all, r.byID[n.ID], r.byPID[n.PID] = append(r.all, m), m, m
	return m
}

// pin spends descriptors on group leaders first: only their pidfds reach a group.
func (r *roster) pin(members []*member) {
	for _, leaders := range []bool{true, false} {
		for _, m := range members {
			if leads := m.node.PID == m.node.PGID; leads == leaders && (leads || !m.dead) {
				m.pin()
			}
		}
	}
}

func (r *roster) release() {
	for _, m := range r.all {
		if m.handle != nil {
			m.handle.release()
		}
	}
}

// living returns the members that may still run, but for those we cannot signal.
func (r *roster) living() (members []*member) {
	for _, m := range r.all {
		if !m.dead && m.denied == nil {
			members = append(members, m)
		}
	}
	return members
}

func (m *member) pin() {
	if m.handle != nil {
		m.handle.pin()
	}
}

func (m *member) hasExited() bool {
	if !m.dead && m.handle != nil && m.handle.exited() {
		m.dead = true
	}
	return m.dead
}

// send signals a member. Any failure but its absence makes it a survivor.
func (m *member) send(signals ...unix.Signal) {
	if m.dead || m.denied != nil {
		return
	}
	switch err := m.handle.signal(signals...); {
	case errors.Is(err, proctable.ErrGone):
		m.dead = true
	case err != nil:
		m.denied = err
	default:
		m.note(signals...)
	}
}

func (m *member) term() {
	m.termed = true
	m.send(unix.SIGTERM, unix.SIGCONT)
}

func (m *member) kill() {
	if !m.killed {
		m.send(unix.SIGKILL)
		m.killed = m.denied == nil && !m.dead
	}
}

func (m *member) note(signals ...unix.Signal) {
	for _, sig := range signals {
		if sig != 0 {
			m.signals = append(m.signals, unix.SignalName(sig))
		}
	}
}
