package actions

import (
	"errors"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
)

// echoTime is how soon a second signal is taken for an echo of the first: one
// sent to a group, or to every agtree by name, arrives twice.
const echoTime = 250 * time.Millisecond

// warden watches over a contained command: it reaps, and starts the ladder. It
// runs in the keeper, or in the front once the keeper has died. All reaping is
// on one goroutine, so that it always knows whether a number is still ours.
type warden struct {
	orders
	equip     Equip
	subreaper bool
	children  chan os.Signal

	command proctable.ID
	// leader is the handle on the command, and so on its fresh group.
	leader *handle
	// mirror is the front, which stops and continues with the command.
	mirror *handle
	// heir is the keeper, seen from the front.
	heir proctable.ID

	end, keeperEnd *ending
	exited         bool
	// cause and code are set when a limit, or a fault, began the ladder.
	cause string
	code  int

	stop      *Stop
	begun     bool
	signalled time.Time
	finished  <-chan struct{}
	blindKill <-chan time.Time
	trouble   error
}

func newWarden(o orders, equip Equip) *warden {
	w := &warden{orders: o, equip: equip, subreaper: becomeSubreaper(), children: make(chan os.Signal, 1)}
	signal.Notify(w.children, unix.SIGCHLD)
	return w
}

func (w *warden) adopt(command proctable.ID) {
	w.command = command
	if w.leader, _ = newHandle(command); w.leader != nil {
		w.leader.pin()
		// With no subreaper, the group is most of what we have: keep its number ours.
		w.leader.unreaped = !w.subreaper
	}
}

// watch returns when the command has ended and the ladder, if one was needed, has too.
func (w *warden) watch(signals <-chan os.Signal, front <-chan message) ending {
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
	w.begun = true
	w.signalFront(unix.SIGCONT)
	if w.stop, w.trouble = w.newStop(); w.trouble != nil {
		// With no view of the tree, the command itself is all that can be stopped.
		w.signalCommand(unix.SIGTERM)
		w.signalCommand(unix.SIGCONT)
		if w.heir.PID == 0 {
			w.blindKill = time.After(w.Timing.fitted().Grace)
		}
		return
	}
	w.finished = w.stop.Done()
	go w.stop.run()
}

func (w *warden) newStop() (*Stop, error) {
	began := time.Now()
	options, err := w.equip(w.Config, w.heir)
	if err != nil {
		return nil, err
	}
	forest, err := options.Eyes.Look()
	if err != nil {
		return nil, err
	}
	plan, err := planInside(forest, w.command, string(w.Argv[0]))
	if err != nil {
		return nil, err
	}
	options.Timing = w.Timing
	stop := newStop(plan, options)
	stop.began = began // the budget covers the first look too
	if !w.Terminal {
		stop.leader = w.leader
	}
	if w.subreaper && w.heir.PID == 0 { // the front may have children that are not the command's
		stop.proof = childless
	}
	return stop, nil
}

// signalCommand signals our own child, whose pid is ours until we reap it.
func (w *warden) signalCommand(sig unix.Signal) {
	if !w.exited && w.leader != nil {
		_ = sysKill(w.command.PID, sig)
	}
}

func (w *warden) signalFront(sig unix.Signal) {
	if w.mirror != nil {
		_ = w.mirror.signal(sig)
	}
}

func (w *warden) reap() {
	if w.leader != nil && w.leader.unreaped {
		p, err := proctable.Read(w.command.PID)
		if w.exited = err != nil || p.Zombie(); !w.exited {
			w.follow(p.State == 'T')
		}
		return
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED|unix.WCONTINUED, nil)
		switch end := endingOf(status); {
		case errors.Is(err, unix.EINTR):
		case pid <= 0:
			return
		case !status.Exited() && !status.Signaled():
			if pid == w.command.PID && !w.exited {
				w.follow(status.Stopped())
			}
		case pid == w.command.PID && !w.exited:
			w.end, w.exited = &end, true
		case pid == w.heir.PID && w.keeperEnd == nil:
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

func (w *warden) conclude(report *Report) ending {
	if w.reap(); w.exited && w.end == nil {
		var status unix.WaitStatus
		_, err := unix.Wait4(w.command.PID, &status, 0, nil)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Wait4(w.command.PID, &status, 0, nil)
		}
		w.end = new(endingOf(status))
	}
	end := ending{Code: 1} // the command has outlived SIGKILL
	switch {
	case w.code != 0:
		end.Code = w.code
	case w.end != nil:
		end = *w.end
	case w.keeperEnd != nil:
		end = *w.keeperEnd
	}
	end.Line = text.Clean(w.account(report))
	return end
}

// account is the one line that `agtree run` prints, or "" if only the command ended.
func (w *warden) account(report *Report) string {
	cause := ""
	if w.cause != "" {
		cause = "stopped " + string(w.Argv[0]) + " because " + w.cause
	}
	if w.trouble != nil {
		return text.Join("; ", cause, "processes may be left: "+w.trouble.Error())
	}
	if report == nil {
		return cause
	}
	others := 0
	for _, e := range report.Processes {
		if e.ID != w.command && e.Fate != Spared && (len(e.Signals) > 0 || e.Fate != Exited) {
			others++
		}
	}
	if others == 0 && report.Outcome == Stopped {
		return cause
	}
	if cause == "" {
		cause = "cleaned up after " + string(w.Argv[0])
	}
	rest := "no other found"
	if report.Proven {
		rest = "none left"
	} else if report.Outcome != Stopped {
		rest = "some leaked: see `agtree log`"
	}
	return cause + ": " + report.Summary() + "; " + rest
}
