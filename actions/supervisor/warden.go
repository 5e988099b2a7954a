package supervisor

import (
	"errors"
	"os"
	"os/signal"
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

const resumePoll = 200 * time.Millisecond

// warden watches over a contained command: it reaps, and starts the ladder. It
// runs in the keeper, or in the front once the keeper has died. All reaping is
// on one goroutine, so that it always knows whether a number is still ours.
type warden struct {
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
	blindKill       <-chan time.Time
	// resumed is when to look again at a stopped command, since macOS sends no SIGCHLD when that continues.
	resumed <-chan time.Time
	trouble error
}

func newWarden(o orders, connect Connect) *warden {
	w := &warden{orders: o, connect: connect, subreaper: becomeSubreaper(), children: make(chan os.Signal, 1)}
	signal.Notify(w.children, unix.SIGCHLD)
	return w
}

func (w *warden) adopt(command proctable.ID) {
	w.command = command
	if w.leader, _ = kernel.NewHandle(kernel.Real, command); w.leader != nil {
		w.leader.Pin()
		// With no subreaper, the group is most of what we have: keep its number ours.
		w.leader.Unreaped = !w.subreaper
	}
}

// watch returns when the command has ended and the ladder, if one was needed, has too.
func (w *warden) watch(signals <-chan os.Signal, front <-chan message) exit {
	var deadline <-chan time.Time
	var breach <-chan string
	if !w.begun {
		deadline, breach = w.limits()
	}
	for w.reap(); ; {
		if w.exited && !w.begun && (!w.subreaper || !childless()) {
			w.begin()
		}
		if w.stop == nil && (w.exited || w.begun && w.blindKill == nil) {
			return w.conclude(nil)
		}
		select {
		case <-w.children:
			w.reap()
		case <-w.resumed:
			w.reap()
		case sig := <-signals:
			w.onSignal(sig.(unix.Signal))
		case m, open := <-front:
			if open {
				w.onSignal(m.Signal)
			} else {
				front = nil
				w.begin()
			}
		case <-deadline:
			w.onLimit("it reached its deadline of "+w.Deadline.String(), exitDeadline)
		case cause := <-breach:
			w.onLimit(cause, exitLimit)
		case <-w.blindKill:
			w.signalCommand(unix.SIGKILL)
		case <-w.finished:
			return w.conclude(w.stop.Wait())
		}
	}
}

func (w *warden) onSignal(sig unix.Signal) {
	fromKeyboard := w.Terminal && (sig == unix.SIGINT || sig == unix.SIGQUIT)
	switch {
	case fromKeyboard && (!w.begun || sig == unix.SIGQUIT): // the command got it too
	case sig == unix.SIGHUP: // never forces: a closing terminal sends several
		w.begin()
	case sig != unix.SIGTERM && sig != unix.SIGINT:
		w.signalCommand(sig)
	case w.signalled.IsZero():
		w.signalled = time.Now()
		w.begin()
	case time.Since(w.signalled) < echoTime:
	case w.stop != nil:
		w.stop.Force()
	default:
		w.signalCommand(unix.SIGKILL)
	}
}

func (w *warden) onLimit(cause string, code int) {
	if !w.begun {
		w.cause, w.code = cause, code
		w.begin()
	}
}

// begin starts the ladder, once.
func (w *warden) begin() {
	if w.begun {
		return
	}
	w.begun, w.wasAsked = true, !w.exited
	reserve.Lend()
	reserve.IgnoreInterruptions()
	w.signalFront(unix.SIGCONT)
	if w.stop, w.trouble = w.startLadder(); w.trouble != nil {
		// With no view of the tree, the command itself is all that can be stopped.
		w.signalCommand(unix.SIGTERM)
		w.signalCommand(unix.SIGCONT)
		if w.keeper.PID == 0 {
			w.blindKill = time.After(w.Timing.Fitted().Grace)
		}
		return
	}
	w.finished = w.stop.Done()
}

func (w *warden) startLadder() (Stopping, error) {
	tree, err := w.connect(w.Config, w.keeper)
	if err != nil {
		return nil, err
	}
	e := Ending{Command: w.command, Name: string(w.Argv[0]), Timing: w.Timing}
	if !w.Terminal {
		e.Leader = w.leader
	} else if !w.subreaper {
		e.Job, e.Piped = w.Front, w.Piped
	}
	if w.subreaper && w.keeper.PID == 0 { // the front may have children that are not the command's
		e.Proof = childless
	}
	return tree.Stop(e)
}

// leaveProof is for a stop from outside, which cannot ask the kernel whether the keeper has a child left.
func (w *warden) leaveProof() {
	wasStopped := w.begun || w.end != nil && w.end.Signal != 0
	if !wasStopped || !w.subreaper || !childless() {
		return
	}
	if tree, err := w.connect(w.Config, proctable.ID{}); err == nil {
		tree.Prove(identify(os.Getpid()))
	}
}

// signalCommand signals our own child, whose pid is ours until we reap it.
func (w *warden) signalCommand(sig unix.Signal) {
	if !w.exited && w.leader != nil {
		_ = w.leader.SignalChild(sig)
	}
}

func (w *warden) signalFront(sig unix.Signal) {
	if w.mirror != nil {
		_ = w.mirror.Signal(sig)
	}
}

func (w *warden) reap() {
	if w.leader != nil && w.leader.Unreaped {
		p, err := proctable.Read(w.command.PID)
		if w.exited = err != nil || p.Zombie(); !w.exited {
			w.follow(p.State == 'T')
		}
		if w.resumed = nil; p.State == 'T' {
			w.resumed = time.After(resumePoll)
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
			if pid == w.command.PID && !w.exited {
				w.follow(status.Stopped())
			}
		case pid == w.command.PID && !w.exited:
			w.end, w.exited = &end, true
		case pid == w.keeper.PID && w.keeperEnd == nil:
			w.keeperEnd = &end
		}
	}
}

// follow makes the front stop with the command, so that the shell sees the job stop.
func (w *warden) follow(stopped bool) {
	if stopped && !w.begun {
		w.signalFront(unix.SIGSTOP)
	} else if !stopped {
		w.signalFront(unix.SIGCONT)
	}
}

func (w *warden) conclude(report *view.Report) exit {
	if w.reap(); w.exited && w.end == nil {
		var status unix.WaitStatus
		_, err := unix.Wait4(w.command.PID, &status, 0, nil)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Wait4(w.command.PID, &status, 0, nil)
		}
		w.end = new(exitOf(status))
	}
	end := exit{Code: 1} // the command has outlived SIGKILL
	switch {
	case w.code != 0:
		end.Code = w.code
	case w.end != nil:
		end = *w.end
	case w.keeperEnd != nil:
		end = *w.keeperEnd
	}
	end.Line = text.Clean(w.account(report))
	w.finishFiles(&end, w.ending(), report)
	return end
}
