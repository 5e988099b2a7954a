//go:build !linux

package proctable

// ReadMemory is unavailable on this system, where swap grows as it is needed.
func ReadMemory() (Memory, error) { return Memory{}, ErrUnsupported }

// ReadPrivateSize is unavailable on this system.
func ReadPrivateSize(int) (size int64, isRunning bool) { return 0, false }

// ReadMemoryCgroups finds none on this system.
func ReadMemoryCgroups(int) []MemoryCgroup { return nil }

// HasLimit is false on this system.
func (MemoryCgroup) HasLimit(Memory) bool { return false }

// Read finds no limit on this system.
func (MemoryCgroup) Read(Memory) (_ Memory, isLimited bool) { return Memory{}, false }
