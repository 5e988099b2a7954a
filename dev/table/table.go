// Package table makes up snapshots, for tests of what is pure or cannot be staged.
//
// Its one rule: it never touches a real process.
package table

import (
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/proctable"
)

// Tick is the resolution of start times.
const Tick = 10 * time.Millisecond

// Option changes a process.
type Option func(*proctable.Process)

// Process starts at the tick that is its pid, in session and group 2.
func Process(pid, parent int, command string, options ...Option) proctable.Process {
	argv := strings.Split(command, " ")
	p := proctable.Process{
		ID: proctable.ID{PID: pid, Start: uint64(pid)}, PPID: parent, PGID: 2, SID: 2, State: 'S', Threads: 1, RSS: 10 << 20,
		Name: argv[0][strings.LastIndexByte(argv[0], '/')+1:], Details: &proctable.Details{Argv: argv, Known: true},
	}
	for _, option := range options {
		option(&p)
	}
	p.Started = time.Duration(p.Start) * Tick
	return p
}

// Session puts a process in a session, and in the group of the same number.
func Session(sid int) Option { return func(p *proctable.Process) { p.SID, p.PGID = sid, sid } }

// Start sets the start time, in ticks.
func Start(ticks uint64) Option { return func(p *proctable.Process) { p.Start = ticks } }

// Env sets marker variables, as NAME=VALUE.
func Env(entries ...string) Option {
	return func(p *proctable.Process) { p.Markers = proctable.Vars(strings.Join(entries, "\x00") + "\x00") }
}

// Zombie makes a process one.
func Zombie(p *proctable.Process) { p.State, p.RSS = 'Z', 0 }

// Snapshot holds init and these processes, an hour after boot.
func Snapshot(processes ...proctable.Process) *proctable.Snapshot {
	processes = append([]proctable.Process{Process(1, 0, "init", Session(1))}, processes...)
	slices.SortStableFunc(processes, func(a, b proctable.Process) int { return b.PID - a.PID })
	slices.Reverse(processes) // a later entry replaces an earlier one
	return &proctable.Snapshot{
		Processes:  slices.CompactFunc(processes, func(a, b proctable.Process) bool { return a.PID == b.PID }),
		Clock:      proctable.Clock{Now: time.Hour, Wall: time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC)},
		Resolution: Tick,
	}
}
