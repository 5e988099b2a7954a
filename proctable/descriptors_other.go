//go:build !linux

package proctable

import (
	"iter"
	"time"
)

// Ports needs a view of other processes' descriptors, which only Linux gives.
func (r *Reader) Ports(iter.Seq[*Process]) (map[ID][]int, error) { return nil, ErrUnsupported }

// OpenFiles finds nothing, for the same reason as Ports.
func OpenFiles(int) []string { return nil }

// ThreadOwner returns 0: only Linux numbers threads and processes alike.
func ThreadOwner(int) int { return 0 }

// Clients finds nobody, for the same reason as Ports.
func (r *Reader) Clients(*Snapshot, time.Duration) map[ID][]Client { return nil }

// HungUp can prove nothing here.
func HungUp(int, int) bool { return false }

// TalksTo can prove nothing here.
func TalksTo(int, int) bool { return false }

// ReadSurroundings returns only the working directory on this system.
func ReadSurroundings(pid int) Surroundings { return Surroundings{Cwd: Cwd(pid)} }

// Footprint is unavailable on this system.
func Footprint(int) (int64, bool) { return 0, false }

// tracerOf finds none: elsewhere a tracer becomes the parent.
func tracerOf(string, int) int32 { return 0 }

// ReadIO is unavailable on this system.
func ReadIO(int) (int64, bool) { return 0, false }

// ReadSwap is unavailable on this system.
func ReadSwap(int) int64 { return 0 }

// Inspect finds nothing on this system.
func Inspect(*Snapshot, ID, bool) (*Inspection, error) { return nil, ErrUnsupported }

// Variable is unavailable on this system.
func Variable(ID, string) (string, error) { return "", ErrUnsupported }

// Traffic is unavailable on this system.
type Traffic struct{}

// Of tells nothing.
func (*Traffic) Of(int) (digest uint64, told bool) { return 0, false }

// Pipes finds none on this system.
func Pipes(int) []PipeEnd { return nil }

// CatchesTerm cannot rule it out on this system.
func CatchesTerm(int) bool { return true }

// ListenerOn finds none, for the same reason as Ports.
func ListenerOn(*Snapshot, string) *Process { return nil }
