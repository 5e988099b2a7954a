package proctable

import "time"

const (
	// leastExec is less CPU than any program takes to start, and far more than it takes to wake and sleep again.
	leastExec = 250 * time.Microsecond
	// mostUsual keeps a busy process from hiding an exec in its usual use.
	mostUsual = time.Millisecond
)

// mostAwake is how many bystanders that have run are read in one refresh. More take turns.
const mostAwake = 64

// checks is what is known of a bystander from the checks of its CPU clock.
type checks struct {
	// usual is the least CPU, in microseconds, that it has used between two checks. isBystander means that there have been two.
	usual       uint16
	isBystander bool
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

// rulesOutExec reports whether so much CPU since the last check leaves no room for an exec.
func (c checks) rulesOutExec(used time.Duration) bool {
	return used >= 0 && used < time.Duration(c.usual)*time.Microsecond+leastExec
}

// after returns the checks of a process that has had one more, and had used so much.
func (c checks) after(used time.Duration) checks {
	now := uint16(min(max(used, 0), mostUsual) / time.Microsecond)
	if c.isBystander {
		now = min(now, c.usual)
	}
	return checks{usual: now, isBystander: true}
}

// mayBeLaxAbout is false for a process that may yet set its title, and for a pid that may have changed hands.
func (sc *scanPass) mayBeLaxAbout(p *Process) bool {
	return p.Known && !p.early && p.clock > 0 && !sc.pids.latest.gaveOut(p.PID, sc.pids.earlier)
}

// skips passes over an entry in every second refresh. Neighbours go together, since the kernel keeps them so.
func (sc *scanPass) skips(p *Process) bool {
	const neighbours = 64
	return !p.skipped && (p.PID/neighbours+sc.round)%2 != 0
}

// checkBystander reads an entry again if its process has gone or may have exec'd.
// One that has merely run may have a new name, and is read when it has its turn.
func (sc *scanPass) checkBystander(p *Process) error {
	if sc.skips(p) {
		p.skipped = true
		return nil
	}
	was, id := p.checks, p.ID
	clock := ReadCPUClock(p.PID)
	used := clock - p.clock
	ran := was.ran || used > 0
	if ran {
		sc.awake++
	}
	hasItsTurn := ran && (p.PID+sc.round/2)%sc.awakePeriod == 0
	if was.rulesOutExec(used) && !hasItsTurn {
		p.checks, p.clock = was.after(used), clock
		p.ran = ran
		return nil
	}
	err := sc.read(p, clock)
	if p.ID == id {
		p.checks = was.after(used)
	}
	return err
}
