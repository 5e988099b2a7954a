//go:build !linux && !darwin

package proctable

import (
	"fmt"
	"runtime"
	"time"
)

const resolution = time.Second

type scanner struct{ root string }

var errPlatform = fmt.Errorf("the process table of %s: %w", runtime.GOOS, ErrUnsupported)

func (r *scanner) scan(_, _ *Snapshot, _ Focus) error      { return errPlatform }
func (r *scanner) eachPID(func(int)) error                 { return errPlatform }
func (r *detailReader) readDetails(*job, *[]byte) *Details { return unread }
func (r *scanner) forkedSince() bool                       { return true }
func readUnder(string, int) (Process, error)               { return Process{}, errPlatform }
func bootClock() time.Duration                             { return time.Duration(time.Now().UnixNano()) }

// Read fails: there is no back end for this system.
func Read(int) (Process, error) { return Process{}, errPlatform }

// Cwd returns "".
func Cwd(int) string { return "" }

// Realm fails like Read.
func Realm() (string, error) { return "", errPlatform }

// ReadCores finds none.
func ReadCores() []Ticks { return nil }

// ReadHost fails like Read.
func ReadHost() (Host, error) { return Host{}, errPlatform }

// ReadCPUClock returns 0.
func ReadCPUClock(int) time.Duration { return 0 }

// Awake is the wall clock here.
func Awake() time.Duration { return bootClock() }
