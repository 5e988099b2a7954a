package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Run runs a command so that nothing outlives it, and returns the status to
// exit with. If the command died of a signal, Run dies of it too.
func Run(c Containment, connect Connect) (int, error) {
	if _, err := proctable.Read(os.Getpid()); errors.Is(err, proctable.ErrUnsupported) {
		return exitFailure, err
	}
	if err := c.prepareFiles(); err != nil {
		return exitFailure, err
	}
	o := orders{Containment: c, Piped: isPiped(), Terminal: hasTerminal(), Front: os.Getpid()}
	for _, arg := range c.Command {
		o.Argv = append(o.Argv, []byte(arg))
	}
	keeper, link, err := startKeeper(o.Terminal) // which starts nothing until it has its orders
	if err != nil {
		return exitFailure, fmt.Errorf("starting the keeper: %w", err)
	}
	m := newMonitor(o, connect) // idle, unless the keeper dies
	signals := catch(unix.SIGTERM, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2)
	m.keeper = identify(keeper)

	end := m.front(link, o, signals)
	if end.Line != "" {
		fmt.Fprintln(os.Stderr, "agtree: "+end.Line)
	}
	if end.Signal != 0 {
		reraise(end.Signal)
	}
	return end.Code, nil
}

func hasTerminal() bool {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil
}

// startKeeper passes the socket under whatever number it has, so that no
// inherited descriptor is displaced.
func startKeeper(terminal bool) (pid int, link *os.File, err error) {
	self, err := Self()
	if err != nil {
		return 0, nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = unix.Close(pair[1]) }()
	unix.CloseOnExec(pair[0])
	argv := []string{model.KeeperProgram, identify(os.Getpid()).String(), strconv.Itoa(pair[1])}
	// On a terminal the keeper starts in the shell's job, to fork the command into it.
	pid, err = syscall.ForkExec(self, argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: !terminal},
	})
	return pid, os.NewFile(uintptr(pair[0]), "keeper"), err
}

// front relays signals until the keeper says how it all ended.
func (m *monitor) front(link *os.File, o orders, signals <-chan os.Signal) exit {
	send := json.NewEncoder(link)
	_ = send.Encode(o) // if the keeper is gone, its end of the socket says so
	for news := receive(json.NewDecoder(link)); ; {
		select {
		case sig := <-signals:
			_ = send.Encode(message{Signal: sig.(unix.Signal)})
		case <-m.children:
			m.reap()
		case word, open := <-news:
			switch {
			case !open:
				return m.succeed(signals)
			case word.Started != nil:
				// Any earlier, and the keeper and the command would inherit this.
				signal.Ignore(unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGPIPE)
				dropDescriptors(0, 1)
				m.command = *word.Started
			case word.Ended != nil:
				m.awaitKeeper()
				return *word.Ended
			}
		}
	}
}

func (m *monitor) awaitKeeper() {
	for m.reap(); m.keeperEnd == nil; m.reap() {
		<-m.children
	}
}

// succeed does the keeper's job after its death: the front is a subreaper too.
func (m *monitor) succeed(signals <-chan os.Signal) exit {
	m.awaitKeeper()
	if m.command.PID == 0 && childless() {
		return *m.keeperEnd
	}
	m.cause = "its keeper died"
	m.begin()
	return m.watch(signals, nil)
}

// reraise dies as the command did, so that the caller can tell: a shell ends a
// script on Ctrl-C only if its child died of SIGINT. Pid 1 cannot, and returns.
func reraise(sig unix.Signal) {
	if os.Getpid() == 1 {
		return
	}
	if sig != unix.SIGKILL && !restoreDefault(sig) {
		return
	}
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) // ours must not overwrite the command's
	if unix.Kill(os.Getpid(), sig) == nil {
		time.Sleep(time.Second)
	}
}
