package reserve

import (
	"os"
	"os/signal"
	"slices"

	"golang.org/x/sys/unix"
)

// CrashSignals returns those on which a Go program prints its stacks and exits, but for SIGQUIT.
func CrashSignals() (signals []os.Signal) {
	for _, name := range []string{"SIGABRT", "SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGSYS", "SIGSTKFLT", "SIGEMT"} {
		if sig := unix.SignalNum(name); sig != 0 {
			signals = append(signals, sig)
		}
	}
	return signals
}

// IgnoreInterruptions keeps a signal that somebody sends from crashing or suspending
// this process between a freeze and its kill. It ignores some more too. A real fault still panics.
func IgnoreInterruptions(more ...os.Signal) {
	signal.Ignore(slices.Concat(CrashSignals(), []os.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGPIPE}, more)...)
}
