// Package ptys opens pseudo-terminals for tests and tools.
//
// Its one rule: the two ends that it returns are of one terminal.
package ptys

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// Start runs a command as the session leader of a new terminal, and returns the master.
func Start(cmd *exec.Cmd, columns, rows int) (*os.File, error) {
	master, slave, err := Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = slave.Close() }()
	if cmd.Stdin == nil {
		cmd.Stdin = slave
	}
	if cmd.Stdout == nil {
		cmd.Stdout = slave
	}
	if cmd.Stderr == nil {
		cmd.Stderr = slave
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
	if err = unix.IoctlSetWinsize(int(master.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)}); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = master.Close()
		return nil, err
	}
	return master, nil
}
