//go:build !linux && !darwin

package proctable

import (
	"iter"
	"time"
)

// PortFinder finds the ports of processes.
type PortFinder struct{ descriptors *Descriptors }

// NewPortFinder returns one for a single goroutine.
func NewPortFinder(d *Descriptors) *PortFinder { return &PortFinder{d} }

// Ports needs a view of other processes' descriptors, which this system does not give.
func (*PortFinder) Ports(*Snapshot, iter.Seq[*Process]) (map[ID][]int, error) {
	return nil, ErrUnsupported
}

// OpenFiles finds nothing, for the same reason as Ports.
func OpenFiles(int) []string { return nil }

// Listens finds no listener, for the same reason as Ports.
func (*PortFinder) Listens(*Snapshot, *Process) bool { return false }

type noSource struct{}

func newDescriptorSource() descriptorSource { return noSource{} }

func (noSource) holdings(int) *Holdings                          { return &Holdings{Unread: true} }
func (noSource) sockets(int, *Holdings, time.Duration) []Channel { return nil }

// HungUp can prove nothing here.
func HungUp(int, int) bool { return false }

// TalksTo can prove nothing here.
func TalksTo(int, int) bool { return false }

// ReadSurroundings returns only the working directory on this system.
func ReadSurroundings(pid int) Surroundings { return Surroundings{Cwd: Cwd(pid)} }

// ReadFootprint is unavailable on this system.
func ReadFootprint(int) (Footprint, bool) { return Footprint{}, false }

// Inspect finds nothing on this system.
func Inspect(*Snapshot, ID, bool) (*Inspection, error) { return nil, ErrUnsupported }

func (r *detailReader) followStdin(*Process) {}

// ReadScarce knows no limit on this system.
func ReadScarce() Scarce { return Scarce{} }
