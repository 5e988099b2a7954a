//go:build !linux

package proctable

import (
	"net/netip"
	"slices"
	"time"
)

// ThreadOwner returns 0: only Linux numbers threads and processes alike.
func ThreadOwner(int) int { return 0 }

// tracerOf finds none: elsewhere a tracer becomes the parent.
func tracerOf(string, int) int32 { return 0 }

// ReadIO is unavailable on this system.
func ReadIO(int) (int64, bool) { return 0, false }

// ReadSwap is unavailable on this system.
func ReadSwap(int) int64 { return 0 }

// Variable is unavailable on this system.
func Variable(ID, string) (string, error) { return "", ErrUnsupported }

// ReadWrites counts nothing on this system.
func ReadWrites(int) (_ Writes, isCounted bool) { return Writes{}, false }

// LastTyped is not told on this system.
func LastTyped(*Process) (from, until time.Time, isTold bool) { return from, until, false }

// sleepsOnTimer cannot be ruled out on this system.
func sleepsOnTimer(_ *Process, _ *Holdings, awaitsOthers bool) bool { return !awaitsOthers }

// readLockWaits finds none on this system.
func readLockWaits() map[int]lockWait { return nil }

// ListenerOn finds none on this system.
func ListenerOn(*Snapshot, string) (listener *Process, isListening bool) { return nil, false }

// TCP returns the TCP channels of the processes that can be read.
func (d *Descriptors) TCP(s *Snapshot) (channels []Channel) {
	for i := range s.Processes {
		held := d.Channels(s, &s.Processes[i])
		channels = append(channels, slices.DeleteFunc(slices.Clone(held), func(c Channel) bool { return c.Port == 0 })...)
	}
	return channels
}

// TCPInside finds none, since this system has only one network.
func TCPInside(int) []Channel { return nil }

// NetworkBytes is unavailable here.
func NetworkBytes(int) (sent, received uint64, _ error) { return 0, 0, ErrUnsupported }

// readArgv would save nothing here, where one call gives all the details.
func (*detailReader) readArgv(int, []byte) *Details { return nil }

// eachNewPID has no way to list fewer than all.
func (r *scanner) eachNewPID(visit func(pid int)) error { return r.eachPID(visit) }

// checks are never made here, where each snapshot reads every process.
type checks struct{ isBystander, skipped, ran bool }

// Addresses are not told on this system.
func (*PortFinder) Addresses() map[ID][]netip.AddrPort { return nil }

// ListeningAddresses is unavailable here.
func ListeningAddresses(_, _ int) ([]netip.Addr, error) { return nil, ErrUnsupported }

// countWatches finds none: only Linux has inotify.
func countWatches(int, []int) int { return 0 }

// TimeQueued is not told on this system.
func TimeQueued(*Process) time.Duration { return 0 }
