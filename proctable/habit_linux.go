package proctable

import "time"

const (
	// leastExec is less CPU than any program takes to start, and far more than it takes to wake and sleep again.
	leastExec = 250 * time.Microsecond
	// mostUsual keeps a busy process from hiding an exec in its usual use.
	mostUsual = time.Millisecond
)

// habit is what a bystander is known to do without becoming another program.
type habit struct {
	// usual is the least CPU, in microseconds, that it has used between two checks; measured, once there was one.
	usual    uint16
	measured bool
	// skipped means that this snapshot did not check it, and ran that it has run since its entry was read.
	skipped, ran bool
}

// pidList answers for one pid after another, in order.
type pidList []int

func (l *pidList) has(pid int) bool {
	for len(*l) > 0 && (*l)[0] < pid {
		*l = (*l)[1:]
	}
	return len(*l) > 0 && (*l)[0] == pid
}

// explains reports whether so much CPU since the last check leaves no room for an exec.
func (h habit) explains(used time.Duration) bool {
	return used >= 0 && used < time.Duration(h.usual)*time.Microsecond+leastExec
}

// after returns the habit of a process that has been checked, and had used so much.
func (h habit) after(used time.Duration) habit {
	now := uint16(min(max(used, 0), mostUsual) / time.Microsecond)
	if h.measured {
		now = min(now, h.usual)
	}
	return habit{usual: now, measured: true}
}
