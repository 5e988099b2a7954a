package stage

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// A real init reaps on its main thread, whose state is the one that shows.
func init() {
	if os.Getenv(levelVar) == "init" {
		runtime.LockOSThread()
	}
}

func isolation() (*syscall.SysProcAttr, error) {
	a := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWNET, Setsid: true, Pdeathsig: unix.SIGKILL}
	if os.Geteuid() != 0 { // an ordinary user is root of a user namespace, and may mount there
		a.Cloneflags |= unix.CLONE_NEWUSER
		a.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		a.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return a, nil
}

// beInit sets the namespace up, runs this program in it once more, and reaps until that ends.
func beInit() int {
	if err := furnish(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitNoNamespace
	}
	// What our caller ignores, as under nohup, the scenes would inherit. What we catch, they do not.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
	_ = os.Setenv(levelVar, "inside")
	child, err := syscall.ForkExec("/proc/self/exe", os.Args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	for err == nil || errors.Is(err, unix.EINTR) {
		var status unix.WaitStatus
		var pid int
		if pid, err = unix.Wait4(-1, &status, 0, nil); pid == child && status.Exited() {
			return status.ExitStatus()
		}
		if pid == child {
			err = fmt.Errorf("the test died of %v", status.Signal())
		}
	}
	fmt.Fprintln(os.Stderr, err)
	return 1
}

func furnish() error {
	if os.Getpid() != 1 {
		return errors.New("not pid 1")
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	for _, outside := range []string{"/sys/fs/cgroup", "/run/user", "/run/dbus"} {
		if err := unix.Mount("none", outside, "tmpfs", unix.MS_RDONLY, ""); err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("hiding %s: %w", outside, err)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}
