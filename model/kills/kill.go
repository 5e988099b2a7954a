package kills

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/proctable"
)

const signalNames = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM " +
	"CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH PWR SYS"

const gentleSignals = "HUP USR1 USR2 CONT STOP TSTP WINCH"

// isSignal is for a name or a number that harms or wakes a process. Signal 0 does neither.
func isSignal(written string) bool {
	const highest = 64
	if number, err := strconv.ParseUint(written, 10, 8); err == nil {
		return number >= 1 && number <= highest
	}
	return slices.Contains(strings.Fields(signalNames), strings.TrimPrefix(strings.ToUpper(written), "SIG"))
}

// gentleSignalIn returns the first signal that some arguments name, if that is one to reload, pause or wake a process.
func gentleSignalIn(args []string) string {
	for i, arg := range args {
		name, isFlag := strings.CutPrefix(strings.TrimPrefix(arg, "--signal="), "-")
		isValue := strings.HasPrefix(arg, "--signal=") || (i > 0 && (args[i-1] == "-s" || args[i-1] == "--signal"))
		if !isSignal(name) || (!isFlag && !isValue) {
			continue
		}
		name = strings.TrimPrefix(strings.ToUpper(name), "SIG")
		if slices.Contains(strings.Fields(gentleSignals), name) {
			return name
		}
		break
	}
	return ""
}

// withoutSignal takes the first word such as -9 or -KILL out of some arguments. It leaves -0, which is then a flag that is not known.
func withoutSignal(args []string) []string {
	for i, arg := range args {
		if name, isFlag := strings.CutPrefix(arg, "-"); isFlag && isSignal(name) {
			return slices.Delete(slices.Clone(args), i, i+1)
		}
	}
	return args
}

// kill is the shell's, or /bin/kill. It judges the operands that are known, whatever the others are.
func (w *world) kill(c call) output {
	signal, operands := "TERM", c.args
	switch {
	case len(operands) > 1 && slices.Contains([]string{"-s", "-n", "--signal"}, operands[0]):
		signal, operands = operands[1], operands[2:]
	case len(operands) > 0 && operands[0] != "--" && strings.HasPrefix(operands[0], "-"):
		signal, operands = operands[0][1:], operands[1:]
	}
	if !isSignal(signal) {
		return noOutput
	}
	w.reachesKill = true
	mayHideSignal := len(c.args) > 0 && isUnknown(c.args[0])
	if mayHideSignal {
		return noOutput
	}
	for _, operand := range operands {
		if pid, err := strconv.Atoi(strings.TrimSpace(operand)); err == nil && pid != 0 && !w.examined[pid] {
			w.signal(c, w.reachedBy(pid)...)
		}
	}
	return noOutput
}

// reachedBy returns those that kill(2) means by a number.
func (w *world) reachedBy(pid int) []*proctable.Process {
	w.needs.Processes = true
	if p := w.process(pid); p != nil {
		return []*proctable.Process{p}
	}
	if pid > 0 {
		return nil
	}
	return w.matching(func(p *proctable.Process) bool { return p.PGID == -pid || (pid == -1 && p.PID != 1) })
}

// matching returns the processes that pass a test.
func (w *world) matching(test func(*proctable.Process) bool) (matches []*proctable.Process) {
	processes, isKnown := w.processes()
	for i := 0; isKnown && i < len(processes); i++ {
		if test(processes[i]) {
			matches = append(matches, processes[i])
		}
	}
	return matches
}

// printed returns a line for each of some processes, if the table has been read.
func (w *world) printed(processes []*proctable.Process, line func(*proctable.Process) string) output {
	if w.Processes == nil {
		return unknownOutput
	}
	var all strings.Builder
	for _, p := range processes {
		all.WriteString(line(p) + "\n")
	}
	return known(all.String())
}

func pidOf(p *proctable.Process) string { return strconv.Itoa(p.PID) }
