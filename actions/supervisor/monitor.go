package supervisor

import (
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// echoTime is how soon a second signal is taken for an echo of the first: one
// sent to a group, or to every agtree by name, arrives twice.
const echoTime = 250 * time.Millisecond

// lingerTime is how long FailOnLeak lets processes end by themselves, as a stdio server does once its client has gone.
const lingerTime = time.Second

const resumePoll = 200 * time.Millisecond

// monitor watches over a contained command: it reaps, and starts the ladder. It
// runs in the keeper, or in the front once the keeper has died. All reaping is
// on one goroutine, so that it always knows whether a number is still ours.
type monitor struct {
	orders
	connect   Connect
	subreaper bool
	children  chan os.Signal

	command proctable.ID
	// leader is the handle on the command, and so on its fresh group.
	leader *kernel.Handle
	// mirror is the front, which stops and continues with the command.
	mirror *kernel.Handle
	// keeper is set only in the front.
	keeper proctable.ID

	end, keeperEnd *exit
	exited         bool
	// cause and code are set when a limit, or a fault, began the ladder.
	cause string
	code  int

	stop Stopping
	// wasAsked means that it was begun before the command had ended.
	begun, wasAsked bool
	signalled       time.Time
	finished        <-chan struct{}
	killTime        <-chan time.Time
	// resumed is when to look again at a stopped command, since macOS sends no SIGCHLD when that continues.
	resumed <-chan time.Time
	trouble error
	// lingering fires when the rest have had their lingerTime.
	lingering <-chan time.Time
	// peak is the most memory that has been measured.
	peak atomic.Int64
}

func newMonitor(o orders, connect Connect) *monitor {
	m := &monitor{orders: o, connect: connect, subreaper: becomeSubreaper(), children: make(chan os.Signal, 1)}
	signal.Notify(m.children, unix.SIGCHLD)
	return m
}

func (m *monitor) adopt(command proctable.ID) {
	m.command = command
	m.leader, _ = kernel.NewHandle(kernel.Real, command)
	if m.leader != nil {
		m.leader.Pin()
		// With no subreaper, the group is most of what we have: keep its number ours.
		m.leader.Unreaped = !m.subreaper
	}
}

// watch returns when the command has ended and the ladder, if one was needed, has too.
func (m *monitor) watch(signals <-chan os.Signal, front <-chan message) exit {
	var deadline <-chan time.Time
	var breach <-chan string
	if !m.begun {
		deadline, breach = m.limits()
	}
	m.reap()
	for {
		mayHaveLeftSome := m.exited && !m.begun && (!m.subreaper || !childless())
		isLingering := mayHaveLeftSome && m.FailOnLeak
		if mayHaveLeftSome && !isLingering {
			m.begin()
		}
		if isLingering && m.lingering == nil {
			m.lingering = time.After(lingerTime)
		}
		hasGivenUp := m.begun && m.killTime == nil // with no ladder, and no SIGKILL to send
		if m.stop == nil && !isLingering && (m.exited || hasGivenUp) {
			return m.conclude(nil)
		}
		select {
		case <-m.lingering:
			m.begin()
		case <-m.children:
			m.reap()
		case <-m.resumed:
			m.reap()
		case sig := <-signals:
			m.onSignal(sig.(unix.Signal))
		case word, open := <-front:
			if open {
				m.onSignal(word.Signal)
			} else {
				front = nil
				m.begin()
			}
		case <-deadline:
			m.onLimit("it reached its deadline of "+m.Deadline.String(), exitDeadline)
		case cause := <-breach:
			m.onLimit(cause, exitLimit)
		case <-m.killTime:
			m.signalCommand(unix.SIGKILL)
		case <-m.finished:
			return m.conclude(m.stop.Wait())
		}
	}
}

func (m *monitor) onSignal(sig unix.Signal) {
	fromKeyboard := m.Terminal && (sig == unix.SIGINT || sig == unix.SIGQUIT)
	switch {
	case fromKeyboard && (!m.begun || sig == unix.SIGQUIT): // the command got it too
	case sig == unix.SIGHUP: // never forces: a closing terminal sends several
		m.begin()
	case sig != unix.SIGTERM && sig != unix.SIGINT:
		m.signalCommand(sig)
	case m.signalled.IsZero():
		m.signalled = time.Now()
		m.begin()
	case time.Since(m.signalled) < echoTime:
	case m.stop != nil:
		m.stop.Force()
	default:
		m.signalCommand(unix.SIGKILL)
	}
}

func (m *monitor) onLimit(cause string, code int) {
	if !m.begun && !m.exited {
		m.cause, m.code = cause, code
		m.begin()
	}
}

// begin starts the ladder, once.
func (m *monitor) begin() {
	if m.begun {
		return
	}
	m.begun, m.wasAsked = true, !m.exited
	reserve.Lend()
	reserve.IgnoreInterruptions()
	m.signalFront(unix.SIGCONT)
	m.stop, m.trouble = m.startLadder()
	if m.trouble != nil {
		// With no view of the tree, the command itself is all that can be stopped.
		m.signalCommand(unix.SIGTERM)
		m.signalCommand(unix.SIGCONT)
		if m.keeper.PID == 0 {
			m.killTime = time.After(m.Timing.Fitted().Grace)
		}
		return
	}
	m.finished = m.stop.Done()
}

func (m *monitor) startLadder() (Stopping, error) {
	tree, err := m.connect(m.Config, m.keeper)
	if err != nil {
		return nil, err
	}
	e := Ending{Command: m.command, Name: string(m.Argv[0]), Timing: m.Timing}
	if !m.Terminal {
		e.Leader = m.leader
	} else if !m.subreaper {
		e.Job, e.Piped = m.Front, m.Piped
	}
	if m.subreaper && m.keeper.PID == 0 { // the front may have children that are not the command's
		e.Proof = childless
	}
	return tree.Stop(e)
}

// leaveProof is for a stop from outside, which cannot ask the kernel whether the keeper has a child left.
func (m *monitor) leaveProof() {
	diedOfSignal := m.end != nil && m.end.Signal != 0
	wasStopped := m.begun || diedOfSignal
	if !wasStopped || !m.subreaper || !childless() {
		return
	}
	if tree, err := m.connect(m.Config, proctable.ID{}); err == nil {
		tree.Prove(identify(os.Getpid()))
	}
}

// signalCommand signals our own child, whose pid is ours until we reap it.
func (m *monitor) signalCommand(sig unix.Signal) {
	if !m.exited && m.leader != nil {
		_ = m.leader.SignalChild(sig)
	}
}

func (m *monitor) signalFront(sig unix.Signal) {
	if m.mirror != nil {
		_ = m.mirror.Signal(sig)
	}
}

func (m *monitor) reap() {
	if m.leader != nil && m.leader.Unreaped {
		p, err := proctable.Read(m.command.PID)
		m.exited = err != nil || p.Zombie()
		if !m.exited {
			m.follow(p.State == 'T')
		}
		m.resumed = nil
		if p.State == 'T' {
			m.resumed = time.After(resumePoll)
		}
		return
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED|unix.WCONTINUED, nil)
		switch end := exitOf(status); {
		case errors.Is(err, unix.EINTR):
		case pid <= 0:
			return
		case !status.Exited() && !status.Signaled():
			if pid == m.command.PID && !m.exited {
				m.follow(status.Stopped())
			}
		case pid == m.command.PID && !m.exited:
			m.end, m.exited = &end, true
		case pid == m.keeper.PID && m.keeperEnd == nil:
			m.keeperEnd = &end
		}
	}
}

// follow makes the front stop with the command, so that the shell sees the job stop.
func (m *monitor) follow(stopped bool) {
	if stopped && !m.begun {
		m.signalFront(unix.SIGSTOP)
	} else if !stopped {
		m.signalFront(unix.SIGCONT)
	}
}

func (m *monitor) conclude(report *view.Report) exit {
	m.reap()
	if m.exited && m.end == nil {
		var status unix.WaitStatus
		_, err := unix.Wait4(m.command.PID, &status, 0, nil)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Wait4(m.command.PID, &status, 0, nil)
		}
		m.end = new(exitOf(status))
	}
	end := exit{Code: 1} // the command has outlived SIGKILL
	switch {
	case m.code != 0:
		end.Code = m.code
	case m.end != nil:
		end = *m.end
	case m.keeperEnd != nil:
		end = *m.keeperEnd
	}
	end.Line = text.Clean(m.account(report))
	m.failIfLeaked(&end, report)
	m.finishFiles(&end, m.ending(), report)
	return end
}
