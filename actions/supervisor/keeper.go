package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Keep is the main function of the keeper, the process that Run starts as
// model.KeeperProgram. It writes nothing: the front speaks for both.
func Keep(args []string, connect Connect) int {
	var front proctable.ID
	if len(args) != 2 || front.UnmarshalText([]byte(args[0])) != nil {
		return exitFailure
	}
	fd, err := strconv.Atoi(args[1])
	if err != nil {
		return exitFailure
	}
	unix.CloseOnExec(fd)
	link := os.NewFile(uintptr(fd), "front")
	decoder, send := json.NewDecoder(link), json.NewEncoder(link)
	var o orders
	if decoder.Decode(&o) != nil || len(o.Argv) == 0 {
		return exitFailure
	}

	m := newMonitor(o, connect)
	signals := catch(unix.SIGTERM, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT)
	undo := reserve.ExposeChildren()
	pid, err := startCommand(o, front)
	undo()
	if err != nil {
		end := failedStart(string(o.Argv[0]), err)
		m.cause = end.Line
		m.finishFiles(end, "no-start", nil)
		_ = send.Encode(message{Ended: end})
		return 0
	}
	if o.Terminal {
		// Out of the job, so that SIGKILL to it spares us. A mere new group would
		// stop the job from counting as orphaned, and break Ctrl-Z for a session leader.
		_, _ = unix.Setsid()
		m.mirror, _ = kernel.NewHandle(kernel.Real, front)
	}
	rename(model.KeeperPrefix + strconv.Itoa(pid))
	m.adopt(identify(pid))
	dropDescriptors(0, 1, 2)
	_ = send.Encode(message{Started: &m.command})

	end := m.watch(signals, receive(decoder))
	m.leaveProof()
	m.signalFront(unix.SIGCONT)
	_ = send.Encode(message{Ended: &end})
	return 0
}

func startCommand(o orders, front proctable.ID) (int, error) {
	argv := make([]string, len(o.Argv))
	for i, arg := range o.Argv {
		argv[i] = string(arg)
	}
	path := argv[0]
	if !strings.Contains(path, "/") {
		found, err := exec.LookPath(path)
		if err != nil && !errors.Is(err, exec.ErrDot) { // the user's PATH decides, as in their shell
			return 0, err
		}
		path = found
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, runMarker+"=") })
	attr := &syscall.ProcAttr{
		Env: append(env, runMarker+"="+front.String()), Files: []uintptr{0, 1, 2},
		// On a terminal a fresh group would break Ctrl-C and Ctrl-Z in scripts and pipelines.
		Sys: &syscall.SysProcAttr{Setpgid: !o.Terminal},
	}
	pid, err := syscall.ForkExec(path, argv, attr)
	if errors.Is(err, unix.ENOEXEC) { // a script without #!
		return syscall.ForkExec("/bin/sh", append([]string{"sh", path}, argv[1:]...), attr)
	}
	return pid, err
}

func failedStart(name string, err error) *exit {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &exit{Code: exitNotFound, Line: fmt.Sprintf("%q: command not found", name)}
	}
	return &exit{Code: exitNotExecutable, Line: fmt.Sprintf("%q cannot be run: %v", name, err)}
}
